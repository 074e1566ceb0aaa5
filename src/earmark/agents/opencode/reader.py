"""OpenCode's messages as events.

OpenCode changes a message in place until it is complete. So a message is read only up to its first
unfinished part, which makes its events so far the start of its events later.
"""

import re
from collections.abc import Iterator
from copy import deepcopy

from msgspec import Struct, field

from earmark.agents.decoding import digest, epoch_time
from earmark.agents.not_understood import NotUnderstood
from earmark.agents.opencode.commands import Commands
from earmark.agents.opencode.errors import stop_event
from earmark.agents.opencode.prompts import PART_TYPES, user_prompts
from earmark.agents.opencode.records import Info, Message, Session
from earmark.agents.opencode.storage import Storage, open_storage
from earmark.agents.opencode.tools import ToolState, tool_events
from earmark.agents.prompts import without_blocks
from earmark.model.errors import Warn
from earmark.model.events import Compaction, Event, Reply
from earmark.model.sessions import Cursor, Transcript

_USERS_CALL = "The following tool was executed by the user"
_UNTITLED = r"(New|Child) session - \d{4}-"
_ROLES = ("user", "assistant", "shell", "idle", "system")


class _State(ToolState, Struct):
    yielded: int = field(default=0, name="given")
    """How many events of the first message after the cursor have been yielded already."""
    working: bool = False
    """The model has yet to end its turn."""
    stopped: bool = False
    """An error has ended this turn."""


def continues(transcript: Transcript, cursor: Cursor) -> bool:
    """Return False after an undo, which hides messages and at the next prompt deletes them."""
    with open_storage(transcript.path) as storage:
        session = storage and storage.session(transcript.id)
        if not storage or not session or not cursor.fingerprint:
            return True
        is_partly_read = _State.load(cursor).yielded > 0
        last_read = cursor.offset if is_partly_read else cursor.offset - 1
        ids = _message_ids(storage, session)
        return 0 <= last_read < len(ids) and ids[last_read] == cursor.fingerprint


def read_events(transcript: Transcript, cursor: Cursor, warn: Warn) -> Iterator[Event]:
    state = _State.load(cursor)
    with open_storage(transcript.path) as storage:
        session = storage and storage.session(transcript.id)
        if not storage or not session:
            warn(f"Skipped {transcript.path}: it is damaged, or no longer holds session {transcript.id}")
            return
        for table in storage.unknown_tables():
            warn(NotUnderstood("opencode", f"table {table}"))
        if not cursor.fingerprint:
            state.at = epoch_time(session.time.created / 1000) or state.at
        title = session.title if session.title and not re.match(_UNTITLED, session.title) else ""
        yield from state.context_changes(f"title/{digest(title)}", cwd=session.directory, title=title)
        ids = _message_ids(storage, session)
        commands = Commands(session.directory)
        for number in range(cursor.offset, len(ids)):
            message = storage.message(ids[number])
            is_final = _is_final(storage, message.info, ids[number + 1 : number + 20])
            # A message that may still change is read again next time, from the same state.
            message_state = state if is_final else deepcopy(state)
            if is_final and (message.info is None or not all(message.parts)):
                warn(f"Skipped a damaged or oversized record of message {message.id} in {transcript.path}")
            events = list(_message_events(message_state, storage, message, is_final, commands, warn))
            yield from events[state.yielded :]
            state.yielded = 0 if is_final else max(len(events), state.yielded)
            if is_final or state.yielded:
                cursor.fingerprint = message.id
            if not is_final:
                break
            cursor.offset = number + 1
    state.save(cursor)


def _message_ids(storage: Storage, session: Session) -> list[str]:
    """Return the ids of a session's messages, without those that an undo hides."""
    ids = storage.message_ids(session.id)
    undone = session.revert.message if session.revert else ""
    return ids[: ids.index(undone)] if undone in ids else ids


def _is_final(storage: Storage, info: Info | None, later: list[str]) -> bool:
    """Return whether OpenCode is done changing a message, given the ids of the next ones."""
    if info is None or info.time.completed:
        return True
    if info.role != "assistant":
        return bool(later)
    # A reply that was killed is never completed. A prompt may be queued behind a live one; a reply is not.
    following = (storage.message(id).info for id in later)
    return any(other and other.role in ("assistant", "idle") for other in following)


def _message_events(
    state: _State, storage: Storage, message: Message, is_final: bool, commands: Commands, warn: Warn
) -> Iterator[Event]:
    id, info = message.id, message.info
    if info is None:
        return
    state.at = epoch_time(info.time.created / 1000) or state.at
    parts = [part for part in message.parts if part]
    if info.role not in _ROLES:
        warn(NotUnderstood("opencode", f"message of type {info.role:.40}"))
        return
    for part in parts:
        if part.type not in PART_TYPES:
            warn(NotUnderstood("opencode", f"part of type {part.type:.40}"))
    if info.role == "user":
        state.users_call = any(part.synthetic and part.text == _USERS_CALL for part in parts)
        state.stopped = False
        yield from user_prompts(parts, id, state.at, mid_turn=state.working, commands=commands, warn=warn)
        return
    if info.role == "assistant":
        state.working, state.stopped = info.finish == "tool-calls" and not info.error, False
    elif info.role == "idle":
        state.working = False
    if info.summary is True and not info.error:
        if is_final:
            texts = [
                part.text for part in parts if part.type == "text" and not (part.synthetic or part.ignored)
            ]
            yield Compaction(id, state.at, without_blocks("\n".join(texts), ["earmark"]))
        return
    for number, step in enumerate(message.parts):
        if step is None:
            continue
        unfinished = step.is_unfinished and not is_final
        if step.type == "tool":
            yield from tool_events(state, storage, id, number, step)
        elif step.type == "text" and step.text.strip() and not (step.synthetic or unfinished):
            yield Reply(f"{id}/{number}", state.at, step.text.strip())
        if unfinished:
            return
    # OpenCode 2 repeats a reply's error in the message that ends the turn.
    if info.error and not state.stopped:
        state.at = epoch_time((info.time.completed or 0) / 1000) or state.at
        state.stopped = True
        yield stop_event(f"{id}/error", state.at, info.error)
