"""Gemini CLI's sessions as events."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from earmark.agents import jsonl
from earmark.agents.decoding import decode, decode_text, digest, is_string, read_document
from earmark.agents.folders import read_start
from earmark.agents.gemini.records import Conversation, Record
from earmark.agents.gemini.tools import ToolState, tool_events
from earmark.agents.prompts import prompts_in, without_blocks
from earmark.agents.reading import error_event, remember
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
    """That event is a guess at a usage limit, which a notice may replace."""
    restarted: bool = False
    """The record before restarted the chat."""
    held: int | None = None
    """The offset of a message that is a prompt or a summary: the next record tells which."""
    resending: bool = False
    """The records are copies of earlier messages, written after a compaction."""
    messages: int = 0
    """How many messages have been read, of a session in the older format."""


def continues(transcript: Transcript, cursor: Cursor) -> bool:
    count = _State.load(cursor).messages
    if not _is_document(transcript):
        return not count and jsonl.continues(transcript, cursor)
    conversation = read_document(transcript.path, Conversation)
    return not cursor.offset or conversation is None or cursor.mark == _last_message_id(conversation, count)


def read_events(transcript: Transcript, cursor: Cursor, warn: Warn) -> Iterator[Event]:
    state = _State.load(cursor)
    read = _read_document if _is_document(transcript) else _read_lines
    yield from read(state, transcript, cursor, warn)
    state.save(cursor)


def _is_document(transcript: Transcript) -> bool:
    """Return whether the session is in the older format, one JSON document."""
    return b'"messages"' in read_start(transcript.path).partition(b"}")[0]


def _read_document(state: _State, transcript: Transcript, cursor: Cursor, warn: Warn) -> Iterator[Event]:
    conversation = read_document(transcript.path, Conversation)
    if conversation is None:
        warn(f"Skipped {transcript.path}: it is damaged, or still being written")
        return
    if not state.messages:
        state.set_time(conversation.start_time)
        yield from state.context_changes("start", cwd=transcript.cwd)

    def read_message(number: int) -> Record | None:
        return decode(conversation.messages[number], Record)

    # The last message that was read may have gained tool calls since.
    for number in range(max(state.messages - 1, 0), len(conversation.messages)):
        if message := read_message(number):
            yield from _message_events(state, message)
            yield from tool_events(state, message, number, read_message)
        elif number >= state.messages:
            warn(f"Skipped a damaged record, message {number + 1:,} of {transcript.path}")
    state.messages = len(conversation.messages)
    title = conversation.summary or ""
    yield from state.context_changes(f"title/{digest(title)}", title=title)
    cursor.offset, cursor.mark = transcript.size, _last_message_id(conversation, state.messages)


def _last_message_id(conversation: Conversation, count: int) -> str:
    """Return the id of the last of the first `count` messages, if there are so many."""
    if not 0 < count <= len(conversation.messages):
        return ""
    last = decode(conversation.messages[count - 1], Record)
    return last.id if last else ""


def _read_lines(state: _State, transcript: Transcript, cursor: Cursor, warn: Warn) -> Iterator[Event]:
    def read_message(offset: int) -> Record | None:
        return jsonl.read_record_at(transcript.path, offset, Record)

    for offset, record in jsonl.read_records(transcript.path, cursor, Record, warn, ("user", "gemini")):
        # A compaction restarts the chat, then writes the summary and the latest turns as new messages.
        # Those come back to back, while a message that is really new is followed by a `$set`.
        resent = record.type == "gemini" and not record.model and not is_string(record.content)
        if state.held is not None and (held := read_message(state.held)):
            yield from _message_events(state, held, summary=resent)
        state.held = None
        state.resending = bool(record.type) and (state.resending or resent)
        if state.resending:
            _track_resent(state, record)
        elif record.type == "user" and state.restarted:
            state.held = offset
        elif record.type:
            yield from _message_events(state, record)
            yield from tool_events(state, record, offset, read_message)
        elif record.rewind_to:
            yield from _rewind_events(state, record.rewind_to, str(offset))
        elif record.settings:
            yield from state.context_changes(str(offset), title=record.settings.summary or "")
        elif record.start_time:
            state.set_time(record.start_time)
            yield from state.context_changes("start", cwd=transcript.cwd)
        state.restarted = record.settings is not None and bool(record.settings.session_id)


def _message_events(state: _State, message: Record, *, summary: bool = False) -> Iterator[Event]:
    state.set_time(message.timestamp)
    if message.id not in state.seen and (text := decode_text(message.content).strip()):
        remember(state.seen, message.id, True)
        if message.type == "user":
            yield from _user_events(state, message, text, summary=summary)
        elif message.type == "gemini":
            yield Reply(message.id, state.at, text)
        else:
            yield from _notice_events(state, message, text)
    if message.type == "gemini":
        state.working = bool(message.tool_calls)


def _user_events(state: _State, message: Record, text: str, *, summary: bool) -> Iterable[Event]:
    if summary or text.startswith(("<state_snapshot>", "<scratchpad>")):
        return [Compaction(message.id, state.at, text)]
    text, command = _typed_text(message), ""
    if decode_text(message.display_content) and (typed := re.match(r"/([\w:-]+)(?:\s+|\Z)", text)):
        text, command = text[typed.end() :], typed[1]
    prompts = prompts_in(text, message.id, state.at, command=command)
    if prompts:
        remember(state.turns, message.id, (message.id, digest(_typed_text(message))))
        state.working, state.stop, state.guessed = True, "", False
    return prompts


def _typed_text(message: Record) -> str:
    text = without_blocks(decode_text(message.display_content) or decode_text(message.content), _ADDED_BLOCKS)
    text = text.partition("--- Content from referenced files ---")[0].strip()
    if text.startswith(_NOT_TYPED) or text == "Please continue.":
        return ""
    # What a skill's slash command sends when nothing was typed after it.
    return re.sub(r"\AUse the skill (earmark-\w+)\Z", r"/\1", text)


def _track_resent(state: _State, message: Record) -> None:
    """Link the copy of a prompt to its turn, since a later rewind names the copy."""
    if message.type != "user":
        return
    key = digest(_typed_text(message))
    for event_id, prompt_key in reversed(state.turns.values()):
        if prompt_key == key:
            remember(state.turns, message.id, (event_id, prompt_key))
            return


def _notice_events(state: _State, message: Record, text: str) -> Iterator[Event]:
    """Yield the end of a turn, if the notice is one. Most are about the client."""
    if text.startswith("Request cancelled"):
        stop: Event = Interrupt(message.id, state.at)
    elif message.type == "error" and (state.working or state.stop):
        stop = error_event(message.id, state.at, text)
    else:
        return
    if state.guessed:
        yield Rewind(f"{message.id}/rewind", state.at, state.stop)
    state.working, state.stop, state.guessed = False, stop.id, False
    yield stop


def _rewind_events(state: _State, message: str, id: str) -> list[Event]:
    if state.working:
        # The request failed. Headless, nothing says why; otherwise a notice follows and replaces the guess.
        state.working, state.stop, state.guessed = False, id, True
        return [Limit(id, state.at, _REFUSED)]
    if message not in state.turns:
        return []
    is_last_turn = message == next(reversed(state.turns))
    if state.stop and is_last_turn:
        return []  # The client took back a turn that was stopped; the user undid nothing.
    undone, _ = state.turns[message]
    while message in state.turns:
        state.turns.popitem()
    state.stop, state.guessed = "", False
    return [Rewind(id, state.at, undone)]
