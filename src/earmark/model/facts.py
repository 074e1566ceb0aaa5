"""What earmark saw happen in a session. Part of the stored format."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from earmark.model.events import StepStatus
from earmark.model.items import PlanStatus

Change = Literal["new", "edited", "deleted", "read"]


class _Fact(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False, tag_field="type", tag=str.lower):
    event: str
    """The event that first showed it."""
    place: int = 0
    """Tells apart the facts of one event."""
    at: datetime
    """When it last changed."""
    session: str = ""
    """Filled in when it is loaded."""

    @property
    def key(self) -> str:
        """Names the fact within its session. A later fact with the same key replaces it."""
        return f"{type(self).__name__.lower()} {self.event} {self.place}"


class File(_Fact, frozen=True, kw_only=True):
    path: str
    change: Change


class Todo(_Fact, frozen=True, kw_only=True):
    """A step of the agent's to-do list."""

    text: str
    status: StepStatus


class WrittenPlan(_Fact, frozen=True, kw_only=True):
    title: str
    verdict: PlanStatus


class TestRun(_Fact, frozen=True, kw_only=True):
    command: str
    result: str
    """Such as "12 passed, 1 failed". Empty if the output did not say."""


class Committed(_Fact, frozen=True, kw_only=True):
    subject: str
    hash: str = ""
    branch: str = ""
    pushed: bool = False


class PullRequest(_Fact, frozen=True, kw_only=True):
    number: str
    """Empty if the command that merged it did not name it."""
    title: str = ""
    merged: bool = False


class Answered(_Fact, frozen=True, kw_only=True):
    """The user's answer to a question tool."""

    question: str
    text: str
    meaning: str = ""


class Rejected(_Fact, frozen=True, kw_only=True):
    """A tool call that the user turned down."""

    description: str
    reason: str = ""


class Compacted(_Fact, frozen=True, kw_only=True):
    """The agent replaced the conversation so far with a summary."""


class LastTurn(_Fact, frozen=True, kw_only=True):
    """How the session's last turn stands. `at` is when it began."""

    error: str = ""
    """What stopped it, if that was neither the user nor a limit."""
    failed_command: str = ""
    failure: str = ""
    asking: str = ""
    """What a question tool is waiting to hear."""
    unfinished_calls: tuple[str, ...] = ()
    background_calls: tuple[str, ...] = ()
    """Subagents and commands that have not reported back."""


Fact = (
    File | Todo | WrittenPlan | TestRun | Committed | PullRequest | Answered | Rejected | Compacted | LastTurn
)
