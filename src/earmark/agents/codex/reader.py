"""Codex's rollouts as events."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from msgspec import Raw, Struct

from earmark.agents.codex.history import History
from earmark.agents.codex.records import Failure, Metadata, Payload, PayloadType, RateLimits, Record
from earmark.agents.codex.sessions import home_of
from earmark.agents.codex.tools import (
    ToolState,
    answer_events,
    call_events,
    completed_item_events,
    output_events,
    subagent_result_events,
)
from earmark.agents.decoding import decode, decode_text, decode_texts, epoch_time
from earmark.agents.jsonl import continues
from earmark.agents.prompts import inside, prompts_in, without_blocks
from earmark.agents.reading import MAX_REMEMBERED, error_event
from earmark.model.errors import Warn
from earmark.model.events import Call, Compaction, Event, Interrupt, Limit, Proposal, Reply, Result, Rewind
from earmark.model.sessions import Cursor, Transcript

__all__ = ["continues", "read_events"]

_CALLS = {"function_call", "custom_tool_call", "local_shell_call"}
_OUTPUTS = {"function_call_output", "custom_tool_call_output"}
_ITEMS = {"message", "agent_message", "web_search_call", *_CALLS, *_OUTPUTS}
_EVENTS = {
    "item_completed",
    "patch_apply_end",
    "token_count",
    "task_complete",
    "turn_aborted",
    "error",
    "thread_rolled_back",
    "thread_name_updated",
}
_PAYLOAD_TYPES = {"response_item": _ITEMS, "event_msg": _EVENTS, "retained_context": {"verified_answer"}}
_UNTYPED_PAYLOADS = {"session_meta", "turn_context", "compacted"}
# Codex sends its own text in the user's name, each piece wrapped whole in a tag such as <turn_aborted>.
_ADDED_BY_CODEX = r"(?s)<([a-z]+_\w+|skill|permissions|heartbeat)[ >].*</\1[ \w]*>|</?image\b[^>]*>"
_NOT_TYPED = ("# AGENTS.md instructions", "Warning: apply_patch was", "Warning: The maximum number of")
_APPROVAL = (
    r"PLEASE IMPLEMENT THIS PLAN:\s*|Implement the (proposed )?plan\.$"
    r"|A previous agent produced the plan below.*\s*"
)
_GOAL = r'<codex_internal_context source="user_goal">\nUser set the goal: (".*")'
_REQUEST = "## My request for Codex:"


class _State(ToolState, Struct):
    turns: list[str] = []
    """The first event of each recent user message."""
    working: bool = False
    """The model has made a call, and has yet to end its turn."""
    proposal: int | None = None
    """The offset of the reply that holds the plan that waits for approval."""
    resets: datetime | None = None
    """When the usage limits that are used up end."""
    stopped: bool = False
    """This turn's error has become an event. Codex may record it twice."""


class _IndexEntry(Struct):
    id: str = ""
    thread_name: str = ""


def read_events(transcript: Transcript, cursor: Cursor, warn: Warn) -> Iterator[Event]:
    state = _State.load(cursor)
    history = History(transcript.path, warn)
    name = _thread_name(transcript)
    if cursor.offset:
        yield from state.context_changes(f"name/{cursor.offset}", title=name)
    for offset, record in history.records(cursor, _UNTYPED_PAYLOADS | _PAYLOAD_TYPES.keys()):
        state.set_time(record.timestamp)
        if record.type in _ITEMS:  # The first rollouts had no envelope.
            item = history.read_record_at(offset, Payload)
        elif _is_wanted(record):
            item = decode(record.payload, Payload)
        else:
            continue
        if item is None:
            warn(f"Skipped a damaged record at byte {offset:,} of {transcript.path}")
        elif record.type == "compacted":
            yield Compaction(str(offset), state.at, item.message)
        elif record.type in _UNTYPED_PAYLOADS:
            branch = item.git.branch if item.git else None
            yield from state.context_changes(str(offset), cwd=item.cwd, branch=branch or "", title=name)
        elif record.type == "retained_context":
            yield from answer_events(state, item)
        elif record.type == "event_msg":
            yield from _status_events(state, item, str(offset))
        else:
            yield from _item_events(state, item, record.metadata, offset, history)
    state.save(cursor)


def _is_wanted(record: Record) -> bool:
    """Return whether the payload is of a type that is read, without decoding the rest of it."""
    if record.type not in _PAYLOAD_TYPES:
        return record.type in _UNTYPED_PAYLOADS
    payload = decode(record.payload, PayloadType)
    return payload is not None and payload.type in _PAYLOAD_TYPES[record.type]


def _item_events(
    state: _State, item: Payload, metadata: Raw, offset: int, history: History
) -> Iterable[Event]:
    id = str(offset)
    if item.type in _CALLS:
        state.working = True
        return call_events(state, item, id, offset)
    if item.type in _OUTPUTS:
        return output_events(state, item, history)
    if item.type == "web_search_call":
        action = decode(item.action, dict[str, Any]) or {}
        target = str(action.get("url") or action.get("query") or "")
        search = Call(id, state.at, "fetch" if "url" in action else "search", "web_search", target)
        return [search, Result(f"{id}/result", state.at, id, "ok")]
    if item.type == "agent_message":
        heading, _, report = decode_text(item.content).partition("Payload:\n")
        return subagent_result_events(state, item.author, report) if "FINAL_ANSWER" in heading else []
    if item.role == "user":
        return _user_events(state, item, id, history)
    if item.role == "assistant" and not (decode(metadata, Metadata) or Metadata()).compaction_output:
        return _assistant_events(state, decode_text(item.content), offset)
    return []


