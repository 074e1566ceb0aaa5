"""Pi's entries as events."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from earmark.agents.decoding import decode, decode_text, epoch_time, is_string
from earmark.agents.jsonl import continues, read_record_at, read_records
from earmark.agents.not_understood import NotUnderstood, has_words
from earmark.agents.pi.records import Block, Entry, Message
from earmark.agents.pi.tools import ToolState, call_event, result_events, user_command_events
from earmark.agents.pi.tree import Tree
from earmark.agents.prompts import prompts_in, without_blocks
from earmark.agents.reading import error_event, head_and_tail
from earmark.model.errors import Warn
from earmark.model.events import Compaction, Event, Interrupt, Limit, Recap, Reply, Rewind
from earmark.model.sessions import Cursor, Transcript
from earmark.model.times import LONGEST_WAIT

__all__ = ["KNOWS_EVERY_ORIGIN", "continues", "read_events"]

KNOWS_EVERY_ORIGIN = True
"""A prompt is of unknown origin only if an extension sent it, and that is no gap in this reader."""

_NEWEST_VERSION = 3
_BRANCH_TYPES = {"message", "compaction", "branch_summary"}
_READ_TYPES = {"session", "session_info", *_BRANCH_TYPES}
# The `custom` ones are written by extensions, earmark's among them.
_SKIPPED_TYPES = {
    "model_change", "thinking_level_change", "usage", "label", "context_edit", "custom", "custom_message",
}  # fmt: skip
_SKIPPED_ROLES = {"system", "custom", "hookMessage"}
_SKILL = r'(?s)<skill name="([^"]+)" location="[^"]+">\n.*?\n</skill>(?:\n\n(.*))?'
_ATTACHED_FILE = r'(?s)<file name="[^"\n]+">(?:\n.*\n|[^\n]*)</file>\n'
_FILE_LISTS = ("read-files", "modified-files")
_LIMIT_CODES = r"usage_not_included|out of budget|\A402\b"


class _State(ToolState, Struct):
    tip: str = ""
    """The id of the latest entry."""
    in_turn: bool = False
    """The latest message was a tool's result, so a prompt now steers the turn."""


def read_events(transcript: Transcript, cursor: Cursor, warn: Warn) -> Iterator[Event]:
    state, path = _State.load(cursor), transcript.path
    tree = Tree(path)

    def check_unknown(offset: int) -> None:
        record = read_record_at(path, offset, dict[str, Any]) or {}
        if str(record.get("type")) not in _SKIPPED_TYPES and has_words(record):
            warn(_not_understood("entry type", str(record.get("type"))))

    for offset, entry in read_records(path, cursor, Entry, warn, _READ_TYPES, on_unknown=check_unknown):
        if entry.id and entry.type != "session":
            if (entry.parent_id or "") != state.tip:
                state.set_time(entry.timestamp)
                yield from _switch_branch(state, path, offset, *tree.switch(offset))
            state.tip = entry.id
        if entry.type in _READ_TYPES:
            yield from _entry_events(state, entry, offset, warn)
        elif entry.type not in _SKIPPED_TYPES:
            check_unknown(offset)
    state.save(cursor)


def _switch_branch(
    state: _State, path: str, offset: int, left: list[int], entered: list[int]
) -> Iterator[Event]:
    """Undo the branch that the user left with `/tree`, and repeat the one that they went back to."""
    # A copy of the state, since these events are only looked at.
    undone = _read_again(_State(calls=dict(state.calls)), path, left)
    if first := next(undone, None):
        yield Rewind(f"{offset}/rewind", state.at, first.id)
    state.in_turn = False
    yield from _read_again(state, path, entered)


def _read_again(state: _State, path: str, offsets: list[int]) -> Iterator[Event]:
    for offset in offsets:
        entry = read_record_at(path, offset, Entry)
        # Not a title, which holds for the whole tree.
        if entry and entry.type in _BRANCH_TYPES:
            yield from _entry_events(state, entry, offset, lambda _: None)


