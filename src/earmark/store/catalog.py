"""What the records say without their contents, cached per thread so that a long history stays quick."""

import os
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from earmark.model.limits import FILE_BYTES
from earmark.model.records import Record, Snapshot, ThreadRecord
from earmark.model.threads import SnapshotInfo, info_of
from earmark.store.codec import RECORD_SUFFIX, NewerFormatError, UnreadableError, decode_record

Entry = SnapshotInfo | ThreadRecord

_LATEST = 10


class Problem(Struct, frozen=True):
    """A record that is left where it lies, and skipped."""

    path: Path
    fault: str
    newer: bool = False


class Catalog(Struct):
    marks: list[ThreadRecord] = []
    heads: list[SnapshotInfo] = []
    problems: list[Problem] = []

    def add(self, entry: Entry) -> None:
        if isinstance(entry, SnapshotInfo):
            self.heads.append(entry)
        else:
            self.marks.append(entry)


class ThreadCache(Struct):
    """The cache of one thread's folder."""

    files: dict[str, int] = {}
    """The inode of each record's file, by the record's id. A rewrite changes it."""
    stamps: dict[str, int] = {}
    """The size and time of the latest files."""
    marks: list[ThreadRecord] = []
    heads: list[SnapshotInfo] = []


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
    shelf: ThreadCache, folder: Path, problems: list[Problem], written: Mapping[str, Entry]
) -> ThreadCache:
    """The same shelf if the folder is unchanged. Else new files are read, but for those just `written`."""
    files, stamps = _listing(folder)
    if (files, stamps) == (shelf.files, shelf.stamps):
        return shelf
    altered = any(shelf.stamps.get(record_id, stamp) != stamp for record_id, stamp in stamps.items())
    if altered or not shelf.files.items() <= files.items():
        shelf = ThreadCache()
    found = Catalog(list(shelf.marks), list(shelf.heads))
    for record_id in files.keys() - shelf.files.keys():
        path = folder / f"{record_id}{RECORD_SUFFIX}"
        try:
            found.add(written.get(record_id) or entry_of(read_record(path)))
        except UnreadableError as error:
            problems.append(Problem(path, str(error), isinstance(error, NewerFormatError)))
            del files[record_id]
            stamps.pop(record_id, None)
    found.heads.sort(key=lambda head: head.id)
    last = {head.session_key: head.id for head in found.heads}
    heads = [
        replace(h, session=None) if h.session and last[h.session_key] != h.id else h for h in found.heads
    ]
    return ThreadCache(files, stamps, found.marks, heads)


def _listing(folder: Path) -> tuple[dict[str, int], dict[str, int]]:
    """Inodes come with the names. Sizes cost a call each, so an older file's damage shows when it is read."""
    with os.scandir(folder) as listed:
        entries = {
            entry.name.removesuffix(RECORD_SUFFIX): entry
            for entry in listed
            if entry.name.endswith(RECORD_SUFFIX) and entry.is_file(follow_symlinks=False)
        }
    latest = {record_id: entries[record_id].stat() for record_id in sorted(entries)[-_LATEST:]}
    return (
        {record_id: entry.inode() for record_id, entry in entries.items()},
        {record_id: status.st_mtime_ns + status.st_size for record_id, status in latest.items()},
    )
