"""One project: its folder, its store, the clock, and the session that is calling."""

import copy
import os
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

from earmark import agents
from earmark.config import settings_or_defaults
from earmark.git.run import ask_git
from earmark.model.errors import Warn
from earmark.model.items import Source
from earmark.model.records import FORMAT, Record, Retraction, record_id
from earmark.model.sessions import Transcript
from earmark.model.threads import Thread
from earmark.store import known_projects
from earmark.store.backups import Backups
from earmark.store.location import Location, adopt, locate, real
from earmark.store.recover import recover
from earmark.store.store import MemoryStore, Store
from earmark.store.threads import Threads

R = TypeVar("R", bound=Record)
TICK = timedelta(microseconds=1)


def _now() -> datetime:
    return datetime.now(UTC)


class Project:
    """Made afresh for each command, tool call or hook.

    `caller` is the session that is asking, if one is. Only an `explicit` request, which a hook's is
    not, creates `.earmark/`. Without `repair`, a store that exists is not checked against its backup.
    """

    def __init__(
        self,
        folder: Path,
        *,
        warn: Warn = lambda _: None,
        now: Callable[[], datetime] = _now,
        caller: Transcript | None = None,
        explicit: bool = True,
        repair: bool = True,
    ) -> None:
        self.warn = _once_each(warn)
        self.now = now
        self.caller = caller
        self.note_source: Source = "agent" if caller else "user"
        """Who is taken to have written a note."""
        self.on_progress: Callable[[int, int], None] = lambda done, total: None
        self.location: Location = locate(folder, self.warn)
        if caller and caller.cwd and not self.location.git_folder:
            # Outside git, a session that has moved into a subfolder still works where it started.
            started = Path(caller.cwd)
            if self.location.root.is_relative_to(real(started)):
                self.location = locate(started, self.warn)
        self._explicit, self._repair = explicit, repair
        self.store = self._open_store()
        self.git_statuses: dict[Path, str] = {}
        """What `git status` printed for the last snapshot, by worktree. Drafts share it."""
        self._ask_author = cache(partial(_author_in, self.location.root))  # Drafts share the answer.
        self._records_at_start = 0
        self._cached_threads: tuple[object, int, Threads] | None = None

    def _open_store(self) -> Store:
        """Return the project's store or, until a command creates that, the one where hooks save."""
        folder, hook_store = self.location.store, self.location.hook_store
        # Whoever names a folder for the store has chosen where the data may lie.
        backups = None if os.environ.get("EARMARK_DIR") else Backups(self.location)
        store = Store(folder, self.warn, backups)
        may_recover = self._repair if folder.is_dir() else self._explicit or self.location.git_folder
        if backups and may_recover:
            recover(store, backups)
        if hook_store and not folder.is_dir() and (hook_store.is_dir() or not self._explicit):
            return Store(hook_store, self.warn)
        return store

    def dry_run(self) -> "Project":
        """Return a copy whose writes stay in memory: for `--dry-run`, or as a draft to `commit`."""
        copied = copy.copy(self)
        copied.store = MemoryStore(self.store)
        copied._records_at_start = self._record_count()
        return copied

    def has_changed_since(self, draft: "Project") -> bool:
        """Return whether another process has written since the draft was made. Call it while `writing`."""
        return self._record_count() != draft._records_at_start

    def commit(self, draft: "Project") -> None:
        """Write the records that were added to a draft, in their order. Call it while `writing`."""
        assert isinstance(draft.store, MemoryStore)
        for record, packed_events in draft.store.new_records():
            self.add(record, packed_events)

    def _record_count(self) -> int:
        catalog = self.store.catalog()
        return len(catalog.thread_records) + len(catalog.snapshot_infos)

    @property
    def is_dry_run(self) -> bool:
        return isinstance(self.store, MemoryStore)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the store's lock. Threads that were looked up before it may be out of date."""
        hook_store = self.location.hook_store
        if self._explicit and not self.is_dry_run and hook_store and hook_store.is_dir():
            adopt(hook_store, self.location.store)
            self.store = self._open_store()
        with self.store.locked():
            yield
            if not self.is_dry_run:
                self._remember_root()
                known_projects.remember(known_projects.entry_of(self.location, self.store.path))

    @cached_property
    def former_roots(self) -> list[Path]:
        """Where this worktree was before it was moved. A folder that is there again is another project."""
        roots = (Path(os.fsdecode(root)) for root, name in self._roots() if name == self.location.worktree)
        return [root for root in roots if not root.exists()]

    def path_now(self, folder: str) -> Path:
        """Return where a folder that a session recorded is now."""
        path = real(Path(folder))
        for root in self.former_roots:
            if path.is_relative_to(root) and not path.exists():
                return self.location.root / path.relative_to(root)
        return path

    def _roots(self) -> list[tuple[bytes, str]]:
        return self.store.read_local_or_none("roots", list[tuple[bytes, str]]) or []

    def _remember_root(self) -> None:
        here = os.fsencode(self.location.root), self.location.worktree
        if not os.environ.get("EARMARK_DIR") and here not in (roots := self._roots()):
            self.store.write_local("roots", [*roots, here])

    @property
    def threads(self) -> Threads:
        catalog, size = self.store.catalog(), self._record_count()
        if (
            not self._cached_threads
            or self._cached_threads[0] is not catalog
            or self._cached_threads[1] != size
        ):
            self._cached_threads = catalog, size, Threads(catalog.thread_records, catalog.snapshot_infos)
        return self._cached_threads[2]

    @property
    def retractions(self) -> list[Retraction]:
        return self.store.catalog().records_of(Retraction)

    def after(self, *times: datetime | None) -> datetime:
        """Return the current time, or just after the latest of these times if the clock is behind."""
        return max([self.now(), *(time + TICK for time in times if time)])

    def record(self, kind: type[R], thread_id: str, /, **fields: Any) -> R:
        """Make and write one record. Call it while `writing`."""
        record = self.make(kind, thread_id, **fields)
        self.add(record)
        return record

    def make(self, kind: type[R], thread_id: str, /, *, at: datetime | None = None, **fields: Any) -> R:
        """Return a new record, dated after all of its thread's records, without writing it."""
        at = at or self.after(self.threads.by_id(thread_id).latest)
        return kind(format=FORMAT, id=record_id(at), thread=thread_id, author=self.author, at=at, **fields)

    def add(self, record: Record, packed_events: bytes = b"") -> None:
        if record.author not in (written_here := self._authors_here()):
            self.store.write_local("authors", [*written_here, record.author])
        self.store.add(record, packed_events)

    @property
    def author(self) -> str:
        return self._ask_author()

    @cached_property
    def own_authors(self) -> frozenset[str]:
        """The user's addresses. Earlier ones count too, so that a new address hides no thread."""
        listed = map(str.lower, settings_or_defaults(self.warn).emails)
        return frozenset([self.author, *listed, *self._authors_here()])

    def is_own(self, thread: Thread) -> bool:
        # The first test needs no call to git, which counts when many projects are listed.
        return bool(thread.authors & self._known_authors or thread.authors & self.own_authors)

    @cached_property
    def _known_authors(self) -> frozenset[str]:
        return frozenset(self._authors_here())

    @property
    def active(self) -> Thread | None:
        """The thread last paused or resumed by hand in this worktree."""
        thread_id = self._active_ids().get(self.location.worktree)
        return self.threads.by_id(thread_id) if thread_id else None

    @property
    def current_thread(self) -> Thread | None:
        """The calling session's thread, else the active one."""
        return self.threads.of_session(self.caller.key) if self.caller else self.active

    def activate(self, thread: Thread) -> None:
        if (active := self._active_ids()).get(self.location.worktree) != thread.id:
            self.store.write_local("active", active | {self.location.worktree: thread.id})

    def deactivate(self, thread_ids: Container[str]) -> None:
        """Let none of these threads be the active one, in any worktree."""
        active = self._active_ids()
        if (kept := {worktree: one for worktree, one in active.items() if one not in thread_ids}) != active:
            self.store.write_local("active", kept)

    def _active_ids(self) -> dict[str, str]:
        return self.store.read_local_or_none("active", dict[str, str]) or {}

    def _authors_here(self) -> list[str]:
        return self.store.read_local_or_none("authors", list[str]) or []


def calling_session(warn: Warn) -> Transcript | None:
    """Return the session whose shell runs this process. Of nested agents, the one that wrote last."""
    found = []
    for agent in agents.possible_callers(os.environ):
        finder = agents.finder(agent)
        if session_id := finder.calling_session(os.environ):
            if transcript := finder.session_by_id(session_id):
                found.append(transcript)
            else:
                warn(f"The transcript of the calling {agents.agent_title(agent)} session was not found")
    return max(found, key=lambda transcript: transcript.modified, default=None)


def _author_in(root: Path) -> str:
    email = ask_git(root, "config", "user.email")
    return (email or os.environ.get("USER") or os.environ.get("USERNAME") or "user").lower()


def _once_each(warn: Warn) -> Warn:
    said = set()

    def warn_once(message: str) -> None:
        if message not in said:
            said.add(message)
            warn(message)

    return warn_once