def _user_events(state: _State, item: Payload, id: str, history: History) -> list[Event]:
    texts = [text.strip() for text in decode_texts(item.content)]
    first = texts[0] if texts else ""
    if first.startswith("<subagent_notification>"):
        return _notification_events(state, first)
    if first.startswith("<codex_delegation>"):
        # Another agent wrote this task: it says what the session is for, but sets no rule of the user's.
        return [Proposal(id, state.at, inside(first, "input"), "approved")]
    if goal := re.match(_GOAL, first):
        return [*prompts_in(decode(goal[1].encode(), str) or goal[1], id, state.at, command="goal")]
    kinds = item.origins.content_item_kinds if item.origins else None
    if kinds and not any(kind.startswith(("user.", "unknown")) for kind in kinds):
        return []
    text = _typed_text(texts)
    events: list[Event] = [*prompts_in(text, id, state.at, mid_turn=state.working)]
    if approval := re.match(_APPROVAL, text):
        plan = text[approval.end() :] or _pending_plan(state, history)
        if plan:
            events = [Proposal(id, state.at, plan, "approved")]
    if events:
        state.turns = [*state.turns, id][-MAX_REMEMBERED:]
        state.stopped = False
    return events


def _typed_text(texts: list[str]) -> str:
    """Return the user's own words among the texts of a message."""
    text = "\n".join(
        text for text in texts if not text.startswith(_NOT_TYPED) and not re.fullmatch(_ADDED_BY_CODEX, text)
    )
    has_editor_context = text.startswith("#") and _REQUEST in text
    return text.rpartition(_REQUEST)[2] if has_editor_context else text


def _notification_events(state: _State, text: str) -> list[Event]:
    notification = decode(inside(text, "subagent_notification").encode(), dict[str, Any]) or {}
    subagent = notification.get("agent_path") or notification.get("agent_id")
    status = notification.get("status")
    report = " ".join(map(str, status.values())) if isinstance(status, dict) else ""
    return subagent_result_events(state, str(subagent), report)


def _assistant_events(state: _State, text: str, offset: int) -> Iterator[Event]:
    plan = inside(text, "proposed_plan") if "</proposed_plan>" in text else ""
    text = without_blocks(text, ["oai-mem-citation", "proposed_plan"])
    # The desktop app turns lines such as `::git-push{…}` into buttons; a review comment has content.
    if text := re.sub(r"(?m)^::(?!code-comment)[a-z-]+\{.*\}$", "", text).strip():
        yield Reply(str(offset), state.at, text)
    if plan:
        state.proposal = offset
        yield Proposal(f"{offset}/plan", state.at, plan)


def _pending_plan(state: _State, history: History) -> str:
    """Read the plan that waits for approval again."""
    record = None if state.proposal is None else history.read_record_at(state.proposal, Record)
    item = record and decode(record.payload, Payload)
    return inside(decode_text(item.content), "proposed_plan") if item else ""


def _status_events(state: _State, event: Payload, id: str) -> Iterable[Event]:
    """Return the events for one of Codex's own `event_msg` records."""
    if event.type == "token_count":
        if event.rate_limits:
            state.resets = _reset_time(event.rate_limits)
        return []
    if event.type in ("item_completed", "patch_apply_end"):
        return completed_item_events(state, event.item or event)
    if event.type == "thread_name_updated":
        return state.context_changes(id, title=event.thread_name or "")
    state.working = False
    if event.type == "thread_rolled_back":
        return _roll_back(state, event.num_turns, id)
    if event.type == "turn_aborted":
        return [Interrupt(id, state.at)]
    failure = Failure(event.message, event.codex_error_info) if event.type == "error" else event.error
    if failure is None or state.stopped:
        return []
    state.stopped = True
    return [_failure_event(state, failure, id)]


def _reset_time(limits: RateLimits) -> datetime | None:
    """Return when the last of the windows that are used up ends."""
    ends = [
        window.resets_at
        for window in (limits.primary, limits.secondary)
        if window and window.used_percent >= 100 and isinstance(window.resets_at, int | float)
    ]
    return epoch_time(max(ends, default=None))


def _roll_back(state: _State, turns: int, id: str) -> list[Event]:
    if turns <= 0 or not state.turns:
        return []
    undone = state.turns[-turns:]
    del state.turns[-turns:]
    return [Rewind(id, state.at, undone[0])]


def _failure_event(state: _State, failure: Failure, id: str) -> Event:
    resets = state.resets if state.resets and state.resets > state.at else None
    event = error_event(id, state.at, failure.message, resets)
    if failure.codex_error_info == "usage_limit_exceeded" and not isinstance(event, Limit):
        return Limit(id, state.at, failure.message, resets)
    return event


def _thread_name(transcript: Transcript) -> str:
    """Return the session's name. Codex keeps names beside its sessions folder, the latest last."""
    root = home_of(transcript.path)
    if root is None or not (index := root / "session_index.jsonl").is_file():
        return ""
    session = transcript.id.encode()
    with index.open("rb") as lines:
        names = [decode(line, _IndexEntry) for line in lines if session in line]
    return next((name.thread_name for name in reversed(names) if name), "")
