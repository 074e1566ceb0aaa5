"""What the records say without their contents, cached per thread so that a long history stays quick."""

import os
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from earmark.model.limits import FILE_BYTES
from earmark.model.records import Mark, Record, Snapshot
from earmark.model.threads import Head, head_of
from earmark.store.codec import RECORD_SUFFIX, NewerFormatError, UnreadableError, unseal


class Problem(Struct, frozen=True):
    """A record that is left where it lies, and skipped."""

    path: Path
    fault: str
    newer: bool = False


class Catalog(Struct):
    marks: list[Mark] = []
    heads: list[Head] = []
    problems: list[Problem] = []

    def add(self, record: Record) -> None:
        if isinstance(record, Snapshot):
            self.heads.append(head_of(record))
        else:
            self.marks.append(record)


class Shelf(Struct):
    """The cache of one thread's folder. A stamp is a file's size and time, by record id."""

    stamps: dict[str, int] = {}
    marks: list[Mark] = []
    heads: list[Head] = []


def read_record(path: Path) -> Record:
    try:
        with path.open("rb") as file:
            data = file.read(min(os.fstat(file.fileno()).st_size, FILE_BYTES) + 1)
    except OSError as error:
        raise UnreadableError(f"cannot be read ({error.strerror})") from error
    return unseal(data, thread=path.parent.name, record_id=path.name.removesuffix(RECORD_SUFFIX))


def refresh(shelf: Shelf, folder: Path, problems: list[Problem]) -> Shelf:
    """The same shelf if the folder is unchanged; else one for which only new files were read."""
    stamps = _stamps(folder)
    if stamps == shelf.stamps:
        return shelf
    if not shelf.stamps.items() <= stamps.items():
        shelf = Shelf()
    found = Catalog(list(shelf.marks), list(shelf.heads))
    for record_id in stamps.keys() - shelf.stamps.keys():
        path = folder / f"{record_id}{RECORD_SUFFIX}"
        try:
            found.add(read_record(path))
        except UnreadableError as error:
            problems.append(Problem(path, str(error), isinstance(error, NewerFormatError)))
            del stamps[record_id]
    found.heads.sort(key=lambda head: head.id)
    last = {head.session_key: head.id for head in found.heads}
    heads = [
        replace(h, session=None) if h.session and last[h.session_key] != h.id else h for h in found.heads
    ]
    return Shelf(stamps, found.marks, heads)


def _stamps(folder: Path) -> dict[str, int]:
    """Every record is looked at, since damage in place leaves its folder's time as it was."""
    # Through the open folder, the system need not walk the whole path again for each file.
    opened = os.open(folder, os.O_RDONLY) if os.scandir in os.supports_fd else None
    try:
        with os.scandir(folder if opened is None else opened) as entries:
            return {
                entry.name.removesuffix(RECORD_SUFFIX): (stat := entry.stat()).st_mtime_ns + stat.st_size
                for entry in entries
                if entry.name.endswith(RECORD_SUFFIX) and entry.is_file(follow_symlinks=False)
            }
    finally:
        if opened is not None:
            os.close(opened)
