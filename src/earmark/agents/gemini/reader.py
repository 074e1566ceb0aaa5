"""Gemini CLI's sessions as events."""

from collections.abc import Iterator

from msgspec import Raw, Struct

from earmark.agents import jsonl
from earmark.agents.decoding import NULL, decode, digest, is_string, parse_time, read_document
from earmark.agents.folders import read_start
from earmark.agents.gemini import prompts, sessions
from earmark.agents.gemini.records import Conversation, Record, texts_in
from earmark.agents.gemini.tools import ToolState, tool_events
from earmark.agents.not_understood import NotUnderstood
from earmark.agents.plan_files import PlanFile
from earmark.agents.reading import MAX_REMEMBERED, error_event, remember
from earmark.model.errors import Warn
from earmark.model.events import Compaction, Event, Interrupt, Limit, Reply, Rewind
from earmark.model.sessions import Cursor, Transcript

_SUMMARY_OPENINGS = ("<state_snapshot>", "<scratchpad>")
_NOTICES = ("info", "warning", "error")
_CONVERSATION_KEYS = ("content", "text", "parts", "messages", "role")
_BOOKKEEPING = ("session_metadata", "message_update")
_REFUSED = "Gemini CLI took back a request that got no answer, as it does at a usage limit"


class _State(ToolState, Struct):
    seen: dict[str, bool] = {}
    """Recent messages whose text has been read."""
    turns: dict[str, tuple[str, str]] = {}
    """The event and the digest of each recent prompt, by message."""
    sent: dict[str, str] = {}
    """The digest of each recent text in the user's role, and its event if it was a prompt."""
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
    return (
        not cursor.offset
        or conversation is None
        or cursor.fingerprint == _last_message_id(conversation, count)
    )


def read_events(transcript: Transcript, cursor: Cursor, warn: Warn) -> Iterator[Event]:
    state = _State.load(cursor)
    if not cursor.offset:
        for earlier in sessions.earlier_files(transcript):
            yield from _read_file(state, earlier, Cursor(), warn)
            # These are places in that file.
            state.messages, state.held, state.plan = 0, None, PlanFile()
    yield from _read_file(state, transcript, cursor, warn)
    state.save(cursor)


def _read_file(state: _State, transcript: Transcript, cursor: Cursor, warn: Warn) -> Iterator[Event]:
    read = _read_document if _is_document(transcript) else _read_lines
    return read(state, transcript, cursor, warn)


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
            yield from _message_events(state, message, warn)
            yield from tool_events(state, message, number, read_message)
        elif number >= state.messages:
            warn(f"Skipped a damaged record, message {number + 1:,} of {transcript.path}")
    state.messages = len(conversation.messages)
    title = conversation.summary or ""
    yield from state.context_changes(f"title/{digest(title)}", title=title)
    cursor.offset, cursor.fingerprint = transcript.size, _last_message_id(conversation, state.messages)


def _last_message_id(conversation: Conversation, count: int) -> str:
    """Return the id of the last of the first `count` messages, if there are so many."""
    if not 0 < count <= len(conversation.messages):
        return ""
    last = decode(conversation.messages[count - 1], Record)
    return last.id if last else ""


def _read_lines(state: _State, transcript: Transcript, cursor: Cursor, warn: Warn) -> Iterator[Event]:
    def read_message(offset: int) -> Record | None:
        return jsonl.read_record_at(transcript.path, offset, Record)

    def report_unknown(offset: int) -> None:
        keys = jsonl.read_record_at(transcript.path, offset, dict[str, Raw]) or {}
        if key := next((key for key in keys if key.startswith("$") or key in _CONVERSATION_KEYS), ""):
            warn(NotUnderstood("gemini", f"record with {key:.40}"))

    records = jsonl.read_records(
        transcript.path, cursor, Record, warn, ("user", "gemini"), on_unknown=report_unknown
    )
    for offset, record in records:
        # A compaction restarts the chat, then writes the summary and the latest turns as new messages.
        # Those come back to back, while a message that is really new is followed by a `$set`.
        resent = _is_history(record)
        if state.held is not None and (held := read_message(state.held)):
            yield from _message_events(state, held, warn, summary=resent)
        state.held = None
        state.resending = bool(record.type) and (state.resending or resent)
        if state.resending:
            # A loaded chat comes in the same way, and its prompts may be in no other record.
            if record.type == "user" and not _is_copy(state, record) and len(state.sent) < MAX_REMEMBERED:
                yield from _message_events(state, record, warn)
        elif record.type == "user" and state.restarted:
            state.held = offset
        elif record.start_time:
            state.set_time(record.start_time)
            yield from state.context_changes("start", cwd=transcript.cwd)
            yield from state.context_changes(str(offset), title=record.summary or "")
        elif record.type:
            yield from _message_events(state, record, warn)
            yield from tool_events(state, record, offset, read_message)
        elif record.rewind_to:
            yield from _rewind_events(state, record.rewind_to, str(offset))
        elif record.settings:
            if record.settings.messages:
                yield from _batch_events(state, record.settings.messages, offset, warn)
            yield from state.context_changes(str(offset), title=record.settings.summary or "")
        elif record.patch == NULL:
            report_unknown(offset)
        state.restarted = record.settings is not None and bool(record.settings.session_id)


