"""Getting an index that agrees with the records: from the cache, or in memory if that cannot be written."""

import os
import sqlite3
from contextlib import ExitStack, closing, suppress
from hashlib import blake2b
from pathlib import Path

from earmark.model.errors import EarmarkError
from earmark.model.records import Purge
from earmark.store.index import VERSION, Index
from earmark.store.store import Store
from earmark.workflows.workspace import Workspace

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


def current_index(workspace: Workspace) -> Index:
    """Reads no record if nothing has changed. Raises `sqlite3.DatabaseError` if it takes a new index."""
    listing = _Listing(workspace.store)
    with suppress(sqlite3.DatabaseError), ExitStack() as unless_used:
        index = unless_used.enter_context(closing(Index.to_read(_path(workspace))))
        if _is_as_left(workspace) and index.stamp("store") == listing.stamp:
            unless_used.pop_all()
            return index
    return _updated(workspace, listing, afresh=False)


def new_index(workspace: Workspace) -> Index:
    try:
        return _updated(workspace, _Listing(workspace.store), afresh=True)
    except sqlite3.OperationalError as error:
        raise EarmarkError(
            f"Cannot make a search index ({error})", way_out="Use a Python whose SQLite has FTS5"
        ) from error


def likely_threads(workspace: Workspace, item_id: str) -> list[str]:
    """The ids of the threads that had this item at the last search, if there was one."""
    with suppress(sqlite3.DatabaseError), closing(Index.to_read(_path(workspace))) as index:
        return index.threads_with(item_id)
    return []


def _updated(workspace: Workspace, listing: _Listing, *, afresh: bool) -> Index:
    path = _path(workspace)

    def is_usable() -> bool:
        return not afresh and _is_as_left(workspace)

    if listing.names:
        # Under the lock, or a purge that is under way could be followed by an index of what it erases.
        with suppress(OSError, sqlite3.OperationalError), workspace.store.locked():
            index = _filled(workspace, Index.to_write(path, afresh=not is_usable()), listing)
            workspace.store.write_cache(_AS_LEFT, _size_and_time(workspace))
            return index
    return _filled(workspace, Index.in_memory(path if is_usable() else None), listing)


def _filled(workspace: Workspace, index: Index, listing: _Listing) -> Index:
    from earmark.workflows.search.indexing import update

    with ExitStack() as unless_used:
        unless_used.callback(index.close)
        catalog = workspace.store.catalog()
        edition = f"{VERSION} {sum(isinstance(mark, Purge) for mark in catalog.marks)}"
        index.begin()
        if (found := index.stamp("edition")) not in ("", edition):
            raise sqlite3.DatabaseError("The index is of another version, or from before a purge")
        if not found and len(catalog.heads) > _WORTH_A_NOTICE:
            workspace.warn(f"Indexing {len(catalog.heads):,} snapshots for search")
        index.set_stamp("edition", edition)
        # An index that had to skip a file is never current, so that each search warns of it.
        index.set_stamp("store", listing.stamp if update(workspace, index, set(listing.names)) else "")
        index.commit()
        unless_used.pop_all()
    return index


def _is_as_left(workspace: Workspace) -> bool:
    """SQLite has no checksums, so a damaged index may simply give no hits."""
    with suppress(OSError):
        return workspace.store.read_cache(_AS_LEFT, tuple[int, int]) == _size_and_time(workspace)
    return False


def _size_and_time(workspace: Workspace) -> tuple[int, int]:
    status = _path(workspace).stat()
    return status.st_size, status.st_mtime_ns


def _path(workspace: Workspace) -> Path:
    return workspace.store.cache / "search.sqlite"
