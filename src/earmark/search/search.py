"""Running a search, and describing its hits."""

import os
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from earmark.model.errors import EarmarkError
from earmark.model.hits import HITS_SHOWN, KINDS, SAID, Filters, HitReport, Passage
from earmark.model.text import one_line, printable
from earmark.project import Project
from earmark.search.index import Index, copy_key
from earmark.search.query import Query
from earmark.search.scope import scope_of, scopes_of_all_projects
from earmark.search.update import DAMAGE, open_indexes
from earmark.sessions.everywhere import main_root
from earmark.store import search_indexes

T = TypeVar("T")
QUERY_LENGTH = 1000
NOTHING = "No session or note has all of those words."
_HITS_FOR_AN_AGENT = 10
_NAME_WIDTH = 64
_MOST_SCORED = 20_000
_CANDIDATES_PER_HIT = 3
_FAIR_SHARE = 3


class Hit(Struct, frozen=True):
    report: HitReport
    project: Project
    argument: str
    """What `resume` takes."""
    folder: Path
    """Where to resume it: its worktree or, if that is gone, the project that searched."""
    show: str
    """The shell command that shows all of it; empty if its folder is gone."""


class Found(Struct, frozen=True):
    best: list[Hit]
    more: bool
    """Whether the limit left any out."""

    @property
    def hits(self) -> list[HitReport]:
        return [hit.report for hit in self.best]


class _Match(Struct, frozen=True):
    rank: float
    passage: Passage
    project: Project
    index: Index


def search(project: Project, words: str, filters: Filters | None = None, limit: int = HITS_SHOWN) -> Found:
    with closing(Searcher(project)) as searcher:
        return searcher.search(words, filters, limit)


class Searcher:
    """Keeps the indexes open for several searches. They see the projects as they were at the first.

    `user_is_here` says that a command typed by the user would run in this project without `-C`.
    """

    def __init__(self, project: Project, *, all_projects: bool = False, user_is_here: bool = True) -> None:
        self._project, self._all_projects, self._user_is_here = project, all_projects, user_is_here
        self._indexes: list[tuple[Project, Index]] = []

    def search(self, words: str, filters: Filters | None = None, limit: int = HITS_SHOWN) -> Found:
        query, filters = _parse_query(words), self._resolve_filters(filters or Filters())

        def best() -> Found:
            matches = self._best_matches(query, filters, limit * _CANDIDATES_PER_HIT)
            hits = [self._hit(query, match) for match in _shared_out(matches, limit)]
            return Found(hits, more=len(matches) > limit)

        return self._repairing(best)

    def best_of_each_thread(self, words: str, filters: Filters, limit: int) -> list[Hit]:
        """Return the best hit of each thread or session that has one. The caller's session does not count."""
        query, caller = _parse_query(words), self._project.caller

        def best() -> list[Hit]:
            by_thread: dict[str, _Match] = {}
            for match in chain.from_iterable(_matches(*opened, query, filters) for opened in self._indexes):
                if not caller or not match.passage.event.startswith(f"{caller.key} "):
                    by_thread.setdefault(match.passage.thread, match)
                if len(by_thread) == limit:
                    break
            return [self._hit(query, match) for match in by_thread.values()]

        return self._repairing(best)

    def close(self) -> None:
        for _, index in self._indexes:
            index.close()
        self._indexes = []

    def _repairing(self, read: Callable[[], T]) -> T:
        """Open the indexes and call `read`. If one turns out to be damaged, build them again."""
        if not self._indexes:
            self._open(rebuild=False)
        try:
            return read()
        except DAMAGE:
            self.close()
            self._open(rebuild=True)
            return read()

    def _open(self, *, rebuild: bool) -> None:
        scopes = scopes_of_all_projects(self._project) if self._all_projects else [scope_of(self._project)]
        self._indexes = open_indexes(scopes, self._project.on_progress, rebuild=rebuild)
        if self._all_projects and not os.environ.get("EARMARK_DIR"):
            search_indexes.remove_all_but(
                [search_indexes.path_of(scope.project.location) for scope in scopes]
            )

    def _best_matches(self, query: Query, filters: Filters, count: int) -> list[_Match]:
        scored = filters != Filters() or not self._is_too_common(query)
        best = []
        for project, index in self._indexes:
            best += _without_repeats(_matches(project, index, query, filters, scored=scored), count)
            index.release_file()
        return _without_repeats(sorted(best, key=lambda match: (match.rank, -match.passage.at)), count)

    def _is_too_common(self, query: Query) -> bool:
        """Return whether so many passages match that scoring them would be slow, and would say little."""
        room = _MOST_SCORED + 1
        for _, index in self._indexes:
            room -= index.count(query, room)
            index.release_file()
        return not room

    def _hit(self, query: Query, match: _Match) -> Hit:
        passage, root = match.passage, match.project.location.root
        label = match.index.label_of(passage.thread)
        match.index.release_file()
        worktree = Path(os.fsdecode(label.worktree)) if label.worktree else root
        excerpt, matches = query.excerpt(passage.text)
        has_folder = root.is_dir()
        report = HitReport(
            id=passage.id,
            thread=label.name or None,
            kind=passage.kind,
            source=passage.source,
            author=passage.author,
            at=datetime.fromtimestamp(passage.at, UTC),
            outdated=passage.outdated,
            excerpt=excerpt,
            matches=matches,
            title=label.title,
            project=printable(str(main_root(match.project.location) if has_folder else worktree)),
            resume=self._command(worktree, "resume", label.argument),
        )
        folder = worktree if worktree.is_dir() else self._project.location.root
        show = self._command(root, "show", passage.id) if has_folder else ""
        return Hit(report, match.project, label.argument, folder, show)

    def _command(self, folder: Path, *arguments: str) -> str:
        """Return a command that runs in that folder or, if that is gone, in this project."""
        here = self._project.location.root
        folder = folder if folder.is_dir() else here
        option = [] if folder == here and self._user_is_here else ["-C", str(folder)]
        return printable(shlex.join(["earmark", *option, *arguments]))

    def _resolve_filters(self, filters: Filters) -> Filters:
        """Check the kinds, and replace the thread's name with its id."""
        if unknown := [kind for kind in filters.kinds if kind not in KINDS]:
            raise EarmarkError(f"There is no kind {unknown[0]!r}", way_out=f"Use one of {', '.join(KINDS)}")
        if filters.thread is None:
            return filters
        if self._all_projects:
            raise EarmarkError("A thread is in one project", way_out="Ask for a thread or for all projects")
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
    lines = []
    for hit in found.best:
        session = "" if hit.report.thread else f" · session {hit.argument}"
        lines.append(f"{hit.report.id} ({about(project, hit.report)}{session}): {hit.report.excerpt}")
    more = "There are more: add a word. " if found.more else ""
    return "\n".join([*lines, f"{more}show ID gives the whole, with its exchange."])


