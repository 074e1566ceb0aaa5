"""What a search asks for, what it looks through, and what it finds."""

from datetime import datetime
from typing import get_args

from msgspec import Struct

from earmark.model.items import Kind, Span

SAID = ("prompt", "reply", "plan", "tool")
"""The kinds of passage that are dialogue rather than items."""
KINDS: tuple[str, ...] = (*get_args(Kind), *SAID)
HITS_SHOWN = 20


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


class HitReport(Struct, frozen=True, kw_only=True):
    id: str
    """What `show` takes."""
    thread: str | None
    """None for a session that was saved by a hook and never paused."""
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
