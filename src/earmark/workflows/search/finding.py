"""Answering a search from an index that is kept up to date, and made again when it cannot be trusted."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from datetime import UTC, datetime
from hashlib import blake2b

from msgspec import Struct
from msgspec.structs import replace

from earmark.model.errors import EarmarkError
from earmark.model.hits import HITS_SHOWN, KINDS, SAID, Filters, HitReport, Passage
from earmark.model.records import Purge
from earmark.model.text import one_line
from earmark.store.index import VERSION, Index
from earmark.store.terms import Query
from earmark.workflows.search.excerpts import excerpt
from earmark.workflows.workspace import Workspace

QUERY_LENGTH = 1000
_FILE = "search.sqlite"


class Found(Struct, frozen=True):
    hits: list[HitReport]
    more: bool
    """Whether the limit left any out."""


def search(
    workspace: Workspace, words: str, filters: Filters | None = None, limit: int = HITS_SHOWN
) -> Found:
    with closing(Searcher(workspace)) as searcher:
        return searcher.search(words, filters, limit)


class Searcher:
    """For several searches of the store as it is now."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._path = workspace.store.cache / _FILE
        self._index: Index | None = None

    def search(self, words: str, filters: Filters | None = None, limit: int = HITS_SHOWN) -> Found:
        query, filters = _query(words), self._resolved(filters or Filters())
        try:
            self._index = self._index or self._current() or self._updated(afresh=False)
            best = _distinct(self._index.find(query, filters), limit + 1)
        except (sqlite3.DatabaseError, TypeError, ValueError):  # damage may also give a row of nonsense
            self.close()
            self._index = self._updated(afresh=True)
            best = _distinct(self._index.find(query, filters), limit + 1)
        return Found([self._hit(passage, query) for passage in best[:limit]], len(best) > limit)

    def close(self) -> None:
        if self._index:
            self._index.close()
        self._index = None

    def _current(self) -> Index | None:
        with suppress(sqlite3.DatabaseError):
            index = self._index = Index.to_read(self._path)
            if (index.stamp("edition"), index.stamp("store")) == (self._edition(), self._store_stamp()):
                return index
        self.close()
        return None

    def _updated(self, *, afresh: bool) -> Index:
        store = self._workspace.store
        if store.records.is_dir() and not self._workspace.rehearsing:
            # Under the lock, or a purge that is under way could be followed by an index of what it erased.
            with suppress(OSError, sqlite3.OperationalError), store.locked():
                self._index = Index.to_write(self._path, afresh=afresh)
                return self._filled(self._index, afresh=afresh)
            self.close()
        self._index = Index.in_memory(None if afresh else self._path)
        try:
            return self._filled(self._index, afresh=afresh)
        except sqlite3.OperationalError as error:
            if not afresh:
                raise
            raise EarmarkError(
                f"Cannot make a search index ({error})", way_out="Use a Python whose SQLite has FTS5"
            ) from error

    def _filled(self, index: Index, *, afresh: bool) -> Index:
        from earmark.workflows.search.indexing import update

        index.begin()
        if not afresh and index.stamp("edition") not in ("", self._edition()):
            raise sqlite3.DatabaseError("from another version, or from before a purge")
        index.set_stamp("edition", self._edition())
        index.set_stamp("store", self._store_stamp())
        update(self._workspace, index)
        index.commit()
        return index

    def _edition(self) -> str:
        purges = sum(isinstance(mark, Purge) for mark in self._workspace.store.catalog().marks)
        return f"{VERSION} {purges}"

    def _store_stamp(self) -> str:
        """Changes when any file is added, replaced or removed, and when a record is damaged or mended."""
        store = self._workspace.store
        times = [(store.records / folder).stat().st_mtime_ns for folder in store.thread_folders()]
        state = times, len(store.catalog().heads), len(store.catalog().marks)
        return blake2b(repr(state).encode(), digest_size=12).hexdigest()

    def _resolved(self, filters: Filters) -> Filters:
        if unknown := [kind for kind in filters.kinds if kind not in KINDS]:
            raise EarmarkError(f"There is no kind {unknown[0]!r}", way_out=f"Use one of {', '.join(KINDS)}")
        if filters.thread is None:
            return filters
        from earmark.workflows.choose import choose

        return replace(filters, thread=choose(self._workspace, filters.thread).thread.id)

    def _hit(self, passage: Passage, query: Query) -> HitReport:
        text, matches = excerpt(passage.text, query)
        return HitReport(
            id=passage.id,
            thread=self._workspace.threads.by_id(passage.thread).name or None,
            kind=passage.kind,
            source=passage.source,
            author=passage.author,
            at=datetime.fromtimestamp(passage.at, UTC),
            outdated=bool(passage.outdated),
            excerpt=text,
            matches=matches,
        )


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
