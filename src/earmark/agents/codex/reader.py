"""Codex's rollouts as events."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import Any

from msgspec import Raw, Struct

from earmark.agents.codex import record_types as types
from earmark.agents.codex import user_events
from earmark.agents.codex.history import History
from earmark.agents.codex.records import (
    Compacted,
    Failure,
    LimitWindow,
    Metadata,
    Payload,
    PayloadType,
    RateLimits,
    Record,
    Review,
    Speech,
    TokenCount,
)
from earmark.agents.codex.sessions import home_of
from earmark.agents.codex.tools import (
    answer_events,
    call_events,
    completed_item_events,
    output_events,
    subagent_result_events,
)
from earmark.agents.decoding import NULL, decode, decode_text, epoch_time, parse_time
from earmark.agents.jsonl import continues
from earmark.agents.prompts import inside, without_blocks
from earmark.agents.reading import error_event
from earmark.model.errors import Warn
from earmark.model.events import Call, Compaction, Context, Event, Interrupt, Limit, Proposal, Reply, Result
from earmark.model.sessions import Cursor, Transcript
from earmark.model.times import LONGEST_WAIT

__all__ = ["continues", "read_events"]

# A field that messages have, words with a space between them, or a character that is not ASCII.
_MAY_HOLD_CONVERSATION = rb'"(?:role|text|content|messages?)": ?["\[{]|\w \w|[\x80-\xff]|\\u'


class _State(user_events.UserState, Struct):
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
    for offset, record in history.records(cursor, types.WITHOUT_PAYLOAD_TYPE | types.PAYLOAD_TYPES.keys()):
        wanted = _wanted_type(record, offset, history)
        if wanted or not record.type:  # In the first rollouts, only the header has a time.
            state.set_time(record.timestamp)
        if not wanted:
            continue
        if wanted == "token_count":
            _note_limits(state, (decode(record.payload, TokenCount) or TokenCount()).rate_limits)
            continue
        if record.type in types.ITEMS:  # The first rollouts had no envelope.
            item = history.read_record_at(offset, Payload)
        else:
            item = decode(record.payload, Payload)
        if item is None:
            warn(f"Skipped a damaged record at byte {offset:,} of {transcript.path}")
            continue
        if state.lone_copy is not None and _follows_a_prompt(item):
            yield from user_events.lone_copy_events(state, state.lone_copy, history)
        is_turn_empty = state.turns and not state.turns[-1] and item.type != "thread_rolled_back"
        for event in _record_events(state, record, item, offset, history, name):
            if is_turn_empty and not state.turns[-1] and not isinstance(event, Context):
                state.turns[-1] = event.id
            yield event
    state.save(cursor)


def _wanted_type(record: Record, offset: int, history: History) -> str:
    """Return a record's type if it is one that is read, without decoding the rest. Warn of unknown ones."""
    if record.type in types.PAYLOAD_TYPES:
        payload = decode(record.payload, PayloadType)
        payload_type = payload.type if payload else ""
        if payload_type in types.PAYLOAD_TYPES[record.type]:
            return payload_type
        if payload_type not in types.SKIPPED and _may_hold_conversation(record.payload):
            history.not_understood(f"{record.type} of type", payload_type)
    elif record.type in types.WITHOUT_PAYLOAD_TYPE or record.type in types.ITEMS:
        return record.type
    elif record.type not in types.SKIPPED:
        has_payload = record.payload != NULL
        # In the first rollouts, the header and the marks between turns have neither type nor payload.
        if has_payload or record.type:
            content = record.payload if has_payload else history.read_record_at(offset, Raw)
            if _may_hold_conversation(content or NULL):
                history.not_understood("record of type", record.type)
    return ""


def _may_hold_conversation(content: Raw) -> bool:
    return re.search(_MAY_HOLD_CONVERSATION, memoryview(content)) is not None


def _follows_a_prompt(item: Payload) -> bool:
    """Return whether a record comes too late for the model's copy of the last prompt to be still to come."""
    if item.role == "assistant" or item.type in types.CALLS or item.type in types.TURN_ENDS:
        return True
    return _is_copy_for_display(item)


def _is_copy_for_display(event: Payload) -> bool:
    return event.type == "user_message" or (event.item is not None and event.item.type == "UserMessage")


def _record_events(
    state: _State, record: Record, item: Payload, offset: int, history: History, title: str
) -> Iterable[Event]:
    if record.type == "event_msg":
        return _status_events(state, item, record.payload, offset, history)
    if record.type == "compacted":
        return _compaction_events(state, item.message, record.payload, str(offset), history)
    if record.type in types.WITHOUT_PAYLOAD_TYPE:
        branch = item.git.branch if item.git else None
        return state.context_changes(str(offset), cwd=item.cwd, branch=branch or "", title=title)
    if record.type == "retained_context":
        return answer_events(state, item)
    if record.type == "realtime_item":
        speech = decode(record.payload, Speech)
        if speech is None:
            history.not_understood("realtime_item of type", item.type)
        return user_events.speech_events(state, speech, str(offset)) if speech else []
    return _item_events(state, item, record.metadata, offset, history)


