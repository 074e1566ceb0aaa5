"""Getting an index that agrees with the records: from the cache, or in memory if that cannot be written."""

import os
import sqlite3
from contextlib import ExitStack, closing, suppress
from hashlib import blake2b
from pathlib import Path

from earmark.model.errors import EarmarkError
from earmark.model.records import Purge
from earmark.project import Project
from earmark.search.index import VERSION, Index
from earmark.store.store import Store

_WORTH_A_NOTICE = 2000  # snapshots
_AS_LEFT = "index-as-left"


class _Listing:
    """The files of the records, with a stamp that changes when one is added, replaced or removed."""

    def __init__(self, store: Store) -> None:
        folders = [os.path.join(store.records, name) for name in store.thread_folders()]
        times = [os.stat(folder).st_mtime_ns for folder in folders]
        self.names = [name for folder in folders for name in os.listdir(folder)]
        # The count is for disks with a coarse clock.
        self.stamp = blake2b(repr((VERSION, times, len(self.names))).encode(), digest_size=12).hexdigest()


def current_index(project: Project) -> Index:
    """Reads no record if nothing has changed. Raises `sqlite3.DatabaseError` if it takes a new index."""
    listing = _Listing(project.store)
    with suppress(sqlite3.DatabaseError), ExitStack() as unless_used:
        index = unless_used.enter_context(closing(Index.to_read(_path(project))))
        if _is_as_left(project) and index.stamp("store") == listing.stamp:
            unless_used.pop_all()
            return index
    return _updated(project, listing, afresh=False)


def new_index(project: Project) -> Index:
    try:
        return _updated(project, _Listing(project.store), afresh=True)
    except sqlite3.OperationalError as error:
        raise EarmarkError(
            f"Cannot make a search index ({error})", way_out="Use a Python whose SQLite has FTS5"
        ) from error


def likely_threads(project: Project, item_id: str) -> list[str]:
    """The ids of the threads that had this item at the last search, if there was one."""
    with suppress(sqlite3.DatabaseError), closing(Index.to_read(_path(project))) as index:
        return index.threads_with(item_id)
    return []


def _updated(project: Project, listing: _Listing, *, afresh: bool) -> Index:
    path = _path(project)

    def is_usable() -> bool:
        return not afresh and _is_as_left(project)

    if listing.names:
        # Under the lock, or a purge that is under way could be followed by an index of what it erases.
        with suppress(OSError, sqlite3.OperationalError), project.store.locked():
            index = _filled(project, Index.to_write(path, afresh=not is_usable()), listing)
            project.store.write_cache(_AS_LEFT, _size_and_time(project))
            return index
    return _filled(project, Index.in_memory(path if is_usable() else None), listing)


def _filled(project: Project, index: Index, listing: _Listing) -> Index:
    from earmark.search.indexing import update

    with ExitStack() as unless_used:
        unless_used.callback(index.close)
        catalog = project.store.catalog()
        edition = f"{VERSION} {sum(isinstance(mark, Purge) for mark in catalog.marks)}"
        index.begin()
        if (found := index.stamp("edition")) not in ("", edition):
            raise sqlite3.DatabaseError("The index is of another version, or from before a purge")
        if not found and len(catalog.heads) > _WORTH_A_NOTICE:
            project.warn(f"Indexing {len(catalog.heads):,} snapshots for search")
        index.set_stamp("edition", edition)
        # An index that had to skip a file is never current, so that each search warns of it.
        index.set_stamp("store", listing.stamp if update(project, index, set(listing.names)) else "")
        index.commit()
        unless_used.pop_all()
    return index


def _is_as_left(project: Project) -> bool:
    """SQLite has no checksums, so a damaged index may simply give no hits."""
    with suppress(OSError):
        return project.store.read_cache(_AS_LEFT, tuple[int, int]) == _size_and_time(project)
    return False


def _size_and_time(project: Project) -> tuple[int, int]:
    status = _path(project).stat()
    return status.st_size, status.st_mtime_ns


def _path(project: Project) -> Path:
    return project.store.cache / "search.sqlite"
