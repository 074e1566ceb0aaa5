"""What a search asks for, what it looks through, and what it finds."""

from datetime import datetime
from hashlib import blake2b
from typing import get_args

from msgspec import Struct

from earmark.model.items import Kind, Span
from earmark.model.threads import automatic_id

SAID = ("prompt", "reply", "plan", "tool")
"""The kinds of passage that are dialogue rather than items."""
KINDS: tuple[str, ...] = (*get_args(Kind), *SAID)
HITS_SHOWN = 20
UNSAVED_HIT_ID = r"[0-9a-f]{6}\.[0-9a-f]{6}"


class Filters(Struct, frozen=True, kw_only=True):
    thread: str | None = None
    kinds: tuple[str, ...] = ()
    since: datetime | None = None
    until: datetime | None = None


class Passage(Struct, frozen=True, array_like=True, gc=False):
    """An item, or one thing that was said or done."""

    id: str
    """What `show` takes."""
    thread: str
    event: str
    """The session and event, so that an item and the words that it came from count as one hit."""
    kind: str
    source: str
    author: str
    at: float
    outdated: bool
    text: str


class ThreadLabel(Struct, frozen=True, array_like=True):
    """What a hit says of its thread, or of its session if that is on none."""

    name: str
    title: str
    argument: str
    """What `resume` takes."""
    worktree: bytes
    """Where a session ran. Empty for a thread with a name, which every worktree knows."""


class HitReport(Struct, frozen=True, kw_only=True):
    id: str
    """What `show` takes."""
    thread: str | None
    """None for a session that was never paused."""
    kind: str
    """An item's kind, or else `prompt`, `reply`, `plan` or `tool`."""
    source: str
    author: str
    at: datetime
    outdated: bool
    """The item was closed, replaced or superseded later."""
    excerpt: str
    matches: list[Span]
    """Where the words are in the excerpt, in characters."""
    title: str
    """Of the thread or session; empty if it has none."""
    project: str
    """The project's folder."""
    resume: str
    """The shell command that resumes the thread or session."""


def unsaved_hit_id(session_key: str, event_id: str) -> str:
    """Return the id of an event that is in no snapshot yet. It stays valid once the event is saved."""
    event = blake2b(event_id.encode(errors="replace"), digest_size=3).hexdigest()
    return f"{automatic_id(session_key)[:6]}.{event}"


def is_hit_in(hit_id: str, session_key: str) -> bool:
    """Return whether an id from `unsaved_hit_id` is of that session."""
    return automatic_id(session_key).startswith(hit_id.partition(".")[0])