def _compaction_events(
    state: _State, summary: str, payload: Raw, id: str, history: History
) -> Iterator[Event]:
    if not state.turns:
        # A fork may start here. Then its earlier prompts are only among those that the compaction keeps.
        kept = (decode(payload, Compacted) or Compacted()).replacement_history or []
        for number, raw in enumerate(kept):
            item = decode(raw, Payload)
            if item and item.role == "user":
                events = user_events.message_events(state, item, f"{id}/kept/{number}", history)
                yield from (event for event in events if not (summary and isinstance(event, Compaction)))
        state.copies_due = 0
    yield Compaction(id, state.at, user_events.summary_in(summary))


def _item_events(
    state: _State, item: Payload, metadata: Raw, offset: int, history: History
) -> Iterable[Event]:
    id = str(offset)
    if item.type in types.CALLS:
        state.working = True
        return call_events(state, item, id, offset)
    if item.type in types.OUTPUTS:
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
        events = user_events.message_events(state, item, id, history)
        if events:
            state.stopped = False
        return events
    if item.role == "assistant":
        is_summary = (decode(metadata, Metadata) or Metadata()).compaction_output
        return [] if is_summary else _assistant_events(state, decode_text(item.content), offset)
    if item.role not in ("developer", "system"):
        history.not_understood("message with the role", item.role)
    return []


def _assistant_events(state: _State, text: str, offset: int) -> Iterator[Event]:
    plan = inside(text, "proposed_plan") if "</proposed_plan>" in text else ""
    text = without_blocks(text, ["oai-mem-citation", "proposed_plan"])
    # The desktop app turns lines such as `::git-push{…}` into buttons; a review comment has content.
    if text := re.sub(r"(?m)^::(?!code-comment)[a-z-]+\{.*\}$", "", text).strip():
        yield Reply(str(offset), state.at, text)
    if plan:
        state.proposal = offset
        yield Proposal(f"{offset}/plan", state.at, plan)


def _status_events(
    state: _State, event: Payload, payload: Raw, offset: int, history: History
) -> Iterable[Event]:
    """Return the events for one of Codex's own `event_msg` records."""
    id, item = str(offset), event.item or event
    if event.type in types.TURN_ENDS:
        return _turn_end_events(state, event, id)
    if event.type in types.TURN_STARTS:
        state.stopped = False
    elif event.type == "thread_name_updated":
        return state.context_changes(id, title=event.thread_name or "")
    elif event.type == "thread_goal_updated":
        return user_events.goal_events(state, event.goal.objective if event.goal else "", id)
    elif item.type in ("entered_review_mode", "EnteredReviewMode"):
        review = decode(payload, Review) or Review()
        return user_events.review_events(state, review.item or review, id)
    elif _is_copy_for_display(event):
        user_events.note_copy(state, offset)
    elif event.item and item.type not in types.COMPLETED_ITEMS:
        if _may_hold_conversation(payload):
            history.not_understood("completed item of type", item.type)
    else:
        return completed_item_events(state, item)
    return []


def _turn_end_events(state: _State, event: Payload, id: str) -> list[Event]:
    state.working, state.copies_due = False, 0
    if event.type == "thread_rolled_back":
        return user_events.undo_turns(state, event.num_turns, id)
    if event.type == "turn_aborted":
        return [Interrupt(id, state.at)]
    failure = Failure(event.message, event.codex_error_info) if event.type == "error" else event.error
    if failure is None or state.stopped:
        return []
    state.stopped = True
    return [_failure_event(state, failure, id)]


def _note_limits(state: _State, limits: RateLimits | None) -> None:
    """Note when the last of the windows that are used up ends. A report without windows changes nothing."""
    if not limits or not (limits.primary or limits.secondary or limits.individual_limit):
        return
    ends = []
    for window in (limits.primary, limits.secondary, limits.individual_limit):
        if window and (window.used_percent >= 100 or window.remaining_percent <= 0):
            ends.append(_window_end(window, state.at))
    state.resets = max(filter(None, ends), default=None)


def _window_end(window: LimitWindow, at: datetime) -> datetime | None:
    if isinstance(window.resets_at, int | float):
        return epoch_time(window.resets_at)
    if isinstance(window.resets_at, str):
        return parse_time(window.resets_at)
    seconds = window.resets_in_seconds
    return at + timedelta(seconds=seconds) if seconds and 0 < seconds < LONGEST_WAIT.total_seconds() else None


def _failure_event(state: _State, failure: Failure, id: str) -> Event:
    code = failure.codex_error_info if isinstance(failure.codex_error_info, str) else ""
    # A cap on an API key, a project or an organisation does not end with the plan's windows.
    is_cap = code.endswith("spend_limit_exceeded")
    resets = state.resets if state.resets and state.resets > state.at and not is_cap else None
    event = error_event(id, state.at, failure.message, resets)
    if (is_cap or code == "usage_limit_exceeded") and not isinstance(event, Limit):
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