def _matches(
    project: Project, index: Index, query: Query, filters: Filters, *, scored: bool = True
) -> Iterator[_Match]:
    for rank, passage in index.find(query, filters, scored=scored):
        yield _Match(rank, passage, project, index)


def _parse_query(words: str) -> Query:
    if len(words) > QUERY_LENGTH:
        raise EarmarkError(
            f"The query is over the limit of {QUERY_LENGTH:,} characters", way_out="Give a few of its words"
        )
    if not one_line(words).strip():
        raise EarmarkError("There is nothing to search for", way_out="Give a word, a name or a path")
    return Query(one_line(words))


def _shared_out(ranked: list[_Match], count: int) -> list[_Match]:
    """Return `count` matches in their order. A thread gets more than a few only if there is room."""
    seen: Counter[str] = Counter()
    first_few, further = [], []
    for place, match in enumerate(ranked):
        seen[match.passage.thread] += 1
        if seen[match.passage.thread] <= _FAIR_SHARE:
            first_few.append(place)
        else:
            further.append(place)
    return [ranked[place] for place in sorted((first_few + further)[:count])]


def _without_repeats(ranked: Iterable[_Match], count: int) -> list[_Match]:
    """Return the first `count` matches, each text once for each thread.

    An item replaces the message that it was taken from. What a fork copied from its parent comes once.
    """
    kept: dict[tuple[str, str], _Match] = {}
    events_with_item, said = set(), set()
    for match in ranked:
        passage = match.passage
        if passage.kind in SAID:
            if passage.event in events_with_item or copy_key(passage) in said:
                continue
            said.add(copy_key(passage))
        elif passage.event not in events_with_item:
            events_with_item.add(passage.event)
            kept = {key: other for key, other in kept.items() if other.passage.event != passage.event}
        kept.setdefault((passage.thread, passage.text), match)
        if len(kept) == count:
            break
    return list(kept.values())
