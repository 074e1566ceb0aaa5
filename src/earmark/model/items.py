"""Notes, and the form in which facts and messages are shown. Part of the stored format."""

import os
from datetime import datetime
from hashlib import blake2b
from typing import Final, Literal, NewType, Self

from msgspec import Struct
from msgspec.structs import replace

from earmark.model.events import StepStatus
from earmark.model.text import one_line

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

CustomWord = NewType("CustomWord", str)
"""A status or a detail's name that an imported file, or format 1, chose. It is kept and shown as it is."""

TaskStatus = Literal["not-started", "in-progress", "blocked", "done"]
FileStatus = Literal["new", "edited", "deleted", "mentioned"]
PlanStatus = Literal["pending", "approved", "rejected"]
ItemStatus = Literal["", TaskStatus, StepStatus, FileStatus, PlanStatus, "closed", "superseded"]
CLOSED: Final = "closed"
"""The status of a question, blocker, task or next step that later full notes left out."""
SUPERSEDED: Final = "superseded"

DetailName = Literal[
    "about",  # what a rule applies to
    "checked",  # set if an agent noted a rule that the user really said
    "role",  # what a file is for
    "confidence",  # in a decision
    "reversibility",  # of a decision
    "evidence",  # for a discovery
    "impact",  # of a discovery
    "blocked_by",  # what a task waits for
    "due",  # when a task should be done
    "branch",  # the git branch whose task file listed a task
    "given_as",  # "message" for a `pause -m` that came through an agent's shell
    "unknown_paths",  # the paths that an agent's note names, and that were not found
    "author",  # the colleague whom an exported or imported file names for it
    "from",  # the file that an item was imported from
    "supersedes",  # the label of a replaced decision that this file did not have
    "layout",  # of the file that an extra came from
    "section",  # the heading that an extra stood under
    "form",  # an extra's kind of Markdown, such as "code"
    "date",  # a CONTEXT line's mark, such as "07-01"
    "priority",  # a CONTEXT line's mark, "P1" or "P2"
    "part",  # a discovery's place in a CONTEXT file, "thinking" or "unexpected"
]
Details = dict[DetailName | CustomWord, str]


class ItemContent(Struct, frozen=True, omit_defaults=True, gc=False):
    """What an item says.

    It is one type for all kinds, since an imported file may put any field on any of them, and stores hold
    such items. What earmark itself takes for each kind is typed in `model/notes.py`.
    """

    kind: Kind
    text: str
    label: str = ""
    """A decision's `DEC-nnn`. Filled in by the fold; snapshots keep labels apart from items."""
    status: ItemStatus | CustomWord = ""
    why: str = ""
    rejected: tuple[str, ...] = ()
    """The options that a decision turned down."""
    supersedes: str = ""
    """The id of the decision that this one replaces."""
    tags: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """The paths that a task concerns."""
    details: Details = {}
    """Their order counts in the digests of imported and exported files."""

    def with_details(self, details: Details) -> Self:
        """Return a copy with more details. mypy checks their names here, but not in `replace`."""
        return replace(self, details=self.details | details)


class Item(ItemContent, frozen=True, kw_only=True):
    """An item of a thread: its content, with an id and an origin."""

    id: str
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
    author: str = ""
    """Who saved it. Filled in by the fold."""

    def colleague(self, own_authors: frozenset[str]) -> str:
        """Return who wrote it, unless that is the user. A file can name another author than its saver."""
        authors = (self.details.get("author"), self.author)
        return next((one_line(one, 80) for one in authors if one and one not in own_authors), "")

    def signed(self, own_authors: frozenset[str]) -> "Item":
        """Return it with a colleague's name in its details, where it survives an export or a new version."""
        colleague = self.colleague(own_authors)
        return self.with_details({"author": colleague}) if colleague else self


def derived_id(session: str, event: str, kind: Kind, span: Span = (0, 0)) -> str:
    """Return the id of a fact or a message. It leaves the text out, so it gives nothing away."""
    return blake2b(f"{session}\0{event}\0{kind}\0{span[0]}\0{span[1]}".encode(), digest_size=6).hexdigest()


def random_id() -> str:
    return os.urandom(6).hex()
