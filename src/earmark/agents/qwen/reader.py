"""Qwen Code's sessions as events. Its messages are Gemini CLI's, inside records like Claude Code's."""

import re
from collections.abc import Iterator
from datetime import timedelta

from msgspec import Struct

from earmark.agents import jsonl
from earmark.agents.decoding import EPOCH, NULL, parse_time
from earmark.agents.gemini.prompts import typed_prompts, without_additions
from earmark.agents.gemini.records import texts_in
from earmark.agents.not_understood import NotUnderstood
from earmark.agents.prompts import inside, prompts_in
from earmark.agents.qwen.records import Payload, Record
from earmark.agents.qwen.tools import ToolState, call_events, notification_events, result_events
from earmark.agents.reading import error_event, remember
from earmark.model.errors import Warn
from earmark.model.events import Compaction, Event, Interrupt, Prompt, Recap, Reply, Rewind
from earmark.model.sessions import Cursor, Transcript

_TYPES = ("user", "assistant", "tool_result", "system")
_TYPED = ("", "mid_turn_user_message", "realtime_message")
_AUTOMATIC = ("cron", "goal_runtime")
_ADDED_BLOCKS = ("qwen:user-prompt-submit-context", "system-reminder")
_SKILL = r"Base directory for this skill: .*[/\\]([^/\\\n]+)\n"
_INIT = "You are Qwen Code, an interactive CLI agent. Analyze the current directory"
_GOAL = r"(?is)/goal\s+(?:set\s+|edit\s+)?(\S+\s+\S.*)"  # One word alone is an order such as `pause`.
_SUMMARY_TRAILER = "Resume the prior task using the summary above."
_OWN_REQUEST = "########"  # In the id of a request for the conversation, not for a title or a subagent.
_EXPANSION_TIME = timedelta(seconds=20)

continues = jsonl.continues


class _State(ToolState, Struct):
    turns: dict[str, str] = {}
    """The first event of each recent turn, by the record that it followed."""
    command: int | None = None
    """The offset of a slash command whose expanded text comes next."""
    error: str = ""
    """The latest event, if it is a failed request. Qwen Code records each attempt, and may try again."""


def read_events(transcript: Transcript, cursor: Cursor, warn: Warn) -> Iterator[Event]:
    state = _State.load(cursor)
    records = jsonl.read_records(transcript.path, cursor, Record, warn, _TYPES, record_start=b'{"uuid":')
    for offset, record in records:
        state.set_time(record.timestamp)
        id = record.uuid or str(offset)
        events: list[Event] = [*state.context_changes(id, cwd=record.cwd, branch=record.git_branch or "")]
        if events:
            state.error = ""
        if record.subtype == "ui_telemetry":
            yield from events
            yield from _request_events(state, id, record)
            continue
        if record.type == "assistant":
            events += _retry_events(state, id)
        events += _record_events(state, id, record, offset, transcript.path, warn)
        if events:
            state.error = ""
        yield from events
    state.save(cursor)


def _record_events(
    state: _State, id: str, record: Record, offset: int, path: str, warn: Warn
) -> Iterator[Event]:
    if record.type == "assistant":
        parts = record.parts
        if text := "".join(part.text for part in parts if not part.thought).strip():
            yield Reply(id, state.at, text)
        for number, part in enumerate(parts):
            if part.function_call:
                yield from call_events(state, f"{id}/{number}", part.function_call, offset, number)
    elif record.type == "tool_result":
        for part in record.parts:
            if part.function_response:
                yield from result_events(state, part.function_response, record.tool_call_result, path)
    elif record.type == "user":
        yield from _user_events(state, id, record, path, warn)
    elif record.message.parts != NULL:
        warn(NotUnderstood("qwen", f"record of type {record.type:.40} {record.subtype:.40}".strip()))
    elif record.type == "system":
        yield from _system_events(state, id, record, offset)


