"""Answering a search."""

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
from earmark.search.snippets import excerpt
from earmark.search.upkeep import current_index, new_index

QUERY_LENGTH = 1000


class Found(Struct, frozen=True):
    hits: list[HitReport]
    more: bool
    """Whether the limit left any out."""


def search(project: Project, words: str, filters: Filters | None = None, limit: int = HITS_SHOWN) -> Found:
    with closing(Searcher(project)) as searcher:
        return searcher.search(words, filters, limit)


class Searcher:
    """For several searches of the store as it is at the first."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._index: Index | None = None

    def search(self, words: str, filters: Filters | None = None, limit: int = HITS_SHOWN) -> Found:
        query, filters = _query(words), self._resolved(filters or Filters())
        try:
            self._index = self._index or current_index(self._project)
            return _found(self._index, query, filters, limit)
        except (sqlite3.DatabaseError, TypeError, ValueError):  # damage may also give a row of nonsense
            self.close()
            self._index = new_index(self._project)
            return _found(self._index, query, filters, limit)

    def close(self) -> None:
        if self._index:
            self._index.close()
        self._index = None

    def _resolved(self, filters: Filters) -> Filters:
        if unknown := [kind for kind in filters.kinds if kind not in KINDS]:
            raise EarmarkError(f"There is no kind {unknown[0]!r}", way_out=f"Use one of {', '.join(KINDS)}")
        if filters.thread is None:
            return filters
        from earmark.threads.choose import choose

        return replace(filters, thread=choose(self._project, filters.thread).thread.id)


def _found(index: Index, query: Query, filters: Filters, limit: int) -> Found:
    best = _distinct(index.find(query, filters), limit + 1)
    hits = [
        HitReport(
            id=passage.id,
            thread=index.name_of(passage.thread) or None,
            kind=passage.kind,
            source=passage.source,
            author=passage.author,
            at=datetime.fromtimestamp(passage.at, UTC),
            outdated=passage.outdated,
            excerpt=text,
            matches=matches,
        )
        for passage in best[:limit]
        for text, matches in [excerpt(passage.text, query)]
    ]
    return Found(hits, more=len(best) > limit)


def _query(words: str) -> Query:
    if len(words) > QUERY_LENGTH:
        raise EarmarkError(
            f"The query is over the limit of {QUERY_LENGTH:,} characters", way_out="Give a few of its words"
        )
    if not one_line(words).strip():
        raise EarmarkError("There is nothing to search for", way_out="Give a word, a name or a path")
    return Query(one_line(words))


def _distinct(ranked: Iterable[Passage], count: int) -> list[Passage]:
    """An item stands for the words that it was taken from, and a thread says each thing once."""
    kept: list[Passage] = []
    texts: set[tuple[str, str]] = set()
    itemised = set()
    for passage in ranked:
        if passage.kind not in SAID and passage.event not in itemised:
            itemised.add(passage.event)
            for source in [one for one in kept if one.event == passage.event and one.kind in SAID]:
                kept.remove(source)
                texts.remove((source.thread, source.text))
        if (passage.thread, passage.text) in texts or (passage.kind in SAID and passage.event in itemised):
            continue
        texts.add((passage.thread, passage.text))
        kept.append(passage)
        if len(kept) == count:
            break
    return kept
