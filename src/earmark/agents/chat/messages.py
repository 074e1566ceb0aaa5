"""Chat messages in OpenAI's or Anthropic's shape, and the files that hold them."""

import os
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import Any

from msgspec import Raw, Struct

from earmark.agents.decoding import NULL, decode, is_string, read_document
from earmark.agents.folders import read_start
from earmark.agents.jsonl import read_records
from earmark.model.errors import EarmarkError, Warn
from earmark.model.limits import RECORD_BYTES, refuse_above
from earmark.model.sessions import Cursor, Transcript

USER_ROLES = ("user", "human")
AGENT_ROLES = ("assistant", "ai", "model")
TOOL_ROLES = ("tool", "function")
INSTRUCTION_ROLES = ("system", "developer")


class Block(Struct):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Raw = NULL
    tool_use_id: str = ""
    content: Raw = NULL
    is_error: bool | None = None


class Function(Struct):
    name: str = ""
    arguments: Raw = NULL


class ToolCall(Struct):
    id: str = ""
    function: Function | None = None


class Message(Struct):
    role: str = ""
    content: Raw = NULL
    tool_calls: list[ToolCall] | None = None
    tool_call_id: str | None = None
    timestamp: Any = None
    # OpenAI's Responses API lists calls and their outputs beside the messages.
    type: str = ""
    call_id: str = ""
    name: str | None = None
    arguments: Raw = NULL
    output: Raw = NULL

    def __post_init__(self) -> None:
        self.role = self.role.strip().lower()


class _Request(Struct):
    messages: list[Message] = []
    input: list[Message] = []


def blocks_of(content: Raw) -> list[Block]:
    if is_string(content):
        return [Block(type="text", text=decode(content, str) or "")]
    parts = decode(content, list[Block | str]) or ()
    return [Block(type="text", text=part) if isinstance(part, str) else part for part in parts]


def is_json_lines(path: str) -> bool:
    """Return whether each line is a message. If not, the file may be one document that lists them."""
    start = read_start(path).removeprefix(BOM_UTF8).lstrip()
    if not start.startswith(b"{"):
        return False
    with open(path, "rb") as file:
        lines = iter(lambda: file.readline(RECORD_BYTES), b"")
        first = decode(next(line for line in lines if line.removeprefix(BOM_UTF8).strip()), Message)
    return first is not None and (bool(first.role) or first.type in ("reasoning", "function_call"))


def read_messages(transcript: Transcript, cursor: Cursor, warn: Warn) -> Iterator[Message]:
    """Yield the messages after the cursor. A document is read whole each time, and measured in messages."""
    path = transcript.path
    if is_json_lines(path):
        yield from (message for _, message in read_records(path, cursor, Message, warn, ("", "message")))
        return
    refuse_above(RECORD_BYTES, os.path.getsize(path), f"{path}, as one JSON document")
    document: list[Message] | _Request | None = read_document(path, list[Message] | _Request)  # type: ignore[arg-type]
    if document is None and _has_conversation_on_first_line(path):
        raise EarmarkError(f"{path} holds several conversations", way_out="Save one of them in its own file")
    messages = (document.messages or document.input) if isinstance(document, _Request) else document or ()
    for count, message in enumerate(messages, 1):
        cursor.offset = count
        yield message


def _has_conversation_on_first_line(path: str) -> bool:
    with open(path, "rb") as file:
        request = decode(file.readline(RECORD_BYTES), _Request)
    return request is not None and any(message.role for message in request.messages)