def _user_events(state: _State, id: str, record: Record, path: str, warn: Warn) -> Iterator[Event]:
    if record.subtype in _AUTOMATIC:
        return
    if record.subtype == "notification":
        yield from notification_events(state, "\n".join(texts_in(record.message.parts)))
        return
    sent = without_additions(record.message.parts, _ADDED_BLOCKS)
    if record.message.parts == NULL:
        warn(NotUnderstood("qwen", "user record with no parts"))
    elif record.subtype not in _TYPED or record.provenance not in ("", "real_user"):
        warn(NotUnderstood("qwen", f"user record of kind {record.subtype or record.provenance:.40}"))
        if sent:
            yield Prompt(id, state.at, sent, unknown_origin=True)
    elif record.subtype == "mid_turn_user_message":
        yield from prompts_in(sent, id, state.at, mid_turn=True)
    else:
        command = _typed_command(state, record, sent, path)
        if not sent and not command:
            return
        for prompt in typed_prompts(id, state.at, sent, command, is_working=False):
            remember(state.turns, record.parent_uuid or "", id)
            yield prompt


def _typed_command(state: _State, record: Record, sent: str, path: str) -> str:
    """Return the slash command that the user typed, if the text that was sent is its expansion."""
    offset, state.command = state.command, None
    # Only for a command is the shown text of use: it has a placeholder for anything long that was pasted.
    shown = record.payload.display_text
    if not shown and offset is not None:
        invocation = jsonl.read_record_at(path, offset, Record) or Record()
        # If a hook blocked the command, this is a later prompt.
        if state.at - (parse_time(invocation.timestamp) or EPOCH) < _EXPANSION_TIME:
            shown = invocation.payload.raw_command
    if re.match(r"/[\w:.-]+(?:\s|\Z)", shown):
        return shown
    # A headless run records no command.
    if skill := re.match(_SKILL, sent):
        return f"/{skill[1]} {inside(sent, 'skill-args')}"
    return "/init" if sent.startswith(_INIT) else ""


def _system_events(state: _State, id: str, record: Record, offset: int) -> Iterator[Event]:
    if record.subtype == "slash_command":
        yield from _command_events(state, id, record.payload, offset)
    elif record.subtype == "custom_title":
        yield from state.context_changes(f"{id}/title", title=record.payload.custom_title)
    elif record.subtype == "chat_compression":
        yield Compaction(id, state.at, _summary(record.payload))
    elif record.subtype == "turn_result" and record.payload.state == "cancelled":
        yield Interrupt(id, state.at)
    elif record.subtype == "rewind":
        # It has the same parent as the first turn that it undoes.
        parent = record.parent_uuid or ""
        if undone := state.turns.get(parent):
            while parent in state.turns:
                state.turns.popitem()
            yield Rewind(id, state.at, undone)


def _command_events(state: _State, id: str, payload: Payload, offset: int) -> Iterator[Event]:
    if payload.phase == "invocation":
        state.command = offset if payload.sent_to_model else None
        if not payload.sent_to_model and (goal := re.match(_GOAL, payload.raw_command)):
            yield from prompts_in(goal[1], id, state.at, command="goal")
    for number, item in enumerate(payload.output_history_items):
        if item.type == "away_recap" and item.text:
            yield Recap(f"{id}/{number}", state.at, item.text)


def _summary(payload: Payload) -> str:
    """Return the summary in a compacted history. `/compress-fast` only shortens it, and writes none."""
    for message in payload.compressed_history:
        for text in texts_in(message.parts):
            if _SUMMARY_TRAILER in text or text.startswith("<state_snapshot>"):
                return text.partition(_SUMMARY_TRAILER)[0].strip()
    return ""


def _request_events(state: _State, id: str, record: Record) -> Iterator[Event]:
    """Yield the failure of a request. Only the telemetry in the transcript tells of it."""
    event = record.payload.ui_event
    if event.name == "qwen-code.api_error" and _OWN_REQUEST in event.prompt_id:
        yield from _retry_events(state, id)
        state.error = id
        yield error_event(id, state.at, event.error_message)


def _retry_events(state: _State, id: str) -> list[Event]:
    """Take back the failure of a request that has been tried again."""
    error, state.error = state.error, ""
    return [Rewind(f"{id}/retry", state.at, error)] if error else []
