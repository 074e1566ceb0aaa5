"""Keeping the search index up to date, by reading only the threads and sessions that have changed.

The index lies in the store's cache, or in memory if that cannot be written.
"""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from hashlib import blake2b
from pathlib import Path

from earmark.model.errors import EarmarkError
from earmark.model.events import Rewind
from earmark.model.hits import Passage
from earmark.model.items import Span
from earmark.model.records import Purge, Retraction
from earmark.model.threads import SnapshotInfo
from earmark.project import Project
from earmark.search.index import VERSION, Index
from earmark.store.codec import EVENTS_SUFFIX
from earmark.store.store import Store

_MANY_SNAPSHOTS = 2000
_FILE_STAMP = "index-file-stamp"
# How the names of documents begin.
_THREAD, _SESSION = "thread ", "session "


class _StoreFiles:
    """The names of the records' files, with a stamp that changes when one is added, replaced or removed."""

    def __init__(self, store: Store) -> None:
        folders = [os.path.join(store.records, name) for name in store.thread_folders()]
        times = [str(os.stat(folder).st_mtime_ns) for folder in folders]
        self.names = [name for folder in folders for name in os.listdir(folder)]
        # The count is for disks with a coarse clock.
        self.stamp = _digest([VERSION, *times, str(len(self.names))])


def current_index(project: Project) -> Index:
    """Return an up-to-date index. Raise `sqlite3.DatabaseError` if that needs `new_index`."""
    files = _StoreFiles(project.store)
    with suppress(sqlite3.DatabaseError), ExitStack() as cleanup:
        index = cleanup.enter_context(closing(Index.open_readonly(_path(project))))
        if _is_untouched(project) and index.stamp("store") == files.stamp:
            cleanup.pop_all()
            return index
    return _open_and_update(project, files, rebuild=False)


def new_index(project: Project) -> Index:
    try:
        return _open_and_update(project, _StoreFiles(project.store), rebuild=True)
    except sqlite3.OperationalError as error:
        raise EarmarkError(
            f"Cannot make a search index ({error})", way_out="Use a Python whose SQLite has FTS5"
        ) from error


def _open_and_update(project: Project, files: _StoreFiles, *, rebuild: bool) -> Index:
    path = _path(project)
    if files.names:
        # Without the lock, text that is being purged could be indexed again just after the purge.
        with suppress(OSError, sqlite3.OperationalError), project.store.locked():
            index = Index.open_writable(path, rebuild=rebuild or not _is_untouched(project))
            _update(project, index, files)
            project.store.write_cache(_FILE_STAMP, _size_and_time(path))
            return index
    can_copy = not rebuild and _is_untouched(project)
    index = Index.in_memory(path if can_copy else None)
    _update(project, index, files)
    return index


def _update(project: Project, index: Index, files: _StoreFiles) -> None:
    """Bring the index up to date, or close it if that fails."""
    with ExitStack() as cleanup:
        cleanup.callback(index.close)
        index.create_tables()
        _check_version(project, index)
        stamps = index.stamps()
        documents = _update_threads(project, index, stamps, set(files.names))
        is_complete = not project.store.catalog().problems
        for conversation in _conversations(project, set(files.names)):
            documents.add(conversation.document)
            is_complete &= conversation.update(index, stamps.get(conversation.document, ""))
        for document in stamps.keys() - documents:
            if document.startswith((_THREAD, _SESSION)):
                index.drop(document)
        # An index that had to skip a file is never current, so that each search warns of the file.
        index.set_stamp("store", files.stamp if is_complete else "")
        index.commit()
        cleanup.pop_all()


def _check_version(project: Project, index: Index) -> None:
    catalog = project.store.catalog()
    purges = sum(isinstance(mark, Purge) for mark in catalog.marks)
    version, found = f"{VERSION} {purges}", index.stamp("version")
    if found and found != version:
        raise sqlite3.DatabaseError("The index is of another version, or from before a purge")
    if not found and len(catalog.heads) > _MANY_SNAPSHOTS:
        project.warn(f"Indexing {len(catalog.heads):,} snapshots for search")
    index.set_stamp("version", version)


