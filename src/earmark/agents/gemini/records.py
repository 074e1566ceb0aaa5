"""The fields of Gemini CLI's records that are read. The rest, and what is `Raw`, is skipped over."""

from msgspec import Raw, Struct, field

from earmark.agents.decoding import NULL


class ToolCall(Struct, gc=False):
    id: str = ""
    name: str = ""
    args: Raw = NULL
    status: str = ""
    result: Raw = NULL


class Settings(Struct, rename="camel"):
    session_id: str = ""
    summary: str | None = None


class Record(Struct, rename="camel", gc=False):
    """A message, the header, or a change to what came before."""

    id: str = ""
    type: str = ""
    timestamp: str = ""
    start_time: str = ""
    content: Raw = NULL
    display_content: Raw = NULL
    model: str | None = None
    tool_calls: list[ToolCall] | None = None
    settings: Settings | None = field(default=None, name="$set")
    rewind_to: str = field(default="", name="$rewindTo")


class Conversation(Struct, rename="camel"):
    """The older format: the whole session as one document."""

    messages: list[Raw]
    start_time: str = ""
    summary: str | None = None
