"""Cursor's agent transcripts as events. They hold chat messages, but no tool's output and few times."""

import re
from collections.abc import Iterator
from datetime import datetime

from msgspec import Raw, Struct

from earmark.agents.chat.messages import Message, blocks_of
from earmark.agents.chat.reader import ChatState, text_of, tool_call
from earmark.agents.decoding import EPOCH, NULL, decode, epoch_time, is_string
from earmark.agents.jsonl import continues, read_records
from earmark.agents.not_understood import NotUnderstood
from earmark.agents.prompts import inside, prompts_in
from earmark.agents.reading import error_event, patch_calls, step_status
from earmark.model.errors import Warn
from earmark.model.events import Event, Interrupt, Plan, Prompt, Proposal, Reply, Result, Step
from earmark.model.sessions import Cursor, Transcript

__all__ = ["continues", "read_events"]

USES_FILE_TIME = True
"""A message with no time of its own gets the file's, which changes as the session goes on."""

# Cursor sends these as if the user had, when a background task ends or a button is pressed.
_OWN_QUERIES = ("Briefly inform the user about the task result", "Perform any necessary follow-up actions")
_PLAN_BUTTON = "Implement the plan as specified"
_STAMP = r"(\w{3})\w* (\d+), (\d{4}), (\d+):(\d\d)\s([AP]M) \(UTC(?:([+-]\d+)(?::(\d\d))?)?\)"


class Record(Struct):
    role: str = ""
    message: Message | None = None
    type: str = ""
    status: str = ""
    error: str | None = None


class Todo(Struct):
    id: str | int = ""
    content: str = ""
    status: str = ""


class Question(Struct):
    prompt: str = ""


class Input(Struct, rename="camel"):
    """The arguments that only Cursor's tools have."""

    todos: list[Todo] = []
    merge: bool = False
    plan: str = ""
    questions: list[Question] = []
    server: str = ""
    namespace: str = ""
    tool_name: str = ""
    arguments: Raw = NULL


def read_events(transcript: Transcript, cursor: Cursor, warn: Warn) -> Iterator[Event]:
    state = ChatState.load(cursor)
    saved = epoch_time(transcript.modified) or EPOCH
    state.at = saved if state.at == EPOCH else state.at
    for _, record in read_records(transcript.path, cursor, Record, warn, ("", "turn_ended")):
        if record.message and record.role in ("user", "assistant"):
            blocks = blocks_of(record.message.content)
            id = state.next_id(blocks)
            if record.role == "user":
                yield from _user_events(state, text_of(blocks), id, saved)
                continue
            yield from state.context_changes(id, cwd=transcript.cwd)
            # The mark stands where the model's reasoning was.
            if text := re.sub(r"(?m)^\[REDACTED\]$", "", text_of(blocks)).strip():
                yield Reply(id, state.at, text)
            for number, block in enumerate(block for block in blocks if block.type == "tool_use"):
                yield from _tool_events(state, f"{id}/{number}", block.name, block.input)
        elif record.type != "turn_ended":
            warn(NotUnderstood("cursor", "record that is neither a message nor a turn's end"))
        elif record.status in ("error", "aborted"):
            id, error = f"m{state.count}/end", record.error or ""
            was_stopped = record.status == "aborted" or error.startswith("User aborted")
            yield Interrupt(id, state.at) if was_stopped else error_event(id, state.at, error)
    state.save(cursor)


def _user_events(state: ChatState, text: str, id: str, saved: datetime) -> list[Prompt]:
    """Return what is inside `<user_query>`. Around it are the time, attached files, rules and skills."""
    context, tag, rest = text.partition("<user_query>")
    state.at = _parse_stamp(inside(context, "timestamp")) or saved
    if not tag:
        is_only_context = not text or re.fullmatch(r"(?s)<[\w-]+[ >].*</[\w-]+>", text)
        return [] if is_only_context else [Prompt(id, state.at, text, unknown_origin=True)]
    query = (rest.rpartition("</user_query>")[0] or rest).strip()
    if query.startswith(_OWN_QUERIES):
        return []
    if _PLAN_BUTTON in query:
        return [Prompt(id, state.at, query, unknown_origin=True)]
    return prompts_in(query, id, state.at)


def _parse_stamp(stamp: str) -> datetime | None:
    """Return the time in a text such as "Monday, Sep 14, 2026, 8:46 AM (UTC+9)"."""
    if not (found := re.search(_STAMP, stamp)):
        return None
    month, day, year, hour, minute, half, zone_hours, zone_minutes = found.groups("0")
    zone = f"{int(zone_hours):+03}{zone_minutes:0>2}"
    try:
        time = datetime.strptime(
            f"{month} {day} {year} {hour} {minute} {half} {zone}", "%b %d %Y %I %M %p %z"
        )
    except ValueError:
        return None
    return epoch_time(time.timestamp())


def _tool_events(state: ChatState, id: str, tool: str, given: Raw) -> Iterator[Event]:
    known = decode(given, Input) or Input()
    if tool in ("CallMcpTool", "CallDynamicTool"):
        server, tool, given = known.server or known.namespace, known.tool_name, known.arguments
        if server != "cursor":
            tool = f"earmark_{tool}" if server.endswith("earmark") else f"{server}.{tool}"
        known = decode(given, Input) or Input()
    if tool == "TodoWrite":
        steps = tuple(Step(str(todo.id), todo.content, step_status(todo.status)) for todo in known.todos)
        yield Plan(id, state.at, steps, partial=known.merge)
    elif tool == "AskQuestion":
        # Its answer is not recorded, so the question counts as something that the agent said.
        yield Reply(id, state.at, "\n".join(question.prompt for question in known.questions))
    elif tool == "CreatePlan":
        yield Proposal(id, state.at, known.plan)
    else:
        is_patch = tool == "ApplyPatch" and is_string(given)
        patched = patch_calls(id, state.at, tool, decode(given, str) or "") if is_patch else []
        for call in patched or [tool_call(state, id, tool, given)]:
            yield call
            yield Result(f"{call.id}/result", state.at, call.id, "unknown")
