"""The fields of Gemini CLI's records that are read. The rest, and what is `Raw`, is skipped over."""

from typing import Any

from msgspec import Raw, Struct, field

from earmark.agents.decoding import NULL, decode


class ToolCall(Struct, gc=False):
    id: str = ""
    name: str = ""
    args: Raw = NULL
    status: str = ""
    result: Raw = NULL


class Settings(Struct, rename="camel"):
    session_id: str = ""
    summary: str | None = None
    messages: list[Raw] | None = None
    """The whole history, as some versions write it at a start, a resume or a compaction."""


class Record(Struct, rename="camel", gc=False):
    """A message, the header, or a change to what came before."""

    id: str = ""
    type: str = ""
    timestamp: str = ""
    start_time: str = ""
    summary: str | None = None
    content: Raw = NULL
    display_content: Raw = NULL
    model: str | None = None
    tool_calls: list[ToolCall] | None = None
    settings: Settings | None = field(default=None, name="$set")
    rewind_to: str = field(default="", name="$rewindTo")
    patch: Raw = field(default=NULL, name="$patch")
    """It changes what the model is sent, not what was said."""


class Conversation(Struct, rename="camel"):
    """The older format: the whole session as one document."""

    messages: list[Raw]
    start_time: str = ""
    summary: str | None = None


class _Part(Struct, gc=False):
    text: str = ""
    thought: bool | str = False


_CONTENT: Any = str | _Part | list[str | _Part] | None


def texts_in(content: Raw) -> list[str]:
    """Return the texts of a content, which is a string, a part or a list of both. Thoughts are left out."""
    decoded = decode(content, _CONTENT) or []
    parts = decoded if isinstance(decoded, list) else [decoded]
    texts = [part if isinstance(part, str) else "" if part.thought else part.text for part in parts]
    return [text for text in texts if text]
