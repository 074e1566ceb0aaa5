"""The entries of a Pi session, as far as earmark reads them."""

from msgspec import Raw, Struct, field

from earmark.agents.decoding import NULL


class Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    arguments: Raw = NULL


class NestedCall(Struct):
    """A call that another tool made, such as a `codemode` script."""

    name: str = ""
    arguments: Raw = NULL
    status: str = ""
    error: str = ""


class NestedCalls(Struct):
    calls: list[NestedCall] = []


class Remarks(Struct, rename="camel"):
    """What extension.js adds to a message, since Pi does not record it."""

    typed: str = ""
    """The slash command that Pi expanded into this message."""
    by_extension: bool = False
    retry_at: float | None = None
    """When the provider said to try again, in seconds since the epoch."""


class Message(Struct, rename="camel"):
    role: str = ""
    content: Raw = NULL
    earmark: Remarks = field(default_factory=Remarks)
    # Of the assistant:
    stop_reason: str | None = None
    error_message: str | None = None
    # Of a tool's result:
    tool_call_id: str = ""
    tool_name: str = ""
    is_error: bool | None = None
    details: Raw = NULL
    nested_calls: NestedCalls | None = None
    # Of a command that the user ran:
    command: str = ""
    output: str = ""
    exit_code: int | None = None
    cancelled: bool = False
    exclude_from_context: bool | None = None


class Link(Struct, rename="camel", gc=False):
    """An entry's place in the tree. In the first version of the format, entries have no ids."""

    id: str = ""
    parent_id: str | None = None


class Entry(Link):
    type: str = ""
    timestamp: str = ""
    message: Message | None = None
    cwd: str = ""
    version: int = 1
    name: str | None = None
    summary: str = ""