def _is_history(message: Record) -> bool:
    """Return whether a reply was written from the model's history, not as it arrived."""
    return message.type == "gemini" and not message.model and not is_string(message.content)


def _batch_events(state: _State, batch: list[Raw], offset: int, warn: Warn) -> Iterator[Event]:
    """Yield the events of those messages in a whole history that have not been read yet."""
    messages = [message for encoded in batch if (message := decode(encoded, Record))]
    if len(messages) < len(batch):
        warn(NotUnderstood("gemini", "message in $set.messages"))
    ids = {message.id for message in messages}
    # Once the cursor has had to forget ids, only its time tells that a message was read.
    read_until = state.at if max(len(state.seen), len(state.calls)) >= MAX_REMEMBERED else None
    # A compaction gives the turns that it keeps new ids, and leaves out the first ones.
    replaced = {key for key, event_id in state.sent.items() if event_id not in ids}
    is_copying = False
    for message in messages:
        time = parse_time(message.timestamp)
        if read_until and (time is None or time < read_until):
            continue
        if message.id not in state.seen and texts_in(message.content):
            if message.type == "user":
                text = prompts.without_additions(message.content)
                is_copy = digest(text) in replaced and _is_copy(state, message)
                is_copying = is_copy or text.startswith(_SUMMARY_OPENINGS)
            else:
                is_copy = is_copying and _is_history(message)
            if is_copy:
                remember(state.seen, message.id, True)
            else:
                yield from _message_events(state, message, warn)
        for event in tool_events(state, message, offset, lambda _: None):
            state.working = True
            yield event


def _message_events(state: _State, message: Record, warn: Warn, *, summary: bool = False) -> Iterator[Event]:
    state.set_time(message.timestamp)
    if message.type not in ("user", "gemini", *_NOTICES):
        if message.type not in _BOOKKEEPING:
            warn(NotUnderstood("gemini", f"message of type {message.type:.40}"))
        return
    if message.id not in state.seen and (text := "\n".join(texts_in(message.content)).strip()):
        if message.id:
            remember(state.seen, message.id, True)
        if message.type == "gemini":
            yield Reply(message.id, state.at, text)
        elif message.type != "user":
            yield from _notice_events(state, message, text)
        elif summary or text.startswith(_SUMMARY_OPENINGS):
            remember(state.sent, digest(prompts.without_additions(message.content)), "")
            yield Compaction(message.id, state.at, text)
        else:
            yield from _prompt_events(state, message, warn)
    if message.type == "gemini":
        state.working = bool(message.tool_calls)


def _prompt_events(state: _State, message: Record, warn: Warn) -> Iterator[Event]:
    sent = prompts.without_additions(message.content)
    shown = prompts.without_additions(message.display_content)
    if not sent and not shown:
        return
    is_retry = _is_retry(state, sent, shown)
    remember(state.sent, digest(sent), "")
    if is_retry:
        state.working = True
        return
    for prompt in prompts.typed_prompts(message.id, state.at, sent, shown, is_working=state.working):
        if prompt.unknown_origin:
            shape = "a background result among hints" if prompt.mid_turn else "a prompt that is one element"
            warn(NotUnderstood("gemini", shape))
        remember(state.sent, digest(sent), message.id)
        if not prompt.mid_turn:
            remember(state.turns, message.id, (message.id, digest(shown or sent)))
        state.working, state.stop, state.guessed = True, "", False
        yield prompt


def _is_retry(state: _State, sent: str, shown: str) -> bool:
    """Return whether a hook or the client sent the text. Both go on showing the turn's own prompt."""
    if not shown or not state.turns:
        return False
    _, last_shown = next(reversed(state.turns.values()))
    is_typed_again = shown in sent or bool(state.sent.get(digest(sent)))
    return digest(shown) == last_shown and not is_typed_again


def _is_copy(state: _State, message: Record) -> bool:
    """Return whether the text was read before. If so link it to its turn, since a rewind names the copy."""
    key = digest(prompts.without_additions(message.content))
    event_id = state.sent.get(key)
    for turn in reversed(state.turns.values()):
        if event_id == turn[0] or key == turn[1]:
            remember(state.turns, message.id, turn)
            return True
    return event_id is not None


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
        return [Limit(id, state.at, _REFUSED, is_guess=True)]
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
