"""Running a search, and describing its hits."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from datetime import UTC, datetime

from msgspec import Struct
from msgspec.structs import replace

from earmark.model.errors import EarmarkError
from earmark.model.hits import HITS_SHOWN, KINDS, SAID, Filters, HitReport, Passage
from earmark.model.text import one_line
from earmark.project import Project
from earmark.search.index import Index
from earmark.search.query import Query
from earmark.search.update import current_index, new_index

QUERY_LENGTH = 1000
NOTHING = "Nothing that was saved has all of those words."
_HITS_FOR_AN_AGENT = 10
_NAME_WIDTH = 64


class Found(Struct, frozen=True):
    hits: list[HitReport]
    more: bool
    """Whether the limit left any out."""


def search(project: Project, words: str, filters: Filters | None = None, limit: int = HITS_SHOWN) -> Found:
    with closing(Searcher(project)) as searcher:
        return searcher.search(words, filters, limit)


class Searcher:
    """Keeps the index open for several searches. They see the store as it was at the first."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._index: Index | None = None

    def search(self, words: str, filters: Filters | None = None, limit: int = HITS_SHOWN) -> Found:
        query, filters = _parse_query(words), self._resolve_filters(filters or Filters())
        try:
            self._index = self._index or current_index(self._project)
            return _best_hits(self._index, query, filters, limit)
        except (sqlite3.DatabaseError, TypeError, ValueError):  # A damaged index may also give a bad row.
            self.close()
            self._index = new_index(self._project)
            return _best_hits(self._index, query, filters, limit)

    def close(self) -> None:
        if self._index:
            self._index.close()
        self._index = None

    def _resolve_filters(self, filters: Filters) -> Filters:
        """Check the kinds, and replace the thread's name with its id."""
        if unknown := [kind for kind in filters.kinds if kind not in KINDS]:
            raise EarmarkError(f"There is no kind {unknown[0]!r}", way_out=f"Use one of {', '.join(KINDS)}")
        if filters.thread is None:
            return filters
        from earmark.threads.choose import choose

        return replace(filters, thread=choose(self._project, filters.thread).thread.id)


def about(project: Project, hit: HitReport) -> str:
    """Return a line such as `rule from the user · checkout-vat · 2026-03-01`."""
    colleague = "" if hit.author in project.own_authors else one_line(hit.author, _NAME_WIDTH)
    if hit.source == "user":
        who = colleague or "the user"
    else:
        who = f"{colleague}'s {hit.source}" if colleague else f"the {hit.source}"
    if hit.kind == "tool" and not colleague:
        what = "tool result" if hit.source == "tool" else "tool call"
    else:
        what = f"{hit.kind.replace('_', ' ')} from {who}"
    if hit.outdated:
        what = f"outdated {what}"
    thread = one_line(hit.thread or "never paused", _NAME_WIDTH)
    return f"{what} · {thread} · {hit.at.astimezone():%Y-%m-%d}"


def answer(project: Project, words: str) -> str:
    """Search, and return the best few hits as text for an agent."""
    found = search(project, words, limit=_HITS_FOR_AN_AGENT)
    if not found.hits:
        return f"{NOTHING} Try fewer."
    lines = [f"{hit.id} ({about(project, hit)}): {hit.excerpt}" for hit in found.hits]
    more = "There are more: add a word. " if found.more else ""
    return "\n".join([*lines, f"{more}show ID gives the whole, with its exchange."])


def _best_hits(index: Index, query: Query, filters: Filters, limit: int) -> Found:
    best = _without_repeats(index.find(query, filters), limit + 1)
    return Found([_report(index, query, passage) for passage in best[:limit]], more=len(best) > limit)


def _report(index: Index, query: Query, passage: Passage) -> HitReport:
    excerpt, matches = query.excerpt(passage.text)
    return HitReport(
        id=passage.id,
        thread=index.name_of(passage.thread) or None,
        kind=passage.kind,
        source=passage.source,
        author=passage.author,
        at=datetime.fromtimestamp(passage.at, UTC),
        outdated=passage.outdated,
        excerpt=excerpt,
        matches=matches,
    )


def _parse_query(words: str) -> Query:
    if len(words) > QUERY_LENGTH:
        raise EarmarkError(
            f"The query is over the limit of {QUERY_LENGTH:,} characters", way_out="Give a few of its words"
        )
    if not one_line(words).strip():
        raise EarmarkError("There is nothing to search for", way_out="Give a word, a name or a path")
    return Query(one_line(words))


def _without_repeats(ranked: Iterable[Passage], count: int) -> list[Passage]:
    """Return the first `count` passages, each text once for each thread.

    An item replaces the message that it was taken from.
    """
    kept: dict[tuple[str, str], Passage] = {}
    events_with_item = set()
    for passage in ranked:
        if passage.kind in SAID:
            if passage.event in events_with_item:
                continue
        elif passage.event not in events_with_item:
            events_with_item.add(passage.event)
            kept = {key: other for key, other in kept.items() if other.event != passage.event}
        kept.setdefault((passage.thread, passage.text), passage)
        if len(kept) == count:
            break
    return list(kept.values())
