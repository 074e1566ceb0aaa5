"""The folder that holds a project's records, local state and caches."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from earmark.model.errors import EarmarkError, Warn
from earmark.model.events import Event
from earmark.model.records import PROJECT, Record, Snapshot
from earmark.model.threads import SnapshotInfo
from earmark.store import codec
from earmark.store.catalog import Catalog, Entry, Problem, ThreadCache, entry_of, read_record, refresh
from earmark.store.location import FOLDER
from earmark.system import files

T = TypeVar("T")
_COARSEST_TICK = 2 * 10**9  # nanoseconds, of any file system's clock


class Store:
    """Nothing is created until something is written, and writers hold `locked()`."""

    def __init__(self, path: Path, warn: Warn) -> None:
        self.path = path
        self.warn = warn
        self._catalog: Catalog | None = None
        self._shelves: dict[str, ThreadCache] = {}
        self._stale_shelves: set[str] = set()
        self._folder_times: dict[str, int] = {}
        self._holding = False
        # Nobody else can change what was written under the lock, so it need not be read back.
        self._written: dict[str, Entry] = {}
        self._last_snapshot: Snapshot | None = None

    @property
    def records(self) -> Path:
        return self.path / "records"

    @property
    def local(self) -> Path:
        """This machine's state, which is not synced."""
        return self.path / "local"

    @property
    def cache(self) -> Path:
        """Can be deleted at any time."""
        return self.path / "cache"

    def path_of(self, record: Record | SnapshotInfo, suffix: str = codec.RECORD_SUFFIX) -> Path:
        return self.records / record.thread / f"{record.id}{suffix}"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only writer, and see what the others wrote. May be nested."""
        if self._holding:
            yield
            return
        with files.locked(self.local / "lock"):
            if self.path.name == FOLDER and not (self.path / ".gitignore").exists():
                files.write_atomic(self.path / ".gitignore", b"*\n")
            self._holding = True
            if not self._is_current():
                self._catalog = None
            try:
                yield
                self._save_shelves()
            finally:
                self._holding = False
                self._written, self._last_snapshot = {}, None

    def catalog(self) -> Catalog:
        if self._catalog is None:
            self._catalog = Catalog()
            for thread in self.thread_folders():
                shelf = self._shelf(thread, self._catalog.problems)
                self._catalog.marks += shelf.marks
                self._catalog.heads += shelf.heads
            for problem in self._catalog.problems:
                advice = "Upgrade earmark to read it" if problem.newer else "It is kept; see `earmark doctor`"
                self.warn(f"Skipping {problem.path}, which {problem.fault}. {advice}")
        return self._catalog

    def thread_folders(self) -> list[str]:
        try:
            with os.scandir(self.records) as entries:
                return sorted(
                    e.name for e in entries if e.is_dir(follow_symlinks=False) and codec.is_id(e.name)
                )
        except FileNotFoundError:
            return []

    def verify(self) -> list[Problem]:
        """Read every record and its events afresh, trusting no cache."""
        problems: list[Problem] = []
        for thread in self.thread_folders():
            for head in refresh(ThreadCache(), self.records / thread, problems, {}).heads:
                if (path := self.path_of(head, codec.EVENTS_SUFFIX)).is_file():
                    try:
                        codec.events_in(codec.unpack(path.read_bytes()))
                    except codec.UnreadableError as error:
                        problems.append(Problem(path, str(error)))
        return problems

    def reload(self, *, trust_cache: bool = True) -> None:
        """Look at the disk again: files were added or rewritten other than by `add`."""
        self._catalog = None
        self._written, self._last_snapshot = {}, None
        self._shelves.clear()
        self._folder_times.clear()
        if not trust_cache:
            self._shelves = {thread: ThreadCache() for thread in self.thread_folders()}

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
        self._stale_shelves.add(record.thread)

    def snapshots(self, heads: Iterable[SnapshotInfo]) -> Iterator[Snapshot]:
        for head in heads:
            if self._last_snapshot and self._last_snapshot.id == head.id:
                yield self._last_snapshot
                continue
            try:
                if isinstance(record := read_record(self.path_of(head)), Snapshot):
                    yield record
            except codec.UnreadableError as error:
                self.warn(f"Skipping {self.path_of(head)}, which {error}. It is kept; see `earmark doctor`")
                # So that the next catalog knows, and a sync can mend it.
                self._shelves[head.thread] = ThreadCache()
                self._folder_times.pop(head.thread, None)
                with suppress(OSError):
                    (self.cache / "threads" / f"{head.thread}.json").unlink()

    def events(self, head: SnapshotInfo) -> list[Event]:
        """Empty for a note, and for a snapshot that was synced without its events."""
        path = self.path_of(head, codec.EVENTS_SUFFIX)
        try:
            return codec.events_in(codec.unpack(path.read_bytes())) if path.is_file() else []
        except codec.UnreadableError as error:
            self.warn(f"Skipping {path}, which {error}")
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
        """`read_local` for state that work can go on without."""
        try:
            return self.read_local(name, shape)
        except EarmarkError as error:
            self.warn(f"{error.cause}; going on without it")
            return None

    def write_local(self, name: str, value: object) -> None:
        files.write_atomic(self.local / f"{name}.json", msgspec.json.encode(value))

    def read_cache(self, name: str, shape: type[T]) -> T | None:
        try:
            return msgspec.json.decode((self.cache / f"{name}.json").read_bytes(), type=shape)
        except (OSError, ValueError):
            return None

    def write_cache(self, name: str, value: object) -> None:
        with suppress(OSError):
            files.write_atomic(self.cache / f"{name}.json", msgspec.json.encode(value), durable=False)

    def _is_current(self) -> bool:
        """Whether no other process has written since the catalog was made."""
        if self._catalog is None or self.thread_folders() != sorted(self._shelves):
            return False
        return all(shelf is self._shelf(thread, []) for thread, shelf in list(self._shelves.items()))

    def _shelf(self, thread: str, problems: list[Problem]) -> ThreadCache:
        # Every write renames a file into the folder, so a second look at a quiet one needs only its time.
        changed, found = (self.records / thread).stat().st_mtime_ns, len(problems)
        if self._folder_times.get(thread) == changed:
            return self._shelves[thread]
        is_quiet = time.time_ns() - changed > _COARSEST_TICK
        known = (
            self._shelves.get(thread) or self.read_cache(f"threads/{thread}", ThreadCache) or ThreadCache()
        )
        shelf = self._shelves[thread] = refresh(known, self.records / thread, problems, self._written)
        if (shelf.files, shelf.stamps) != (known.files, known.stamps):
            self._stale_shelves.add(thread)
        if is_quiet and len(problems) == found:
            self._folder_times[thread] = changed
        return shelf

    def _save_shelves(self) -> None:
        while self._stale_shelves:
            thread = next(iter(self._stale_shelves))
            self.write_cache(f"threads/{thread}", self._shelf(thread, []))
            self._stale_shelves.discard(thread)


class MemoryStore(Store):
    """A store whose writes stay in memory: for dry runs, for looking, and for a read-only disk."""

    def __init__(self, path: Path, warn: Warn) -> None:
        super().__init__(path, warn)
        self.added: dict[str, Record] = {}

    @classmethod
    def of(cls, store: Store) -> "MemoryStore":
        rehearsal = cls(store.path, store.warn)
        rehearsal._shelves = dict(store._shelves)
        for record in store.added.values() if isinstance(store, MemoryStore) else ():
            rehearsal.add(record)
        return rehearsal

    @classmethod
    def empty(cls, store: Store) -> "MemoryStore":
        """One with no thread, in which text that was purged from `store` stays purged."""
        rehearsal = cls(store.path, store.warn)
        purges = rehearsal._shelf(PROJECT, []).marks if (store.records / PROJECT).is_dir() else []
        rehearsal._catalog = Catalog(marks=list(purges))
        return rehearsal

    @contextmanager
    def locked(self) -> Iterator[None]:
        yield

    def add(self, record: Record, packed_events: bytes = b"") -> None:
        self.catalog().add(entry_of(record))
        self.added[record.id] = record

    def snapshots(self, heads: Iterable[SnapshotInfo]) -> Iterator[Snapshot]:
        for head in heads:
            record = self.added.get(head.id)
            yield from [record] if isinstance(record, Snapshot) else super().snapshots([head])

    def write_local(self, name: str, value: object) -> None:
        pass

    def write_cache(self, name: str, value: object) -> None:
        pass
