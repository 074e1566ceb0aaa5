"""The second copy of a store, in the user's data folder. It has the store's layout, without `cache/`."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

from earmark.store import codec
from earmark.store.catalog import COARSEST_CLOCK_TICK, read_record
from earmark.system import files

ID_FILE = "local/backup-id"
"""Names the store's backup. Without it, a store has none yet, or has been deleted and made again."""
_APPLIED_PURGES = "local/purges.json"
_WORK = "work.git"


class Backup:
    """Copies files either way. Change nothing through it without the store's lock, `repair` aside."""

    def __init__(self, store: Path, folder: Path) -> None:
        self.store, self.folder = store, folder

    @property
    def lacks_a_purge(self) -> bool:
        """Whether the backup may hold text that was purged from the store."""
        return not _applied_purges(self.store) <= _applied_purges(self.folder)

    def update(self, *, thorough: bool = False) -> None:
        """Bring the backup up to date. It loses a record, or takes a damaged one, only for a purge.

        `thorough` compares every file, and so finds damage in the backup.
        """
        after_purge = self.lacks_a_purge
        everything = thorough or after_purge
        threads = set(_entries(self.store / "records"))
        if after_purge:
            threads.update(_entries(self.folder / "records"))
        for thread in filter(codec.is_id, threads):
            self._mirror(f"records/{thread}", exactly=after_purge, everything=everything)
        self._mirror("local", exactly=True, everything=everything)
        if (self.store / _WORK / "HEAD").exists():
            self._mirror(_WORK, exactly=True, everything=everything)
        if after_purge:  # Last, so that a purge that is cut short is copied again.
            self._copy(_APPLIED_PURGES)

    def missing_records(self) -> list[str]:
        """Return the files in `records/` that only the backup has."""
        missing = []
        for thread in filter(codec.is_id, _entries(self.folder / "records")):
            name = f"records/{thread}"
            if not self._is_current(name):
                lost = _entries(self.folder / name).keys() - _entries(self.store / name).keys()
                missing += [f"{name}/{file}" for file in sorted(lost) if _is_kept(file)]
        return [] if missing and self.lacks_a_purge else missing

    def restore(self, names: list[str]) -> list[str]:
        for name in names:
            files.write_atomic(self.store / name, (self.folder / name).read_bytes())
        return names

    def restore_all(self) -> list[str]:
        """Copy all that the store lacks, into a store that has no backup of its own yet."""
        tops = ("records", "local", _WORK)
        found = sorted(file for top in tops for file in (self.folder / top).rglob("*"))
        names = [file.relative_to(self.folder).as_posix() for file in found if file.is_file()]
        wanted = [name for name in names if _is_kept(name) and name != ID_FILE]
        return self.restore([name for name in wanted if not (self.store / name).exists()])

    def repair(self, damaged: Path) -> bool:
        """Replace a damaged record or file of events, if the backup has it whole. Keep the damaged bytes."""
        name = damaged.relative_to(self.store).as_posix()
        with suppress(OSError):
            if not self.lacks_a_purge and _is_whole(self.folder / name):
                kept = self.store / "local" / "damaged" / f"{damaged.parent.name}-{damaged.name}"
                if damaged.name.endswith(codec.RECORD_SUFFIX):  # A purge could not search packed events.
                    files.write_atomic(kept, damaged.read_bytes())
                self.restore([name])
                return True
        return False

    def _is_current(self, name: str) -> bool:
        """Return whether a folder is known to be copied.

        Such a folder has the time of the original, which any write would change.
        """
        try:
            # Without pathlib, which would cost more than the calls: this runs once for each thread.
            return os.stat(f"{self.store}/{name}").st_mtime_ns == os.stat(f"{self.folder}/{name}").st_mtime_ns
        except FileNotFoundError:
            return False

    def _mirror(self, name: str, *, exactly: bool, everything: bool) -> None:
        """Copy what changed in a folder. `exactly` also copies deletions; `everything` trusts no time."""
        if not everything and self._is_current(name):
            return
        source, target = self.store / name, self.folder / name
        folder_time = source.stat().st_mtime_ns if source.is_dir() else 0
        originals, copies = _entries(source), _entries(target)
        is_complete = bool(folder_time)
        for entry in originals.keys() | copies.keys():
            path, original, copy = f"{name}/{entry}", originals.get(entry), copies.get(entry)
            if any(one and one.is_dir(follow_symlinks=False) for one in (original, copy)):
                is_complete = False  # The folder's time says nothing of its subfolders.
                self._mirror(path, exactly=exactly, everything=everything)
            elif path == _APPLIED_PURGES:
                continue
            elif not original or not _is_kept(entry):
                if exactly:
                    (target / entry).unlink(missing_ok=True)
                is_complete &= exactly or not _is_kept(entry)
            elif original.is_file(follow_symlinks=False):
                if copy and not everything and _is_copied(original, copy):
                    continue
                if exactly or not copy or _is_whole(source / entry):
                    self._copy(path)
        if is_complete and target.is_dir():
            _copy_time(folder_time, target)

    def _copy(self, name: str) -> None:
        original, copy = self.store / name, self.folder / name
        try:
            modified, data = original.stat().st_mtime_ns, original.read_bytes()
        except FileNotFoundError:
            copy.unlink(missing_ok=True)
            return
        if not copy.exists() or copy.read_bytes() != data:
            # The store's own write was flushed, so a crash cannot take both.
            files.write_atomic(copy, data, durable=False)
        _copy_time(modified, copy)


def read_or_empty(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def _applied_purges(store: Path) -> set[bytes]:
    return set(re.findall(rb"[\w-]+", read_or_empty(store / _APPLIED_PURGES)))


def _entries(folder: Path) -> dict[str, os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return {entry.name: entry for entry in entries}
    except (FileNotFoundError, NotADirectoryError):
        return {}


def _is_kept(name: str) -> bool:
    return not name.endswith(("lock", files.TEMPORARY))


def _is_copied(original: os.DirEntry[str], copy: os.DirEntry[str]) -> bool:
    one, other = original.stat(), copy.stat()
    return (one.st_size, one.st_mtime_ns) == (other.st_size, other.st_mtime_ns)


def _copy_time(modified: int, copy: Path) -> None:
    """Mark a copy as current. If another write could still get the same time, it is compared again."""
    is_settled = time.time_ns() - modified > COARSEST_CLOCK_TICK
    mark = modified if is_settled else modified - 2 * COARSEST_CLOCK_TICK
    os.utime(copy, ns=(mark, mark))


def _is_whole(path: Path) -> bool:
    try:
        if path.name.endswith(codec.EVENTS_SUFFIX):
            codec.unpack(path.read_bytes())
        else:
            read_record(path)
    except codec.UnreadableError:
        return False
    return True
