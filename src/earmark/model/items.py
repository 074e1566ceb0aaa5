"""Notes, and the form in which facts and messages are shown. Part of the stored format."""

import os
from datetime import datetime
from hashlib import blake2b
from typing import Literal

from msgspec import Struct

Kind = Literal[
    "goal",
    "rule",
    "remark",  # something that the user said
    "decision",
    "discovery",
    "dead_end",
    "task",
    "question",
    "blocker",
    "next",
    "stopped",
    "file",
    "command",
    "document",
    "report",  # something that the agent said
    "summary",
    "environment",
    "extra",  # imported text that has no other place
]
Source = Literal["user", "agent", "tool", "import"]
Span = tuple[int, int]

CLOSED = "closed"
"""The status of a question, blocker, task or next step that later full notes left out."""
SUPERSEDED = "superseded"


class Item(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    id: str
    kind: Kind
    text: str
    source: Source
    at: datetime
    session: str = ""
    """The key of the session that it comes from."""
    event: str = ""
    """The event that it comes from. Items noted or imported together share a made-up one."""
    span: Span = (0, 0)
    """Where it is in the event's text."""
    noted: bool = False
    """Written down on purpose by a person, an agent or an import, rather than derived from events."""
    status: str = ""
    """Empty for most items. A task's is `not-started`, `in-progress`, `blocked` or `done`."""
    weight: float = 0.0
    """How much an imported file says that it matters."""
    why: str = ""
    rejected: tuple[str, ...] = ()
    supersedes: str = ""
    """The id of the item that this one replaces."""
    tags: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    details: dict[str, str] = {}
    """Further facts by name, such as a decision's `confidence` or the file that an import came `from`."""
    label: str = ""
    """A decision's `DEC-nnn`. Filled in by the fold; snapshots keep labels apart from items."""
    author: str = ""
    """Who saved it. Filled in by the fold."""


def derived_id(session: str, event: str, kind: Kind, span: Span = (0, 0)) -> str:
    """Return the id of a fact or a message. It leaves the text out, so it gives nothing away."""
    return blake2b(f"{session}\0{event}\0{kind}\0{span[0]}\0{span[1]}".encode(), digest_size=6).hexdigest()


def random_id() -> str:
    return os.urandom(6).hex()
