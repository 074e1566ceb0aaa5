"""The folder that holds a project's records, local state and caches."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from earmark.model.errors import EarmarkError, Warn
from earmark.model.events import Event
from earmark.model.records import Record, Snapshot
from earmark.model.threads import SnapshotInfo
from earmark.store import codec
from earmark.store.backups import Backups
from earmark.store.catalog import (
    EMPTY_CACHE,
    Catalog,
    Entry,
    Listing,
    Problem,
    ThreadCache,
    entry_of,
    read_record,
    refresh,
)
from earmark.store.location import FOLDER
from earmark.system import files

T = TypeVar("T")


class Store:
    """Reads and appends records. Nothing is created before the first write. Write inside `locked()`."""

    def __init__(self, path: Path, warn: Warn, backups: Backups | None = None) -> None:
        self.path = path
        self.records = path / "records"
        self.warn = warn
        self.backups = backups
        self._catalog: Catalog | None = None
        self._listings: dict[str, Listing] = {}
        self._caches: dict[str, ThreadCache] = {}
        self._unsaved_caches: set[str] = set()
        self._has_lock = False
        # Nobody else can change what was written under the lock, so it need not be read back.
        self._written: dict[str, Entry] = {}
        self._last_snapshot: Snapshot | None = None

    @property
    def local(self) -> Path:
        """This machine's state, which is not synced."""
        return self.path / "local"

    @property
    def cache(self) -> Path:
        """Files that can be made again, and so may be deleted at any time."""
        return self.path / "cache"

    def path_of(self, record: Record | SnapshotInfo, suffix: str = codec.RECORD_SUFFIX) -> Path:
        return self.records / f"{record.thread}/{record.id}{suffix}"

    @contextmanager
    def locked(self, *, wait: bool = True) -> Iterator[None]:
        """Take the write lock, and pick up what other processes wrote. May be nested."""
        if self._has_lock:
            yield
            return
        with files.locked(self.local / "lock", wait=wait):
            if self.path.name == FOLDER and not (self.path / ".gitignore").exists():
                files.write_atomic(self.path / ".gitignore", b"*\n")
            self._has_lock = True
            if not self._is_current():
                self._catalog = None
            try:
                yield
                self._save_caches()
            finally:
                self._has_lock = False
                self._written, self._last_snapshot = {}, None
                self._update_backup()

    def _update_backup(self) -> None:
        """Update the second copy, if it can be written.

        A sandbox may allow writes to the project but not to the home folder. A later write catches up.
        """
        # A backup of its own would make a store that is not yet restored pass for whole.
        if not self.backups or self.backups.left_behind():
            return
        try:
            self.backups.update()
        except OSError as error:
            backup = self.backups.own()
            if backup and backup.folder.is_dir() and backup.lacks_a_purge:
                self.warn(
                    f"The second copy in {backup.folder} still holds what was erased ({error.strerror}). "
                    "Run any earmark command where that folder can be written"
                )

    def _repair(self, damaged: Path) -> bool:
        backup = self.backups and self.backups.own()
        if not backup or not backup.repair(damaged):
            return False
        self.warn(f"{damaged} was damaged, and has been restored from the second copy")
        return True

    def catalog(self) -> Catalog:
        """Return the list of all records, and warn of the files that cannot be read."""
        if self._catalog is None:
            self._catalog = self.catalog_of(self.thread_folders())
        return self._catalog

    def catalog_of(self, folders: Iterable[str]) -> Catalog:
        """Return the list of the records in these threads' folders."""
        catalog = Catalog()
        for thread in folders:
            cache, problems = self._thread_cache(thread)
            catalog.thread_records += cache.thread_records
            catalog.snapshot_infos += cache.snapshot_infos
            catalog.problems += problems
        self._warn_of(catalog.problems)
        return catalog

    def listing(self, thread: str) -> Listing:
        """Return what one thread's folder holds, without the cost of loading its list of snapshots."""
        if thread not in self._caches:
            listing = self._listings.get(thread) or self.read_cache(f"catalog/{thread}", Listing)
            if listing and listing.is_current(self._folder(thread)):
                self._listings[thread] = listing
                return listing
        cache, problems = self._thread_cache(thread)
        self._warn_of(problems)
        return cache

    def thread_folders(self) -> list[str]:
        try:
            with os.scandir(self.records) as entries:
                names = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
        except FileNotFoundError:
            return []
        return sorted(filter(codec.is_id, names))

    def verify(self) -> list[Problem]:
        """Read every record and its events, trusting no cache, and return the unreadable files."""
        problems: list[Problem] = []
        for thread in self.thread_folders():
            cache, unreadable = self._refresh(EMPTY_CACHE, thread, {})
            problems += unreadable
            if unreadable:
                self._drop_cache(thread)
            for info in cache.snapshot_infos:
                try:
                    self._read_events(info)
                except codec.UnreadableError as error:
                    problems.append(Problem(self.path_of(info, codec.EVENTS_SUFFIX), str(error)))
        return problems

    def reload(self, *, trust_cache: bool = True) -> None:
        """Forget what was read. Call it after files were added or rewritten other than by `add`."""
        self._catalog, self._listings = None, {}
        self._written, self._last_snapshot = {}, None
        self._caches = {} if trust_cache else dict.fromkeys(self.thread_folders(), EMPTY_CACHE)

    def add(self, record: Record, packed_events: bytes = b"") -> None:
        catalog = self.catalog()
        # The record comes last: until it is there, nothing refers to the events.
        if packed_events:
            files.write_atomic(self.path_of(record, codec.EVENTS_SUFFIX), packed_events)
        files.write_atomic(self.path_of(record), codec.encode_record(record))
        entry = self._written[record.id] = entry_of(record)
        catalog.add(entry)
        if isinstance(record, Snapshot):
            self._last_snapshot = record
        if cache := self._caches.get(record.thread):
            self._caches[record.thread] = replace(cache, folder_time=None)
        self._unsaved_caches.add(record.thread)

    def snapshots(self, infos: Iterable[SnapshotInfo]) -> Iterator[Snapshot]:
        for info in infos:
            if self._last_snapshot and self._last_snapshot.id == info.id:
                yield self._last_snapshot
                continue
            try:
                if isinstance(record := self._read_record(self.path_of(info)), Snapshot):
                    yield record
            except codec.UnreadableError as error:
                self.warn(f"Skipping {self.path_of(info)}, which {error}. It is kept; see `earmark doctor`")
                self._drop_cache(info.thread)

    def events(self, info: SnapshotInfo) -> list[Event]:
        """Return a snapshot's events. A note has none, nor has a snapshot that was synced without them."""
        try:
            return self._read_events(info)
        except codec.UnreadableError as error:
            self.warn(f"Skipping {self.path_of(info, codec.EVENTS_SUFFIX)}, which {error}")
            return []

    def read_local(self, name: str, shape: type[T]) -> T | None:
        path = self.local / f"{name}.json"
        try:
            return msgspec.json.decode(path.read_bytes(), type=shape)
        except FileNotFoundError:
            return None
        except ValueError as error:
            raise EarmarkError(f"{path} is damaged ({error})", way_out="Fix or delete it") from error

    def read_local_or_none(self, name: str, shape: type[T]) -> T | None:
        """Read local state that work can go on without. Warn and return None if it is damaged."""
        try:
            return self.read_local(name, shape)
        except EarmarkError as error:
            self.warn(f"{error.cause}; going on without it")
            return None

    def write_local(self, name: str, value: object) -> None:
        files.write_atomic(self.local / f"{name}.json", msgspec.json.encode(value))
        if self.backups and not self._has_lock:
            with suppress(OSError), self.locked(wait=False):
                pass  # Giving up the lock updates the backup.

    def read_cache(self, name: str, shape: type[T]) -> T | None:
        try:
            # Without pathlib, which would cost more than the read: this runs once for each thread.
            with open(f"{self.path}/cache/{name}.json", "rb", buffering=0) as file:
                return msgspec.json.decode(file.read(), type=shape)
        except (OSError, ValueError):
            return None

    def write_cache(self, name: str, value: object) -> None:
        with suppress(OSError):
            files.write_atomic(self.cache / f"{name}.json", msgspec.json.encode(value), durable=False)

    def _folder(self, thread: str) -> str:
        return f"{self.path}/records/{thread}"

    def _read_events(self, info: SnapshotInfo) -> list[Event]:
        path = self.path_of(info, codec.EVENTS_SUFFIX)
        try:
            return codec.events_in(codec.unpack(path.read_bytes())) if path.is_file() else []
        except codec.UnreadableError:
            if not self._repair(path):
                raise
            return codec.events_in(codec.unpack(path.read_bytes()))

    def _warn_of(self, problems: list[Problem]) -> None:
        for problem in problems:
            advice = "Upgrade earmark to read it" if problem.newer else "It is kept; see `earmark doctor`"
            self.warn(f"Skipping {problem.path}, which {problem.error}. {advice}")

    def _is_current(self) -> bool:
        """Return whether no other process has written since the catalog was made."""
        if self._catalog is None or self.thread_folders() != sorted(self._caches):
            return False
        # `listing` may have refreshed a cache since then.
        in_catalog = len(self._catalog.thread_records) + len(self._catalog.snapshot_infos)
        before = dict(self._caches)
        if in_catalog != sum(len(cache.inodes) for cache in before.values()):
            return False
        return all(self._thread_cache(thread)[0] is cache for thread, cache in before.items())

    def _thread_cache(self, thread: str) -> tuple[ThreadCache, list[Problem]]:
        """Return the cache of one thread's folder, brought up to date, and the unreadable files there."""
        folder = self._folder(thread)
        known = self._caches.get(thread) or self.read_cache(f"catalog/{thread}", ThreadCache) or EMPTY_CACHE
        if known.is_current(folder):
            self._caches[thread] = known
            return known, []
        cache, problems = self._refresh(known, thread, self._written)
        self._caches[thread] = cache
        if (cache.folder_time, cache.inodes, cache.stamps) != (known.folder_time, known.inodes, known.stamps):
            self._unsaved_caches.add(thread)
        return cache, problems

    def _refresh(
        self, known: ThreadCache, thread: str, written: dict[str, Entry]
    ) -> tuple[ThreadCache, list[Problem]]:
        cache, problems = refresh(known, self._folder(thread), written)
        repaired = [problem for problem in problems if not problem.newer and self._repair(problem.path)]
        return refresh(cache, self._folder(thread), written) if repaired else (cache, problems)

    def _read_record(self, path: Path) -> Record:
        try:
            return read_record(path)
        except codec.NewerFormatError:
            raise
        except codec.UnreadableError:
            if not self._repair(path):
                raise
            return read_record(path)

    def _drop_cache(self, thread: str) -> None:
        """Make the next catalog read the whole folder, so that it sees damage and a sync can repair it."""
        self._caches[thread] = EMPTY_CACHE
        with suppress(OSError):
            (self.cache / "catalog" / f"{thread}.json").unlink()

    def _save_caches(self) -> None:
        for thread in sorted(self._unsaved_caches):
            with suppress(FileNotFoundError):  # The thread has been deleted since.
                cache, _ = self._thread_cache(thread)
                self.write_cache(f"catalog/{thread}", cache)
        self._unsaved_caches.clear()