def _entry_events(state: _State, entry: Entry, offset: int, warn: Warn) -> Iterator[Event]:
    state.set_time(entry.timestamp)
    id = f"e{entry.id}" if entry.id else str(offset)  # An id of digits alone would pass for an offset.
    if entry.type == "message" and entry.message:
        yield from _message_events(state, id, entry.message, warn)
    elif entry.type == "session":
        if entry.version > _NEWEST_VERSION:
            warn(NotUnderstood("pi", f"format version {entry.version}"))
        yield from state.context_changes(id, cwd=entry.cwd)
    elif entry.type == "session_info":
        yield from state.context_changes(id, title=entry.name or "")
    elif entry.type == "compaction":
        yield Compaction(id, state.at, without_blocks(entry.summary, _FILE_LISTS))
    elif entry.type == "branch_summary":
        yield Recap(id, state.at, without_blocks(entry.summary, _FILE_LISTS))


def _message_events(state: _State, id: str, message: Message, warn: Warn) -> Iterator[Event]:
    if message.role in _SKIPPED_ROLES:
        return
    if message.role == "user":
        yield from _user_events(state, id, message)
        return
    if message.role == "assistant":
        yield from _assistant_events(state, id, message)
    elif message.role == "toolResult":
        yield from result_events(state, id, message)
    elif message.role == "bashExecution":
        yield from user_command_events(state, id, message)
    else:
        warn(_not_understood("message role", message.role))
    state.in_turn = message.role == "toolResult"


def _user_events(state: _State, id: str, message: Message) -> Iterator[Event]:
    text, command = decode_text(message.content), ""
    if typed := re.fullmatch(r"(?s)/(?:skill:)?(\S+)(.*)", message.earmark.typed):
        command, text = typed[1], typed[2]
    elif skill := re.fullmatch(_SKILL, text):
        command, text = skill[1], skill[2] or ""
    elif "</file>\n" in text:  # from `pi @file`
        text = re.sub(_ATTACHED_FILE, "", text)
    for prompt in prompts_in(text, id, state.at, command=command, mid_turn=state.in_turn):
        yield replace(prompt, unknown_origin=True) if message.earmark.by_extension else prompt


def _assistant_events(state: _State, id: str, message: Message) -> Iterator[Event]:
    if is_string(message.content):
        blocks = [Block(text=decode_text(message.content))]
    else:
        blocks = decode(message.content, list[Block]) or []
    if text := "\n".join(block.text for block in blocks if block.text).strip():
        yield Reply(id, state.at, text)
    if message.stop_reason == "aborted":
        yield Interrupt(f"{id}/stop", state.at)
    elif message.stop_reason == "error":
        yield _error_event(f"{id}/stop", state.at, message)
    else:  # Pi runs no call of a message that was cut short.
        for number, block in enumerate(blocks):
            if block.type == "toolCall":
                yield call_event(state, f"{id}/{number}", block)


def _error_event(id: str, at: datetime, message: Message) -> Event:
    """Return a `Limit` or an `Interrupt`. A refusal that asks for a long wait is a limit in any words."""
    from earmark.agents.limits import THROTTLE

    text = message.error_message or "The request failed"
    resets = epoch_time(message.earmark.retry_at)
    if delay := re.match(r"Server requested (\d{1,9})s retry delay", text):
        resets = at + timedelta(seconds=int(delay[1]))
    if resets and THROTTLE < resets - at <= LONGEST_WAIT:
        return Limit(id, at, head_and_tail(text), resets)
    event = error_event(id, at, text)
    if isinstance(event, Interrupt) and re.search(_LIMIT_CODES, text):
        return Limit(id, at, event.text)
    return event


def _not_understood(what: str, name: str) -> NotUnderstood:
    """Return a warning. A name that does not look like a program's is left out, as it may have been said."""
    return NotUnderstood("pi", f"{what} {name if re.fullmatch(r'[A-Za-z_-]{1,40}', name) else '(other)'}")
