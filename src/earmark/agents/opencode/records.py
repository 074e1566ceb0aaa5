"""The fields of OpenCode's records that are read. OpenCode 2's are converted to these."""

from typing import Any

from msgspec import Raw, Struct, field

from earmark.agents.decoding import NULL


class Times(Struct, gc=False):
    """Milliseconds since the epoch."""

    created: float = 0
    updated: float = 0
    completed: float | None = None
    start: float | None = None
    end: float | None = None


class Revert(Struct):
    message: str = field(default="", name="messageID")


class Permission(Struct):
    permission: str = ""
    action: str = ""


class Location(Struct):
    directory: str = ""


class Session(Struct):
    id: str
    directory: str = ""
    location: Location | None = None
    """Where an export of OpenCode 2 has the directory."""
    title: str | None = None
    parent: str | None = field(default=None, name="parentID")
    time: Times = field(default_factory=Times)
    revert: Revert | None = None
    permission: list[Permission] | None = None

    def __post_init__(self) -> None:
        if self.location:
            self.directory = self.location.directory


class CallState(Struct, gc=False):
    status: str = ""
    input: Raw = NULL
    output: Raw = NULL
    error: str = ""
    metadata: Raw = NULL
    time: Times = field(default_factory=Times)


class Part(Struct, gc=False):
    type: str = ""
    text: str = ""
    synthetic: bool = False
    ignored: bool = False
    metadata: Raw = NULL
    time: Times | None = None
    tool: str = ""
    state: CallState = field(default_factory=CallState)
    command: str | None = None
    """With `prompt`, a slash command that runs in a subagent."""
    prompt: str = ""

    @property
    def is_unfinished(self) -> bool:
        if self.type == "tool":
            return self.state.status not in ("completed", "error")
        return self.type == "text" and self.time is not None and self.time.end is None


class Failure(Struct, rename="camel"):
    message: str = ""
    status_code: int | None = None
    response_body: str = ""
    response_headers: dict[str, str] = {}


class Error(Struct):
    name: str = ""
    data: Failure = field(default_factory=Failure)


class Info(Struct, gc=False):
    role: str
    time: Times
    summary: Any = None
    finish: str = ""
    error: Error | None = None


class Message(Struct, gc=False):
    """What is damaged, or over the size limit, is None."""

    id: str
    info: Info | None
    parts: list[Part | None]