def _update_threads(project: Project, index: Index, stamps: dict[str, str], file_names: set[str]) -> set[str]:
    """Index the items of the threads that changed, and return the names of all threads' documents."""
    # Imported late here and below, since a search of an unchanged store needs none of it.
    from earmark.search.passages import item_passages

    index.set_names({thread.id: thread.name for thread in project.threads})
    retractions, documents = project.retractions, set()
    for thread in project.threads:
        # An item may have moved to this thread since it was retracted on another.
        sessions = {"", *(head.session_key for head in thread.heads)}
        retracted = [one.id for one in retractions if one.session in sessions or one.thread in thread.ids]
        document = _THREAD + thread.id
        # Where a snapshot has no session or no events, its excerpt is searched.
        excerpts = [h.id for h in thread.heads if not h.session_key or h.id + EVENTS_SUFFIX not in file_names]
        stamp = _digest([head.id for head in thread.heads] + sorted(retracted) + excerpts)
        if stamps.get(document) != stamp:
            index.replace(document, item_passages(project, thread, excerpts))
            index.set_stamp(document, stamp)
        documents.add(document)
    return documents


def _conversations(project: Project, file_names: set[str]) -> Iterator["_Conversation"]:
    retractions: defaultdict[str, list[Retraction]] = defaultdict(list)
    for retraction in project.retractions:
        retractions[retraction.session].append(retraction)
    threads = project.threads
    thread_of = {head.id: thread.id for thread in threads for head in thread.heads}
    for key in sorted({head.session_key for head in project.store.catalog().heads} - {""}):
        # Sync may bring a snapshot's events later than the snapshot, or never.
        heads = [head for head in threads.heads_of_session(key) if head.id + EVENTS_SUFFIX in file_names]
        yield _Conversation(project, key, heads, thread_of, retractions[key])


class _Conversation:
    """The document of one session's events. Its stamp says how many snapshots were read, and which."""

    def __init__(
        self,
        project: Project,
        session_key: str,
        heads: list[SnapshotInfo],
        thread_of: dict[str, str],
        retractions: list[Retraction],
    ) -> None:
        self.document = _SESSION + session_key
        self._project, self._heads = project, heads
        self._thread_of, self._retractions = thread_of, retractions
        self._saw_rewind = self._saw_damage = False

    def update(self, index: Index, old_stamp: str) -> bool:
        """Index what changed since `old_stamp`. Return whether every file could be read."""
        stamp = self._stamp(len(self._heads))
        if stamp == old_stamp:
            return True
        already_read = int(old_stamp.partition(" ")[0] or 0)
        if old_stamp == self._stamp(already_read):
            index.put(self.document, self._passages(self._heads[already_read:]))
        else:
            index.replace(self.document, self._passages(self._heads))
        if self._saw_rewind:
            index.replace(self.document, self._passages_not_undone())
        index.set_stamp(self.document, "" if self._saw_damage else stamp)
        return not self._saw_damage

    def _stamp(self, count: int) -> str:
        snapshots = [head.id + self._thread_of[head.id] for head in self._heads[:count]]
        retractions = sorted(retraction.id for retraction in self._retractions)
        return f"{count} {_digest(snapshots + retractions)}"

    def _passages(self, heads: list[SnapshotInfo]) -> Iterator[tuple[str, Passage]]:
        """Yield the passages of these snapshots, each with its event's id."""
        from earmark.search.passages import event_passage

        retracted: defaultdict[str, list[Span]] = defaultdict(list)
        for retraction in self._retractions:
            if retraction.kind not in ("file", "task"):
                retracted[retraction.event].append(retraction.span)
        for head in heads:
            thread_id, events = self._thread_of[head.id], self._project.store.events(head)
            self._saw_damage |= not events
            for position, event in enumerate(events):
                self._saw_rewind |= isinstance(event, Rewind)
                if passage := event_passage(head, thread_id, position, event, retracted.get(event.id, [])):
                    yield event.id, passage

    def _passages_not_undone(self) -> Iterator[tuple[str, Passage]]:
        from earmark.conversation.contents import stored_events

        kept = {event.id for _, event in stored_events(self._project, self._heads)}
        return ((event_id, passage) for event_id, passage in self._passages(self._heads) if event_id in kept)


def _is_untouched(project: Project) -> bool:
    """Whether the file is as earmark left it. SQLite has no checksums, so damage may just lose hits."""
    with suppress(OSError):
        return project.store.read_cache(_FILE_STAMP, tuple[int, int]) == _size_and_time(_path(project))
    return False


def _size_and_time(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _path(project: Project) -> Path:
    return project.store.cache / "search.sqlite"


def _digest(words: Iterable[str]) -> str:
    return blake2b(" ".join(words).encode(), digest_size=12).hexdigest()
