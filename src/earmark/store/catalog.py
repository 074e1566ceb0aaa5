"""The list of records, without the snapshots' contents. It is cached for each thread's folder."""

import os
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from earmark.model.limits import FILE_BYTES
from earmark.model.records import Record, Snapshot, ThreadRecord
from earmark.model.threads import SnapshotInfo, info_of
from earmark.store.codec import RECORD_SUFFIX, NewerFormatError, UnreadableError, decode_record

Entry = SnapshotInfo | ThreadRecord
R = TypeVar("R", bound=ThreadRecord)

# Each check for damage costs a system call, so damage to an older file shows only when it is read.
_FILES_CHECKED = 3
COARSEST_CLOCK_TICK = 2 * 10**9  # nanoseconds, on any file system


class Problem(Struct, frozen=True):
    """A file that cannot be read. It is skipped, and left where it is."""

    path: Path
    error: str
    newer: bool = False
    """Whether a newer earmark wrote it."""


class Catalog(Struct):
    thread_records: list[ThreadRecord] = []
    """Every record that is not a snapshot."""
    snapshot_infos: list[SnapshotInfo] = []
    problems: list[Problem] = []

    def records_of(self, kind: type[R]) -> list[R]:
        return [record for record in self.thread_records if isinstance(record, kind)]

    def add(self, entry: Entry) -> None:
        if isinstance(entry, SnapshotInfo):
            self.snapshot_infos.append(entry)
        else:
            self.thread_records.append(entry)


class Listing(Struct, frozen=True):
    """The part of a `ThreadCache` that is quick to decode."""

    folder_time: int | None
    """The folder's modification time, if any later write is sure to change it."""
    inodes: dict[str, int]
    """The inode of each readable record's file, by the record's id. A rewrite changes it."""
    stamps: dict[str, int]
    """The size plus the modification time of the newest files, by the record's id."""
    thread_records: list[ThreadRecord]

    def is_current(self, folder: str) -> bool:
        """Return whether the folder is known to be unchanged, without listing it."""
        try:
            # Every write renames a file into the folder, which changes the folder's time.
            if self.folder_time != os.stat(folder).st_mtime_ns:
                return False
            return self.stamps == _stamps(folder, self.stamps)
        except OSError:
            return False


class ThreadCache(Listing, frozen=True):
    """What the catalog holds of one thread's folder."""

    snapshot_infos: list[SnapshotInfo]


EMPTY_CACHE = ThreadCache(folder_time=None, inodes={}, stamps={}, thread_records=[], snapshot_infos=[])


def read_record(path: Path) -> Record:
    try:
        with path.open("rb") as file:
            data = file.read(min(os.fstat(file.fileno()).st_size, FILE_BYTES) + 1)
    except OSError as error:
        raise UnreadableError(f"cannot be read ({error.strerror})") from error
    return decode_record(data, thread=path.parent.name, record_id=path.name.removesuffix(RECORD_SUFFIX))


def entry_of(record: Record) -> Entry:
    return info_of(record) if isinstance(record, Snapshot) else record


def refresh(
    cache: ThreadCache, folder: str, just_written: Mapping[str, Entry]
) -> tuple[ThreadCache, list[Problem]]:
    """List the folder and read its new records. Return `cache` itself if nothing has changed."""
    folder_time = _reliable_time(folder)
    inodes = _inodes(folder)
    stamps = _stamps(folder, sorted(inodes)[-_FILES_CHECKED:])
    if (inodes, stamps) == (cache.inodes, cache.stamps):
        return cache if folder_time == cache.folder_time else replace(cache, folder_time=folder_time), []

    was_edited = any(cache.stamps.get(record_id, stamp) != stamp for record_id, stamp in stamps.items())
    only_grew = cache.inodes.items() <= inodes.items()
    if was_edited or not only_grew:
        cache = EMPTY_CACHE
    found = Catalog(list(cache.thread_records), list(cache.snapshot_infos))
    for record_id in inodes.keys() - cache.inodes.keys():
        path = Path(folder, record_id + RECORD_SUFFIX)
        try:
            found.add(just_written.get(record_id) or entry_of(read_record(path)))
        except UnreadableError as error:
            found.problems.append(Problem(path, str(error), isinstance(error, NewerFormatError)))
            # Leave the file out of the cache, so that each command tries it again.
            folder_time = None
            del inodes[record_id]
            stamps.pop(record_id, None)
    infos = _without_old_sessions(found.snapshot_infos)
    return ThreadCache(folder_time, inodes, stamps, found.thread_records, infos), found.problems


def _without_old_sessions(infos: list[SnapshotInfo]) -> list[SnapshotInfo]:
    """Sort the snapshots, and keep the details of each session only on its newest one."""
    infos = sorted(infos, key=lambda info: info.id)
    newest = {info.session_key: info.id for info in infos}
    return [
        replace(info, session=None) if info.session and newest[info.session_key] != info.id else info
        for info in infos
    ]


def _reliable_time(folder: str) -> int | None:
    """Return the folder's modification time, unless another write could still get the same time."""
    modified = os.stat(folder).st_mtime_ns
    return modified if time.time_ns() - modified > COARSEST_CLOCK_TICK else None


def _inodes(folder: str) -> dict[str, int]:
    with os.scandir(folder) as entries:
        return {
            entry.name.removesuffix(RECORD_SUFFIX): entry.inode()
            for entry in entries
            if entry.name.endswith(RECORD_SUFFIX) and entry.is_file(follow_symlinks=False)
        }


def _stamps(folder: str, record_ids: Iterable[str]) -> dict[str, int]:
    stamps = {}
    for record_id in record_ids:
        status = os.stat(f"{folder}/{record_id}{RECORD_SUFFIX}")
        stamps[record_id] = status.st_mtime_ns + status.st_size
    return stamps
