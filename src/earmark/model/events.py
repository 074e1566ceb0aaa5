"""The steps of a session, in a form that is the same for every agent.

Events are stored beside snapshots, so their fields are part of the stored format.
"""

from datetime import datetime
from typing import Literal

from msgspec import Struct

Action = Literal["run", "create", "edit", "delete", "read", "search", "fetch", "delegate", "ask", "other"]
Outcome = Literal["ok", "failed", "rejected", "interrupted", "unknown"]
"""A call has an `unknown` outcome if it ended, but its transcript does not say how."""
StepStatus = Literal["not-started", "in-progress", "done", "dropped"]


class _Event(Struct, frozen=True, omit_defaults=True, gc=False, tag_field="type", tag=str.lower):
    id: str
    """Unique in its session, and the same each time the transcript is read."""
    at: datetime


class Prompt(_Event, frozen=True):
    """What the user typed, without anything that the harness or earmark added."""

    text: str
    command: str = ""
    """The slash command or skill that `text` is the argument of."""
    mid_turn: bool = False
    unknown_origin: bool = False
    """It stands in the user's role in a form that earmark does not know, so a program may have written it."""


class Reply(_Event, frozen=True):
    text: str


class Call(_Event, frozen=True):
    """A tool call. One that touches several files is one event per file."""

    action: Action
    tool: str
    target: str = ""
    """The command, path, query, address, question or task."""
    text: str = ""
    """The call's own description, or the start of a prose file that it writes."""
    background: bool = False
    """Its result comes only when the subagent or command reports back."""


class Result(_Event, frozen=True):
    call: str
    outcome: Outcome
    text: str = ""
    """From a reader, the output's head and tail; once cleaned, only the lines that tell the outcome.

    For a rejected call, the reason that the user typed.
    """
    exit_code: int | None = None


class Answer(_Event, frozen=True):
    """The user's answer to a question tool."""

    question: str
    text: str
    meaning: str = ""
    """The agent's description of the option that was picked."""
    typed: bool = False
    """The user wrote `text` rather than picking it."""


class Step(Struct, frozen=True, omit_defaults=True, gc=False):
    key: str
    text: str = ""
    """Empty in an update that changes only the status."""
    status: StepStatus = "not-started"


class Plan(_Event, frozen=True):
    """The agent's to-do list, or a change to some of its steps."""

    steps: tuple[Step, ...]
    partial: bool = False


class Proposal(_Event, frozen=True):
    """A written plan: once when the agent puts it forward, and again when the user decides."""

    text: str
    verdict: Literal["pending", "approved", "rejected"] = "pending"


class Compaction(_Event, frozen=True):
    text: str = ""


class Recap(_Event, frozen=True):
    """A summary that the agent's model wrote for the user. Unlike a compaction, it replaces nothing."""

    text: str


class Limit(_Event, frozen=True):
    """A usage limit stopped the turn. A short throttle is not one."""

    text: str = ""
    resets: datetime | None = None
    is_guess: bool = False
    """The agent recorded only that the request failed, and a limit is the usual cause."""


class Interrupt(_Event, frozen=True):
    """The user, or an error named in `text`, stopped the turn."""

    text: str = ""


class Rewind(_Event, frozen=True):
    """Events were undone: from a reader, `to` and all after it; in the store, those listed."""

    to: str
    events: tuple[str, ...] = ()


class Context(_Event, frozen=True):
    """Facts about the session, when they are first known or change. Empty means unchanged."""

    cwd: str = ""
    branch: str = ""
    title: str = ""


Event = (
    Prompt
    | Reply
    | Call
    | Result
    | Answer
    | Plan
    | Proposal
    | Compaction
    | Recap
    | Limit
    | Interrupt
    | Rewind
    | Context
)