class MemoryStore(Store):
    """A store that adds to another in memory: for drafts, dry runs and read-only disks."""

    def __init__(self, base: Store) -> None:
        super().__init__(base.path, base.warn)
        self._base = base
        self._added: dict[str, tuple[Record, bytes]] = {}

    def new_records(self) -> list[tuple[Record, bytes]]:
        """Return what was added, in order, each with its packed events."""
        return list(self._added.values())

    def catalog(self) -> Catalog:
        if self._catalog is None:
            base = self._base.catalog()
            self._catalog = Catalog(list(base.thread_records), list(base.snapshot_infos), list(base.problems))
            for record, _ in self._added.values():
                self._catalog.add(entry_of(record))
        return self._catalog

    @contextmanager
    def locked(self, *, wait: bool = True) -> Iterator[None]:
        yield

    def add(self, record: Record, packed_events: bytes = b"") -> None:
        self.catalog().add(entry_of(record))
        self._added[record.id] = record, packed_events

    def snapshots(self, infos: Iterable[SnapshotInfo]) -> Iterator[Snapshot]:
        for info in infos:
            record, _ = self._added.get(info.id, (None, b""))
            yield from [record] if isinstance(record, Snapshot) else self._base.snapshots([info])

    def events(self, info: SnapshotInfo) -> list[Event]:
        if info.id not in self._added:
            return self._base.events(info)
        _, packed = self._added[info.id]
        return codec.events_in(codec.unpack(packed)) if packed else []

    def write_local(self, name: str, value: object) -> None:
        pass

    def write_cache(self, name: str, value: object) -> None:
        pass
