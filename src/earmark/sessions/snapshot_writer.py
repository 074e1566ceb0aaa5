"""Writing snapshots, each within the size limit."""

from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from earmark.model.items import Item
from earmark.model.limits import SNAPSHOT_BYTES
from earmark.model.records import GitState, Snapshot, Trigger
from earmark.model.sessions import Session
from earmark.project import Project
from earmark.store import purged_texts
from earmark.store.labels import Labeller

if TYPE_CHECKING:
    from earmark.sessions.new_events import Part

_ROOM = SNAPSHOT_BYTES - SNAPSHOT_BYTES // 8  # the rest is for the excerpt, the session and git state
_LABEL_BYTES = 32


class SnapshotWriter:
    """Gathers what is new on a thread, and writes a snapshot whenever it has one's worth."""

    def __init__(self, project: Project, thread_id: str, trigger: Trigger, *, origin: str = "") -> None:
        self.project = project
        self.thread_id = thread_id
        self.trigger = trigger
        self.origin = origin
        self.worktree = project.location.worktree
        self.session: Session | None = None
        self.git: GitState | None = None
        self.title = ""
        self.covers: dict[str, str] | None = None
        """None without full notes. Otherwise what they cover besides the session itself, if anything."""
        self.written: list[Snapshot] = []
        self._part: Part | None = None
        self._purged = purged_texts.load(project.store)
        self._start()

    def add(self, items: Iterable[Item] = (), removed: Iterable[str] = ()) -> None:
        for item_id in removed:
            self.items.pop(item_id, None)
            self._removed.add(item_id)
        for item in items:
            size = len(msgspec.json.encode(item)) + _LABEL_BYTES
            if self._size + size > _ROOM:
                self.write()
            self._size += size
            self._removed.discard(item.id)
            self.items[item.id] = item

    def add_parts(self, parts: Iterable["Part"]) -> None:
        """Give each part a snapshot. The last one's is left open, so that notes can join it."""
        for part in parts:
            if self._part:
                self.write()
            self._part, self.session = part, part.session

    def write(self) -> Snapshot | None:
        """Add what has been gathered to the store, as one snapshot. Return the last that was added."""
        if self.items or self._removed or self._part or self.title or self.covers is not None:
            snapshot = purged_texts.hide(self._snapshot(), self._purged)
            self.project.add(snapshot, self._part.packed_events if self._part else b"")
            self.written.append(snapshot)
            self.title, self.covers = "", None
            self._start()
        return self.written[-1] if self.written else None

    def stamp(self) -> datetime:
        """Return a time after the thread's records, and after the session's on other threads."""
        threads = self.project.threads
        own = threads.infos_of_session(self.session.key)[-1:] if self.session else []
        return self.project.after(threads.by_id(self.thread_id).latest, *(info.at for info in own))

    def new_labels(self) -> dict[str, str]:
        if not self.items:
            return {}
        return Labeller(self.project.threads.by_id(self.thread_id).snapshot_infos).label(self.items.values())

    def _snapshot(self) -> Snapshot:
        snapshot = self.project.make(
            Snapshot,
            self.thread_id,
            at=self.stamp(),
            trigger=self.trigger,
            worktree=self.worktree,
            session=self.session,
            git=self.git,
            items=tuple(self.items.values()),
            removed=tuple(sorted(self._removed)),
            labels=self.new_labels(),
            events=self._part.event_count if self._part else 0,
            excerpt=self._part.excerpt if self._part else None,
            title=self.title,
            origin=self.origin,
        )
        if self.covers is None:
            return snapshot
        own = {self.session.key: snapshot.id} if self.session else {}
        return replace(snapshot, covers=self.covers | own)

    def _start(self) -> None:
        self.items: dict[str, Item] = {}
        self._removed: set[str] = set()
        self._part = None
        self._size = 0
