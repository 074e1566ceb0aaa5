"""A thread's current state, and how threads are named."""

import re
import unicodedata
from datetime import datetime, timedelta
from functools import cached_property
from hashlib import blake2b

from msgspec import Struct

from earmark.model.errors import EarmarkError
from earmark.model.records import Phase, Snapshot, Status, Trigger
from earmark.model.sessions import Session
from earmark.model.text import one_line

NAME_LENGTH = 64
IDLE = timedelta(days=14)
"""Work that is older than this is only shown on request."""
_DURATION = r"(?i)(\d+(\.\d+)?(s|secs?|m|mins?|minutes?|h|hrs?|hours?|d|days?))+|indefinite"


class SnapshotInfo(Struct, frozen=True, array_like=True, gc=False):
    """A snapshot without its contents: enough to list and choose threads."""

    id: str
    thread: str
    author: str
    at: datetime
    worked: datetime
    """When the work in it was done, which for a session may be long before it was saved."""
    trigger: Trigger
    worktree: str
    branch: str
    session_key: str
    title: str
    labels: dict[str, str]
    session: Session | None
    """Kept only for a session's latest snapshot."""


class Thread(Struct, frozen=True, kw_only=True, dict=True):
    id: str
    ids: frozenset[str]
    """Its own id and those of the threads merged into it. A merge can change `id`, but never loses one."""
    name: str = ""
    """Empty for an automatic thread that nobody has paused or resumed."""
    by_hand: bool = False
    was_paused: bool = False
    """Whether the user paused it. A hook or a resume may name a thread without that."""
    names: frozenset[str] = frozenset()
    """Every name that it has had."""
    status: Status = "active"
    phase: Phase | None = None
    snapshot_infos: tuple[SnapshotInfo, ...] = ()
    """Oldest first."""
    archived: frozenset[str] = frozenset()
    joined: frozenset[str] = frozenset()
    """The keys of the sessions whose further work belongs here."""
    authors: frozenset[str] = frozenset()
    latest: datetime | None = None
    """The latest time in any of its records."""

    @property
    def is_named(self) -> bool:
        """False for a thread that has no record yet, and for one that only hooks have saved."""
        return bool(self.name)

    @property
    def sessions(self) -> list[Session]:
        """Its sessions, the one that worked last at the end."""
        found = {info.session_key: info for info in self.snapshot_infos if info.session}
        return [info.session for info in sorted(found.values(), key=_worked) if info.session]

    @property
    def is_synced(self) -> bool:
        """Whether it may leave the machine. A session does only once the user has paused or named it."""
        return self.was_paused or self.by_hand or bool(self.name and not (self.joined or self.sessions))

    @property
    def last_session(self) -> Session | None:
        return next(reversed(self.sessions), None)

    @cached_property
    def last(self) -> SnapshotInfo | None:
        """The snapshot with the latest work."""
        return max(self.snapshot_infos, key=_worked, default=None)

    @property
    def title(self) -> str:
        """The latest title that notes have given it."""
        return next((info.title for info in reversed(self.snapshot_infos) if info.title), "")

    @property
    def branch(self) -> str:
        newest_first = sorted(self.snapshot_infos, key=_worked, reverse=True)
        return next((info.branch for info in newest_first if info.branch), "")


def _worked(info: SnapshotInfo) -> tuple[datetime, str]:
    return info.worked, info.id


def info_of(snapshot: Snapshot) -> SnapshotInfo:
    session = snapshot.session
    times = [item.at for item in snapshot.items if item.noted]
    if session and session.updated:
        times.append(session.updated)
    branch = session.branch if session else ""
    return SnapshotInfo(
        id=snapshot.id,
        thread=snapshot.thread,
        author=snapshot.author,
        at=snapshot.at,
        worked=max(times, default=snapshot.at),
        trigger=snapshot.trigger,
        worktree=snapshot.worktree,
        branch=snapshot.git.branch if snapshot.git else branch,
        session_key=session.key if session else "",
        title=snapshot.title,
        labels=snapshot.labels,
        session=session,
    )


def automatic_id(session_key: str) -> str:
    return blake2b(session_key.encode(), digest_size=6).hexdigest()


def slug(text: str, *, words: int = 6, length: int = 40) -> str:
    """Return the first words of a text, in any script, as a name."""
    letters = "".join(
        c if unicodedata.category(c)[0] in "LNM" else " " for c in re.sub("['’]", "", text[:400])
    )
    kept = letters.lower().split()[:words]
    while len(kept) > 1 and len("-".join(kept)) > length:
        kept.pop()
    return "-".join(kept)[:length]


def check_name(name: str) -> None:
    """Refuse a name that could be taken for a path, a flag, a duration or a shell command."""
    if re.fullmatch(_DURATION, name[: NAME_LENGTH + 1]):
        raise EarmarkError(f"{name!r} is a duration, not a name", way_out=f"Use `earmark pause --for {name}`")
    plain = all(c in "-_.+@" or unicodedata.category(c)[0] in "LNM" for c in name[: NAME_LENGTH + 1])
    if not plain or not 0 < len(name) <= NAME_LENGTH or name[0] in "-.":
        raise EarmarkError(
            f"{one_line(name, 80)!r} cannot be a thread's name",
            way_out=f"Use up to {NAME_LENGTH} letters, digits and dashes, as in {slug(name) or 'my-work'!r}",
        )
