"""A snapshot in the making."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime

import msgspec

from earmark.model.events import Event
from earmark.model.items import Item
from earmark.model.limits import SNAPSHOT_BYTES
from earmark.model.records import GitState, Snapshot, Trigger
from earmark.model.sessions import Session
from earmark.project import Project
from earmark.store.codec import Packer, event_lines
from earmark.store.labels import Labeller

_ROOM = SNAPSHOT_BYTES - SNAPSHOT_BYTES // 16  # the rest is for the session and git state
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
        self.capture = 0
        self.counts: Counter[str] = Counter()
        """The items written so far, by kind."""
        self.last: Snapshot | None = None
        self.discard()

    def discard(self) -> None:
        """Forget what has not been written yet."""
        self.items: dict[str, Item] = {}
        self.removed: set[str] = set()
        self._packer = Packer()
        self._events = self._size = 0

    def add(self, items: Iterable[Item] = (), removed: Iterable[str] = ()) -> None:
        for item_id in removed:
            self.items.pop(item_id, None)
            self.removed.add(item_id)
        for item in items:
            self._make_room(len(msgspec.json.encode(item)) + _LABEL_BYTES)
            self.removed.discard(item.id)
            self.items[item.id] = item

    def add_events(self, events: list[Event]) -> None:
        if events and not self.project.is_dry_run:
            lines = event_lines(events)
            self._make_room(len(lines))
            self._packer.add(lines)
        self._events += len(events)

    def preview(self) -> Snapshot:
        """What would be written now."""
        return self.project.make(
            Snapshot,
            self.thread_id,
            at=self.stamp(),
            trigger=self.trigger,
            worktree=self.worktree,
            session=self.session,
            git=self.git,
            items=tuple(self.items.values()),
            removed=tuple(sorted(self.removed)),
            labels=self.new_labels(),
            events=self._events,
            capture=self.capture,
            origin=self.origin,
        )

    @property
    def is_empty(self) -> bool:
        return not (self.items or self.removed or self._events)

    def write(self) -> Snapshot | None:
        """The last snapshot written, if there was anything to write at all."""
        if not self.is_empty:
            self.last = self.preview()
            self.project.add(self.last, self._packer.finish())
            self.counts.update(item.kind for item in self.items.values())
            self.discard()
        return self.last

    def _make_room(self, size: int) -> None:
        if self._size + size > _ROOM:
            self.write()
        self._size += size

    def stamp(self) -> datetime:
        # Later than the session's snapshots on other threads too: the last version of an item wins.
        threads = self.project.threads
        own = threads.heads_of_session(self.session.key)[-1:] if self.session else []
        return self.project.after(threads.by_id(self.thread_id).latest, *(head.at for head in own))

    def new_labels(self) -> dict[str, str]:
        return Labeller(self.project.threads.by_id(self.thread_id).heads).label(self.items.values())
