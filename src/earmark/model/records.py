"""What the store keeps. docs/format.md describes it; a change here is a change of format."""

import os
from datetime import UTC, datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from earmark.model.items import Item, Kind, Span
from earmark.model.messages import Excerpt
from earmark.model.sessions import Session

FORMAT = 2

Status = Literal["active", "parked", "done"]
Phase = Literal["exploring", "building", "decided"]
Trigger = Literal["pause", "note", "checkpoint", "catch-up", "import", "wrapup", "wake"]
ObjectId = Annotated[str, Meta(pattern=r"\A([0-9a-f]{40}|[0-9a-f]{64})?\Z")]
WorkRef = Annotated[str, Meta(pattern=r"\A(changes|commits)/[0-9a-f]{40,64}\Z")]


class Commit(Struct, frozen=True):
    hash: str
    subject: str


class GitState(Struct, frozen=True, kw_only=True, omit_defaults=True):
    branch: str = ""
    """Empty when HEAD is detached."""
    head: str = ""
    """Empty before the first commit."""
    staged: tuple[str, ...] = ()
    modified: tuple[str, ...] = ()
    untracked: tuple[str, ...] = ()
    commits: tuple[Commit, ...] = ()
    """The latest, newest first."""
    stamps: tuple[str, ...] = ()
    """A digest of each uncommitted file with its path, to tell later whether it has changed."""
    partial: bool = False
    """There may have been more uncommitted files than are listed."""


class _Record(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="type", tag=str.lower):
    format: int
    id: str
    thread: str
    author: str
    at: datetime


class Snapshot(_Record, frozen=True, kw_only=True):
    """What is new on a thread since its last snapshot."""

    trigger: Trigger
    worktree: str = ""
    """Empty for the main worktree, so that it survives a move of the folder."""
    session: Session | None = None
    git: GitState | None = None
    items: tuple[Item, ...] = ()
    removed: tuple[str, ...] = ()
    """Ids of items that an import, or a rewind in format 1, took away."""
    labels: dict[str, str] = {}
    """`DEC-nnn` by item id, for the decisions that first appear here."""
    events: int = 0
    """How many events lie in the file beside it."""
    excerpt: Excerpt | None = None
    title: str = ""
    covers: dict[str, str] = {}
    """With full notes: by session, the last snapshot that their writer saw."""
    origin: str = ""
    """The file that it was imported from."""


class Name(_Record, frozen=True, kw_only=True):
    name: str
    by_hand: bool = False


class State(_Record, frozen=True, kw_only=True):
    """With neither field, it only says that the user paused the thread."""

    status: Status | None = None
    phase: Phase | None = None


class Merge(_Record, frozen=True, kw_only=True):
    """`thread` becomes part of `into`."""

    into: str


class Join(_Record, frozen=True, kw_only=True):
    """What a session does from now on belongs to `thread`."""

    session: str


class Refile(_Record, frozen=True, kw_only=True):
    """A session, with these snapshots of it, belongs to `thread`."""

    session: str
    snapshots: tuple[str, ...]


class Retraction(_Record, frozen=True, kw_only=True):
    """Hides an item. For a fact or for words of the conversation, it also says where they came from."""

    item: str
    kind: Kind
    session: str = ""
    event: str = ""
    span: Span = (0, 0)


class Archive(_Record, frozen=True, kw_only=True):
    snapshots: tuple[str, ...]


class SavedWork(_Record, frozen=True, kw_only=True):
    """A worktree's work in progress. The files themselves are in the store's `work.git`."""

    snapshot: str
    """The thread's last snapshot at the time."""
    machine: str
    branch: str = ""
    head: ObjectId = ""
    changes: ObjectId = ""
    """A digest of the uncommitted changes; empty if there were none."""
    files: int = 0
    commits: int = 0
    """How many unpushed commits were saved."""
    left_out: tuple[str, ...] = ()
    ignored: str = ""
    """The names of some of the files that git ignores."""

    @property
    def changes_ref(self) -> str:
        return f"changes/{self.changes}"

    @property
    def commits_ref(self) -> str:
        return f"commits/{self.head}"

    @property
    def refs(self) -> tuple[str, ...]:
        """Its refs in `work.git`. There are none if all was committed and pushed."""
        parts = {self.changes_ref: self.changes, self.commits_ref: self.commits and self.head}
        return tuple(ref for ref, is_saved in parts.items() if is_saved)


class PurgedSpan(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A span of one string, in a record or else in an event of a session."""

    record: str = ""
    session: str = ""
    event: str = ""
    path: tuple[str | int, ...]
    span: Span


class Purge(_Record, frozen=True, kw_only=True):
    locations: tuple[PurgedSpan, ...]
    work: tuple[WorkRef, ...] = ()
    """The saved work that held the text."""


class DeletedTurns(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a session said and did in a span of time."""

    session: str
    after: Annotated[datetime, Meta(tz=True)] | None = None
    """None means from its start."""
    until: Annotated[datetime, Meta(tz=True)]
    size: int = 0
    """The transcript's size by then, for turns that have no time of their own."""


class Deletion(_Record, frozen=True, kw_only=True):
    """Erases records, and keeps their turns from being read again. It holds none of their text."""

    threads: tuple[str, ...]
    records: tuple[str, ...] = ()
    turns: tuple[DeletedTurns, ...] = ()
    work: tuple[WorkRef, ...] = ()
    """The saved work of those records. It stays if another record has it too."""
    exports: tuple[str, ...] = ()
    """Digests of the threads' exported files, which are not imported again unasked."""


PROJECT = "project"
"""The `thread` of a record that concerns every thread."""

ThreadRecord = Name | State | Merge | Join | Refile | Retraction | Archive | SavedWork | Purge | Deletion
Record = Snapshot | ThreadRecord


def record_id(at: datetime) -> str:
    """Return an id that sorts by time. Its random end keeps two machines from making the same one."""
    return f"{at.astimezone(UTC):%Y%m%d-%H%M%S-%f}-{os.urandom(5).hex()}"
