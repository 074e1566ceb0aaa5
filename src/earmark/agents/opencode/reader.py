"""OpenCode's messages as events.

OpenCode changes a message in place until it is complete. So a message is read only up to its first
unfinished part, which makes its events so far the start of its events later.
"""

import re
from collections.abc import Iterator
from copy import deepcopy
from datetime import timedelta
from typing import Any

from msgspec import Struct, field

from earmark.agents.decoding import decode, digest, epoch_time
from earmark.agents.opencode.storage import Session, Storage, Times, open_storage
from earmark.agents.opencode.tools import Part, ToolState, tool_events
from earmark.agents.prompts import prompts_in, without_blocks
from earmark.agents.reading import error_event
from earmark.model.errors import Warn
from earmark.model.events import Compaction, Event, Interrupt, Limit, Reply
from earmark.model.sessions import Cursor, Transcript

_END_OF_SKILL = r"(?m)^Base directory for this skill: (.+)\nRelative paths in this skill.*"
_USERS_CALL = "The following tool was executed by the user"
_UNTITLED = r"(New|Child) session - \d{4}-"


class _State(ToolState, Struct):
    yielded: int = field(default=0, name="given")
    """How many events of the first message after the cursor have been yielded already."""
    working: bool = False
    """The model has yet to end its turn."""


class _Failure(Struct, rename="camel"):
    message: str = ""
    response_body: str = ""
    response_headers: dict[str, str] = {}


class _Error(Struct):
    name: str = ""
    data: _Failure = field(default_factory=_Failure)


class _Message(Struct):
    role: str
    time: Times
    summary: Any = None
    finish: str = ""
    error: _Error | None = None


def continues(transcript: Transcript, cursor: Cursor) -> bool:
    """Return False after an undo, which hides messages and at the next prompt deletes them."""
    with open_storage(transcript.path) as storage:
        session = storage and storage.session(transcript.id)
        if not storage or not session or not cursor.mark:
            return True
        is_partly_read = _State.load(cursor).yielded > 0
        last_read = cursor.offset if is_partly_read else cursor.offset - 1
        ids = _message_ids(storage, session)
        return 0 <= last_read < len(ids) and ids[last_read] == cursor.mark


def read_events(transcript: Transcript, cursor: Cursor, warn: Warn) -> Iterator[Event]:
    state = _State.load(cursor)
    with open_storage(transcript.path) as storage:
        session = storage and storage.session(transcript.id)
        if not storage or not session:
            warn(f"Skipped {transcript.path}: it is damaged, or no longer holds session {transcript.id}")
            return
        if not cursor.mark:
            state.at = epoch_time(session.time.created / 1000) or state.at
        title = "" if re.match(_UNTITLED, session.title) else session.title
        yield from state.context_changes(f"title/{digest(title)}", cwd=session.directory, title=title)
        ids = _message_ids(storage, session)
        for number in range(cursor.offset, len(ids)):
            stored = storage.message(ids[number])
            message = decode(stored.info, _Message)
            is_final = _is_final(storage, message, ids[number + 1 : number + 20])
            # A message that may still change is read again next time, from the same state.
            message_state = state if is_final else deepcopy(state)
            parts = [decode(part, Part) for part in stored.parts]
            if is_final and (message is None or None in parts):
                warn(f"Skipped a damaged or oversized record of message {stored.id} in {transcript.path}")
            events = (
                list(_message_events(message_state, storage, stored.id, message, parts, is_final))
                if message
                else []
            )
            yield from events[state.yielded :]
            state.yielded = 0 if is_final else max(len(events), state.yielded)
            if is_final or state.yielded:
                cursor.mark = stored.id
            if not is_final:
                break
            cursor.offset = number + 1
    state.save(cursor)


def _message_ids(storage: Storage, session: Session) -> list[str]:
    """Return the ids of a session's messages, without those that an undo hides."""
    ids = storage.message_ids(session.id)
    undone = session.revert.message if session.revert else ""
    return ids[: ids.index(undone)] if undone in ids else ids


def _is_final(storage: Storage, message: _Message | None, later: list[str]) -> bool:
    """Return whether OpenCode is done changing a message, given the ids of the next ones."""
    if message is None or message.time.completed:
        return True
    if message.role == "user":
        return bool(later)
    # A reply that was killed is never completed. A prompt may be queued behind a live one; a reply is not.
    following = (decode(storage.message(id).info, _Message) for id in later)
    return any(other and other.role == "assistant" for other in following)


def _message_events(
    state: _State, storage: Storage, id: str, message: _Message, parts: list[Part | None], is_final: bool
) -> Iterator[Event]:
    state.at = epoch_time(message.time.created / 1000) or state.at
    written = [
        part.text for part in parts if part and part.type == "text" and not (part.synthetic or part.ignored)
    ]
    if message.role == "user":
        state.users_call = any(part and part.synthetic and part.text == _USERS_CALL for part in parts)
        command, text = _split_skill("\n".join(written))
        yield from prompts_in(text, id, state.at, command=command, mid_turn=state.working)
        return
    state.working = message.finish == "tool-calls" and not message.error
    if message.summary is True and not message.error:
        if is_final:
            yield Compaction(id, state.at, without_blocks("\n".join(written), ["earmark"]))
        return
    for number, part in enumerate(parts):
        if part is None:
            continue
        unfinished = part.is_unfinished and not is_final
        if part.type == "tool":
            yield from tool_events(state, storage, id, number, part)
        elif part.type == "text" and part.text.strip() and not (part.synthetic or unfinished):
            yield Reply(f"{id}/{number}", state.at, part.text.strip())
        if unfinished:
            return
    if message.error:
        state.at = epoch_time((message.time.completed or 0) / 1000) or state.at
        yield _stop_event(state, f"{id}/error", message.error)


def _split_skill(text: str) -> tuple[str, str]:
    """Return the skill's name, if the message is a skill written out, and the words that the user typed."""
    text = without_blocks(text, ["system-reminder"])
    if skill := re.search(_END_OF_SKILL, text):
        return re.split(r"[\\/]", skill[1])[-1], text[skill.end() :]
    return "", text


def _stop_event(state: _State, id: str, error: _Error) -> Event:
    if error.name == "MessageAbortedError":
        return Interrupt(id, state.at)
    wait = error.data.response_headers.get("retry-after", "")
    resets = state.at + timedelta(seconds=int(wait)) if re.fullmatch(r"[0-9]{3,7}", wait) else None
    stop = error_event(id, state.at, error.data.message or error.name, resets)
    provider_says_limit = re.search("insufficient_quota|usage_limit|UsageLimit", error.data.response_body)
    if provider_says_limit and not isinstance(stop, Limit):
        return Limit(id, state.at, error.data.message, resets)
    return stop
