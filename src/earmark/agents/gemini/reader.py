"""Gemini CLI's sessions as events."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from earmark.agents import lines
from earmark.agents.decoding import decode, digest, is_text, text_in
from earmark.agents.documents import read_document, start_of
from earmark.agents.gemini.records import Conversation, Record
from earmark.agents.gemini.tools import ToolState, tool_events
from earmark.agents.prompts import prompts_in, without_blocks
from earmark.agents.reading import remember, stop_at_error
from earmark.model.errors import Warn
from earmark.model.events import Compaction, Event, Interrupt, Limit, Reply, Rewind
from earmark.model.sessions import Cursor, Transcript

_ADDED_BLOCKS = ("session_context", "hook_context", "loaded_context")
_NOT_TYPED = (
    "This is the Gemini CLI. We are setting up",
    "I ran the following shell command:",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "System: ",
)
_REFUSED = "Gemini CLI took back a request that got no answer, as it does at a usage limit"


class _State(ToolState, Struct):
    seen: dict[str, bool] = {}
    """Recent messages whose text has been read."""
    turns: dict[str, tuple[str, str]] = {}
    """The event and the digest of each recent prompt, by message."""
    working: bool = False
    """The model has yet to end its turn."""
    stop: str = ""
    """The event that stopped this turn."""
    guessed: bool = False
    restarted: bool = False
    held: int | None = None
    """The offset of a message that is a prompt or a summary: the next record tells which."""
    resending: bool = False
    messages: int = 0


def continues(transcript: Transcript, cursor: Cursor) -> bool:
    count = _State.at_cursor(cursor).messages
    if not _is_document(transcript):
        return not count and lines.continues(transcript, cursor)
    conversation = read_document(transcript.path, Conversation)
    return not cursor.offset or conversation is None or cursor.mark == _mark(conversation, count)


def read_events(transcript: Transcript, cursor: Cursor, warn: Warn) -> Iterator[Event]:
    state = _State.at_cursor(cursor)
    read = _read_document if _is_document(transcript) else _read_lines
    yield from read(state, transcript, cursor, warn)
    state.keep_in(cursor)


def _is_document(transcript: Transcript) -> bool:
    return b'"messages"' in start_of(transcript.path).partition(b"}")[0]


def _read_document(state: _State, transcript: Transcript, cursor: Cursor, warn: Warn) -> Iterator[Event]:
    conversation = read_document(transcript.path, Conversation)
    if conversation is None:
        warn(f"Skipped {transcript.path}: it is damaged, or still being written")
        return
    if not state.messages:
        state.advance(conversation.start_time)
        yield from state.changed_context("start", cwd=transcript.cwd)

    def earlier(number: int) -> Record | None:
        return decode(conversation.messages[number], Record)

    # The last message that was read may have gained tool calls since.
    for number in range(max(state.messages - 1, 0), len(conversation.messages)):
        if message := earlier(number):
            yield from _message(state, message)
            yield from tool_events(state, message, number, earlier)
        elif number >= state.messages:
            warn(f"Skipped a damaged record, message {number + 1:,} of {transcript.path}")
    state.messages = len(conversation.messages)
    title = conversation.summary or ""
    yield from state.changed_context(f"title/{digest(title)}", title=title)
    cursor.offset, cursor.mark = transcript.size, _mark(conversation, state.messages)


def _mark(conversation: Conversation, count: int) -> str:
    last = (
        decode(conversation.messages[count - 1], Record) if 0 < count <= len(conversation.messages) else None
    )
    return last.id if last else ""


def _read_lines(state: _State, transcript: Transcript, cursor: Cursor, warn: Warn) -> Iterator[Event]:
    def earlier(offset: int) -> Record | None:
        return lines.record_at(transcript.path, offset, Record)

    for offset, record in lines.read_records(transcript.path, cursor, Record, warn, ("user", "gemini")):
        # A compaction restarts the chat, then writes the summary and the latest turns as new messages.
        # Those come back to back, while a message that is really new is followed by a `$set`.
        resent = record.type == "gemini" and not record.model and not is_text(record.content)
        if state.held is not None and (held := earlier(state.held)):
            yield from _message(state, held, summary=resent)
        state.held = None
        state.resending = bool(record.type) and (state.resending or resent)
        if state.resending:
            _note_resent(state, record)
        elif record.type == "user" and state.restarted:
            state.held = offset
        elif record.type:
            yield from _message(state, record)
            yield from tool_events(state, record, offset, earlier)
        elif record.rewind_to:
            yield from _rewound(state, record.rewind_to, str(offset))
        elif record.settings:
            yield from state.changed_context(str(offset), title=record.settings.summary or "")
        elif record.start_time:
            state.advance(record.start_time)
            yield from state.changed_context("start", cwd=transcript.cwd)
        state.restarted = record.settings is not None and bool(record.settings.session_id)


def _message(state: _State, message: Record, *, summary: bool = False) -> Iterator[Event]:
    state.advance(message.timestamp)
    if message.id not in state.seen and (text := text_in(message.content).strip()):
        remember(state.seen, message.id, True)
        if message.type == "user":
            yield from _user(state, message, text, summary=summary)
        elif message.type == "gemini":
            yield Reply(message.id, state.at, text)
        else:
            yield from _notice(state, message, text)
    if message.type == "gemini":
        state.working = bool(message.tool_calls)


def _user(state: _State, message: Record, text: str, *, summary: bool) -> Iterable[Event]:
    if summary or text.startswith(("<state_snapshot>", "<scratchpad>")):
        return [Compaction(message.id, state.at, text)]
    text, command = _typed(message), ""
    if text_in(message.display_content) and (typed := re.match(r"/([\w:-]+)(?:\s+|\Z)", text)):
        text, command = text[typed.end() :], typed[1]
    prompts = prompts_in(text, message.id, state.at, command=command)
    if prompts:
        remember(state.turns, message.id, (message.id, digest(_typed(message))))
        state.working, state.stop, state.guessed = True, "", False
    return prompts


def _typed(message: Record) -> str:
    text = without_blocks(text_in(message.display_content) or text_in(message.content), _ADDED_BLOCKS)
    text = text.partition("--- Content from referenced files ---")[0].strip()
    if text.startswith(_NOT_TYPED) or text == "Please continue.":
        return ""
    # What a skill's slash command sends when nothing was typed after it.
    return re.sub(r"\AUse the skill (earmark-\w+)\Z", r"/\1", text)


def _note_resent(state: _State, message: Record) -> None:
    """A later rewind names the copy of a prompt."""
    key = digest(_typed(message))
    turn = next((turn for turn in reversed(state.turns.values()) if turn[1] == key), None)
    if turn and message.type == "user":
        remember(state.turns, message.id, turn)


def _notice(state: _State, message: Record, text: str) -> Iterator[Event]:
    """Most notices are about the client. Those that end a turn count."""
    if text.startswith("Request cancelled"):
        stop: Event = Interrupt(message.id, state.at)
    elif message.type == "error" and (state.working or state.stop):
        stop = stop_at_error(message.id, state.at, text)
    else:
        return
    if state.guessed:
        yield Rewind(f"{message.id}/rewind", state.at, state.stop)
    state.working, state.stop, state.guessed = False, stop.id, False
    yield stop


def _rewound(state: _State, message: str, id: str) -> list[Event]:
    if state.working:
        # The request failed. Headless, nothing says why; otherwise a notice follows and replaces the guess.
        state.working, state.stop, state.guessed = False, id, True
        return [Limit(id, state.at, _REFUSED)]
    if message not in state.turns or (state.stop and message == next(reversed(state.turns))):
        return []
    undone = state.turns[message][0]
    while state.turns.popitem()[0] != message:
        pass
    state.stop, state.guessed = "", False
    return [Rewind(id, state.at, undone)]
