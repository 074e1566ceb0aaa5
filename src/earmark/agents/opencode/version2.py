"""OpenCode 2's messages, converted to the records of OpenCode 1 so that one reader serves both."""

import re
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Raw, Struct, field

from earmark.agents.decoding import NULL, decode
from earmark.agents.opencode.records import CallState, Error, Failure, Info, Message, Part, Times
from earmark.agents.reading import USER_SHELL

_OWN_TYPES = ("system", "synthetic", "skill", "agent-switched", "model-switched", "location-switched")
# `opencode run --file` puts a text file into the prompt itself.
_ATTACHED_FILE = r'(?s)\n\n<file name="[^"\n]*">\n.*?(?:\n</file>(?=\n\n|\Z)|\Z)'


class _Response(Struct):
    body: str = ""


class _Error(Struct, rename="camel"):
    type: str = ""
    message: str = ""
    status: int | None = None
    response: _Response = field(default_factory=_Response)
    retry_after_ms: int | None = None


class _CallState(Struct, gc=False):
    status: str = ""
    input: Raw = NULL
    content: Raw = NULL
    metadata: Raw = NULL
    error: _Error | None = None


class _Content(Struct, gc=False):
    type: str = ""
    text: str = ""
    name: str = ""
    state: _CallState = field(default_factory=_CallState)
    time: Times = field(default_factory=Times)


class _ShellOutput(Struct):
    output: Raw = NULL


class _Message(Struct, gc=False):
    type: str = ""
    time: Times = field(default_factory=Times)
    text: str = ""
    metadata: Raw = NULL
    content: list[Raw] = []
    finish: str = ""
    error: _Error | None = None
    status: str = ""
    summary: str = ""
    outcome: str = ""
    command: str = ""
    exit: Any = None
    output: _ShellOutput | str | None = None


class _Comment(Struct):
    comment: str = ""
    path: str = ""


class _Typed(Struct, rename="camel"):
    """The app keeps what was typed apart from the text that it makes of that for the model."""

    display_text: str
    comments: list[_Comment] = []


def convert(
    id: str, data: bytes | Raw, *, kind: str = "", created: float = 0, content: Sequence[bytes] = ()
) -> Message:
    """Convert a message. In a database its type and time are columns, and its content may have a table."""
    message = decode(data, _Message)
    if message is None:
        return Message(id, None, [])
    kind = kind or message.type
    created = message.time.created or created
    finished = Times(created=created, completed=created or 1)
    if kind == "user":
        return Message(id, Info("user", finished), [Part("text", _typed_text(message))])
    if kind == "assistant":
        info = Info("assistant", message.time, finish=message.finish, error=_error(message.error))
        parts = [_part(encoded) for encoded in content or message.content]
        if parts and (last := parts[-1]) and last.type == "text":
            last.time = Times()  # Nothing says whether it is whole, until the message is.
        return Message(id, info, parts)
    if kind == "shell":
        return Message(id, Info("shell", message.time), [_users_call(message)])
    if kind == "compaction" and message.status != "failed":
        time = Times(created=created) if message.status == "running" else finished
        return Message(id, Info("assistant", time, summary=True), [Part("text", message.summary)])
    if kind == "idle":
        error = Error("aborted") if message.outcome == "interrupted" else _error(message.error)
        return Message(id, Info("idle", finished, error=error), [])
    is_known = kind in _OWN_TYPES or kind == "compaction"
    return Message(id, Info("system" if is_known else kind, finished), [])


def _typed_text(message: _Message) -> str:
    if typed := decode(message.metadata, _Typed):
        comments = [f"{note.path}: {note.comment}" if note.path else note.comment for note in typed.comments]
        if text := "\n".join([typed.display_text, *comments]).strip():
            return text
    return re.sub(_ATTACHED_FILE, "", message.text) if message.text.endswith("\n</file>") else message.text


def _part(encoded: bytes | Raw) -> Part | None:
    content = decode(encoded, _Content)
    if content is None:
        return None
    if content.type != "tool":
        return Part(content.type, content.text)
    state = CallState(
        status="pending" if content.state.status == "streaming" else content.state.status,
        input=content.state.input,
        output=content.state.content,
        error=_call_error(content.state.error) if content.state.error else "",
        metadata=content.state.metadata,
        time=Times(start=content.time.created, end=content.time.completed),
    )
    return Part("tool", tool=content.name, state=state)


def _call_error(error: _Error) -> str:
    """Return the error as OpenCode 1 words it."""
    # The same type serves for a rule that denies a call, and for the user's reason.
    if error.type == "permission.rejected" and not error.message.startswith("Permission denied"):
        return f"The user rejected the call with the following feedback: {error.message}"
    if error.type == "aborted" and not error.message.startswith("The user"):
        return "Tool execution aborted"
    return error.message


def _users_call(message: _Message) -> Part:
    output = message.output or ""
    state = CallState(
        status="running" if message.status == "running" else "completed",
        input=_encode({"command": message.command}),
        output=_encode(output) if isinstance(output, str) else output.output,
        metadata=_encode({"exit": message.exit, "interrupted": message.status in ("killed", "timeout")}),
    )
    return Part("tool", tool=USER_SHELL, state=state)


def _error(error: _Error | None) -> Error | None:
    if error is None:
        return None
    headers = {"retry-after-ms": str(error.retry_after_ms)} if error.retry_after_ms else {}
    return Error(error.type, Failure(error.message, error.status, error.response.body, headers))


def _encode(value: object) -> Raw:
    return Raw(msgspec.json.encode(value))
