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
from earmark.agents.opencode.parts import Part, ToolState, tool_events
from earmark.agents.opencode.storage import Session, Storage, Times, open_storage
from earmark.agents.prompts import prompts_in, without_blocks
from earmark.agents.reading import stop_at_error
from earmark.model.errors import Warn
from earmark.model.events import Compaction, Event, Interrupt, Limit, Reply
from earmark.model.sessions import Cursor, Transcript

_END_OF_SKILL = r"(?m)^Base directory for this skill: (.+)\nRelative paths in this skill.*"
_USERS_CALL = "The following tool was executed by the user"
_UNTITLED = r"(New|Child) session - \d{4}-"


class _State(ToolState, Struct):
    given: int = 0
    """How many events the first message after the cursor has given already."""
    working: bool = False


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
    """False after an undo, which hides messages and at the next prompt deletes them."""
    with open_storage(transcript.path) as storage:
        session = storage and storage.session(transcript.id)
        if not storage or not session or not cursor.mark:
            return True
        begun = cursor.offset + bool(_State.at_cursor(cursor).given)
        return _standing(storage, session)[begun - 1 : begun] == [cursor.mark]


def read_events(transcript: Transcript, cursor: Cursor, warn: Warn) -> Iterator[Event]:
    state = _State.at_cursor(cursor)
    with open_storage(transcript.path) as storage:
        session = storage and storage.session(transcript.id)
        if not storage or not session:
            warn(f"Skipped {transcript.path}: it is damaged, or no longer holds session {transcript.id}")
            return
        if not cursor.mark:
            state.at = epoch_time(session.time.created / 1000) or state.at
        title = "" if re.match(_UNTITLED, session.title) else session.title
        yield from state.changed_context(f"title/{digest(title)}", cwd=session.directory, title=title)
        ids = _standing(storage, session)
        for number in range(cursor.offset, len(ids)):
            stored = storage.message(ids[number])
            message = decode(stored.info, _Message)
            settled = _settled(storage, message, ids[number + 1 : number + 20])
            after = state if settled else deepcopy(state)
            parts = [decode(part, Part) for part in stored.parts]
            if settled and (message is None or None in parts):
                warn(f"Skipped a damaged or oversized record of message {stored.id} in {transcript.path}")
            events = list(_events(after, storage, stored.id, message, parts, settled)) if message else []
            yield from events[state.given :]
            state.given = 0 if settled else max(len(events), state.given)
            if settled or state.given:
                cursor.mark = stored.id
            if not settled:
                break
            cursor.offset = number + 1
    state.keep_in(cursor)


def _standing(storage: Storage, session: Session) -> list[str]:
    ids = storage.message_ids(session.id)
    undone = session.revert.message if session.revert else ""
    return ids[: ids.index(undone)] if undone in ids else ids


def _settled(storage: Storage, message: _Message | None, later: list[str]) -> bool:
    if message is None or message.time.completed:
        return True
    if message.role == "user":
        return bool(later)
    # A reply that was killed is never completed. A prompt may be queued behind a live one; a reply is not.
    following = (decode(storage.message(id).info, _Message) for id in later)
    return any(other and other.role == "assistant" for other in following)


def _events(
    state: _State, storage: Storage, id: str, message: _Message, parts: list[Part | None], settled: bool
) -> Iterator[Event]:
    state.at = epoch_time(message.time.created / 1000) or state.at
    written = [
        part.text for part in parts if part and part.type == "text" and not (part.synthetic or part.ignored)
    ]
    if message.role == "user":
        state.users_call = any(part and part.synthetic and part.text == _USERS_CALL for part in parts)
        command, text = _typed("\n".join(written))
        yield from prompts_in(text, id, state.at, command=command, mid_turn=state.working)
        return
    state.working = message.finish == "tool-calls" and not message.error
    if message.summary is True and not message.error:
        if settled:
            yield Compaction(id, state.at, without_blocks("\n".join(written), ["earmark"]))
        return
    for number, part in enumerate(parts):
        if part is None:
            continue
        unfinished = part.under_way and not settled
        if part.type == "tool":
            yield from tool_events(state, storage, id, number, part)
        elif part.type == "text" and part.text.strip() and not (part.synthetic or unfinished):
            yield Reply(f"{id}/{number}", state.at, part.text.strip())
        if unfinished:
            return
    if message.error:
        state.at = epoch_time((message.time.completed or 0) / 1000) or state.at
        yield _stop(state, f"{id}/error", message.error)


def _typed(text: str) -> tuple[str, str]:
    """The skill, if the message is one written out in full, and the words that the user typed."""
    text = without_blocks(text, ["system-reminder"])
    if skill := re.search(_END_OF_SKILL, text):
        return re.split(r"[\\/]", skill[1])[-1], text[skill.end() :]
    return "", text


def _stop(state: _State, id: str, error: _Error) -> Event:
    if error.name == "MessageAbortedError":
        return Interrupt(id, state.at)
    wait = error.data.response_headers.get("retry-after", "")
    resets = state.at + timedelta(seconds=int(wait)) if re.fullmatch(r"[0-9]{3,7}", wait) else None
    stop = stop_at_error(id, state.at, error.data.message or error.name, resets)
    if not isinstance(stop, Limit) and re.search(
        "insufficient_quota|usage_limit|UsageLimit", error.data.response_body
    ):
        return Limit(id, state.at, error.data.message, resets)
    return stop
