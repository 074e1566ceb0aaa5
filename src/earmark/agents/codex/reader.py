"""Codex's rollouts as events."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from msgspec import Raw, Struct

from earmark.agents.codex.history import History
from earmark.agents.codex.records import Failure, Kind, Metadata, Payload, Record
from earmark.agents.codex.sessions import home_of
from earmark.agents.codex.tools import (
    ToolState,
    answer_events,
    call_events,
    nested_events,
    output_events,
    report_events,
)
from earmark.agents.decoding import decode, epoch_time, text_in, texts_in
from earmark.agents.lines import continues
from earmark.agents.prompts import inside, prompts_in, without_blocks
from earmark.agents.reading import REMEMBERED, stop_at_error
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
_ENVELOPES = {"response_item": _ITEMS, "event_msg": _EVENTS, "retained_context": {"verified_answer"}}
_PLAIN = {"session_meta", "turn_context", "compacted"}
# Codex sends its own text in the user's name, each piece wrapped whole in a tag such as <turn_aborted>.
_HARNESS = r"(?s)<([a-z]+_\w+|skill|permissions|heartbeat)[ >].*</\1[ \w]*>|</?image\b[^>]*>"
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
    proposal: int | None = None
    """The offset of the reply that holds the plan that waits for approval."""
    resets: datetime | None = None
    stopped: bool = False


class _Name(Struct):
    id: str = ""
    thread_name: str = ""


def read_events(transcript: Transcript, cursor: Cursor, warn: Warn) -> Iterator[Event]:
    state = _State.at_cursor(cursor)
    history = History(transcript.path, warn)
    name = _thread_name(transcript)
    if cursor.offset:
        yield from state.changed_context(f"name/{cursor.offset}", title=name)
    for offset, record in history.records(cursor, _PLAIN | _ENVELOPES.keys()):
        state.advance(record.timestamp)
        wanted = _ENVELOPES.get(record.type)
        if record.type in _ITEMS:  # The first rollouts had no envelope.
            item = history.record_at(offset, Payload)
        elif record.type in _PLAIN or (wanted and (decode(record.payload, Kind) or Kind()).type in wanted):
            item = decode(record.payload, Payload)
        else:
            continue
        if item is None:
            warn(f"Skipped a damaged record at byte {offset:,} of {transcript.path}")
        elif record.type == "compacted":
            yield Compaction(str(offset), state.at, item.message)
        elif record.type in _PLAIN:
            branch = item.git.branch or "" if item.git else ""
            yield from state.changed_context(str(offset), cwd=item.cwd, branch=branch, title=name)
        elif record.type == "retained_context":
            yield from answer_events(state, item)
        elif record.type == "event_msg":
            yield from _happened(state, item, str(offset))
        else:
            yield from _item(state, item, record.metadata, offset, history)
    state.keep_in(cursor)


def _item(state: _State, item: Payload, metadata: Raw, offset: int, history: History) -> Iterable[Event]:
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
        heading, _, report = text_in(item.content).partition("Payload:\n")
        return report_events(state, item.author, report) if "FINAL_ANSWER" in heading else []
    if item.role == "user":
        return _user(state, item, id, history)
    if item.role == "assistant" and not (decode(metadata, Metadata) or Metadata()).compaction_output:
        return _assistant(state, text_in(item.content), offset)
    return []


def _user(state: _State, item: Payload, id: str, history: History) -> list[Event]:
    kinds = item.origins and item.origins.content_item_kinds
    texts = [text.strip() for text in texts_in(item.content)]
    if texts and texts[0].startswith("<subagent_notification>"):
        notice = decode(inside(texts[0], "subagent_notification").encode(), dict[str, Any]) or {}
        status = notice.get("status")
        report = " ".join(map(str, status.values())) if isinstance(status, dict) else ""
        return report_events(state, str(notice.get("agent_path") or notice.get("agent_id")), report)
    if texts and texts[0].startswith("<codex_delegation>"):
        # Another agent wrote this task: it says what the session is for, but sets no rule of the user's.
        return [Proposal(id, state.at, inside(texts[0], "input"), "approved")]
    if texts and (goal := re.match(_GOAL, texts[0])):
        return [*prompts_in(decode(goal[1].encode(), str) or goal[1], id, state.at, command="goal")]
    if kinds and not any(kind.startswith(("user.", "unknown")) for kind in kinds):
        return []
    text = "\n".join(
        text for text in texts if not text.startswith(_NOT_TYPED) and not re.fullmatch(_HARNESS, text)
    )
    if text.startswith("#") and _REQUEST in text:
        text = text.rpartition(_REQUEST)[2]
    events: list[Event] = [*prompts_in(text, id, state.at, mid_turn=state.working)]
    if approval := re.match(_APPROVAL, text):
        plan = text[approval.end() :] or _proposed(state, history)
        events = [Proposal(id, state.at, plan, "approved")] if plan else events
    if events:
        state.turns = [*state.turns[1 - REMEMBERED :], id]
        state.stopped = False
    return events


def _assistant(state: _State, text: str, offset: int) -> Iterator[Event]:
    plan = inside(text, "proposed_plan") if "</proposed_plan>" in text else ""
    text = without_blocks(text, ["oai-mem-citation", "proposed_plan"])
    # The desktop app turns lines such as `::git-push{…}` into buttons; a review comment has content.
    if text := re.sub(r"(?m)^::(?!code-comment)[a-z-]+\{.*\}$", "", text).strip():
        yield Reply(str(offset), state.at, text)
    if plan:
        state.proposal = offset
        yield Proposal(f"{offset}/plan", state.at, plan)


def _proposed(state: _State, history: History) -> str:
    record = None if state.proposal is None else history.record_at(state.proposal, Record)
    item = record and decode(record.payload, Payload)
    return inside(text_in(item.content), "proposed_plan") if item else ""


def _happened(state: _State, event: Payload, id: str) -> Iterable[Event]:
    if event.type == "token_count":
        if limits := event.rate_limits:
            full = [
                window
                for window in (limits.primary, limits.secondary)
                if window and window.used_percent >= 100
            ]
            ends = [window.resets_at for window in full if isinstance(window.resets_at, int | float)]
            state.resets = epoch_time(max(ends, default=None))
        return []
    if event.type in ("item_completed", "patch_apply_end"):
        return nested_events(state, event.item or event)
    if event.type == "thread_name_updated":
        return state.changed_context(id, title=event.thread_name or "")
    state.working = False
    if event.type == "thread_rolled_back":
        undone = state.turns[-event.num_turns :] if event.num_turns > 0 else []
        del state.turns[len(state.turns) - len(undone) :]
        return [Rewind(id, state.at, undone[0])] if undone else []
    if event.type == "turn_aborted":
        return [Interrupt(id, state.at)]
    failure = Failure(event.message, event.codex_error_info) if event.type == "error" else event.error
    if failure is None or state.stopped:
        return []
    state.stopped = True
    resets = state.resets if state.resets and state.resets > state.at else None
    stop = stop_at_error(id, state.at, failure.message, resets)
    if failure.codex_error_info == "usage_limit_exceeded" and not isinstance(stop, Limit):
        stop = Limit(id, state.at, failure.message, resets)
    return [stop]


def _thread_name(transcript: Transcript) -> str:
    """Codex keeps names beside its sessions folder, the latest last."""
    root = home_of(transcript.path)
    if root is None or not (index := root / "session_index.jsonl").is_file():
        return ""
    session = transcript.id.encode()
    with index.open("rb") as lines:
        names = [decode(line, _Name) for line in lines if session in line]
    return next((name.thread_name for name in reversed(names) if name), "")
