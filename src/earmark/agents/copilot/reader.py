"""Copilot CLI's sessions as events."""

import re
from collections.abc import Callable, Iterator

from msgspec import Struct, field

from earmark.agents import jsonl
from earmark.agents.copilot import answers, tools
from earmark.agents.copilot.records import Reading, Record, State
from earmark.agents.copilot.sessions import workspace_field
from earmark.agents.decoding import decode, digest
from earmark.agents.not_understood import NotUnderstood
from earmark.agents.prompts import prompts_in
from earmark.agents.reading import error_event
from earmark.agents.reset_times import reset_time
from earmark.model.errors import Warn
from earmark.model.events import Compaction, Event, Interrupt, Limit, Prompt, Reply
from earmark.model.sessions import Cursor, Transcript

_WITHOUT_WORDS = ("assistant.turn_", "assistant.reasoning", "assistant.fusion_")
_PROGRAM_SOURCES = ("skill", "agent-", "system", "autopilot", "hook", "instruction")
_COMMAND = r"(?s)/([\w:.-]+)(?:\s+(.*))?"
# How the timeline shows the built-in commands that send a prompt of their own.
_COMMAND_LABELS = {
    "Review": "review",
    "Security Review": "security-review",
    "Researching": "research",
    "Fleet deployed": "fleet",
}
_TITLE_START = 40

continues = jsonl.continues


class _Folder(Struct):
    cwd: str = ""
    branch: str = ""


class _Start(Struct):
    context: _Folder = field(default_factory=_Folder)


class _Message(Struct, rename="camel"):
    content: str
    """From the user, the text as the timeline shows it."""
    transformed_content: str | None = None
    """What the model got, with commands and skills expanded."""
    source: str | None = None
    delivery: str = ""
    is_autopilot_continuation: bool = False


class _Reply(Struct):
    content: str


class _Summary(Struct, rename="camel"):
    success: bool = True
    summary: str = ""
    summary_content: str = ""


class _Error(Struct, rename="camel"):
    message: str = ""
    error_type: str = ""
    error_code: str | None = None


class _Reason(Struct):
    reason: str = ""


class _HookEnd(Struct, rename="camel"):
    hook_type: str
    output: _Reason


def read_events(transcript: Transcript, cursor: Cursor, warn: Warn) -> Iterator[Event]:
    state = State.load(cursor)
    reading = Reading(transcript.path, state, warn)
    for offset, record in jsonl.read_records(transcript.path, cursor, Record, warn, _HANDLERS):
        reading.offset = offset
        record.id = record.id or str(offset)
        if record.agent_id:
            state.set_time(record.timestamp)
            yield from tools.subagent_events(reading, record)
        elif handler := _HANDLERS.get(record.type):
            state.set_time(record.timestamp)
            yield from handler(reading, record)
        elif record.type.startswith(("user.", "assistant.")) and not record.type.startswith(_WITHOUT_WORDS):
            warn(NotUnderstood("copilot", f"record of type {record.type:.40}"))
    if reading.todos:
        reading.todos.close()
    title = _title(reading)
    yield from state.context_changes(f"title/{digest(title)}", title=title)
    state.save(cursor)


def _title(reading: Reading) -> str:
    """Return the session's name, unless that is still only the start of its first prompt."""
    name = workspace_field(reading.path, "name")
    if not name or workspace_field(reading.path, "user_named") == "true":
        return name
    if reading.state.first_prompt is None:
        return ""
    first = reading.data_at(reading.state.first_prompt, _Message)
    if not first:
        return ""
    sent = f"{first.content} {first.transformed_content}"
    return "" if _squeezed(name.rstrip(".…"))[:_TITLE_START] in _squeezed(sent) else name


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _folder_events(reading: Reading, record: Record) -> Iterator[Event]:
    if record.type == "session.context_changed":
        folder = reading.data(record, _Folder)
    else:
        start = reading.data(record, _Start)
        folder = start.context if start else None
    if folder:
        yield from reading.state.context_changes(record.id, cwd=folder.cwd, branch=folder.branch)


def _prompt_events(reading: Reading, record: Record) -> Iterator[Event]:
    message, state = reading.data(record, _Message), reading.state
    if not message or message.is_autopilot_continuation:
        return
    if state.hook_reason and state.hook_reason == digest(message.content.strip()):
        state.hook_reason = ""
        return
    mid_turn = message.delivery == "steering"
    if message.source and message.source != "user":
        if not message.source.startswith(_PROGRAM_SOURCES):
            reading.warn(NotUnderstood("copilot", f"message from {message.source.partition('-')[0]:.40}"))
            yield Prompt(record.id, state.at, message.content, mid_turn=mid_turn, unknown_origin=True)
        return
    if state.first_prompt is None:
        state.first_prompt = reading.offset
    command, text = _command_and_text(message)
    yield from prompts_in(text, record.id, state.at, command=command, mid_turn=mid_turn)


def _command_and_text(message: _Message) -> tuple[str, str]:
    """Return the command or skill that Copilot CLI expanded, if it did, and the words that were typed."""
    shown = message.content.strip()
    if shown in (message.transformed_content or shown):
        return "", shown
    if typed := re.fullmatch(_COMMAND, shown):
        return typed[1], typed[2] or ""
    if labelled := re.search(rf"(?ms)^({'|'.join(_COMMAND_LABELS)}): (.*)", shown):
        return _COMMAND_LABELS[labelled[1]], labelled[2]
    return "", shown


def _remember_hook_reason(reading: Reading, record: Record) -> Iterator[Event]:
    hook = decode(record.data, _HookEnd)
    if hook and hook.hook_type == "agentStop" and hook.output.reason:
        reading.state.hook_reason = digest(hook.output.reason.strip())
    return iter(())


def _reply_events(reading: Reading, record: Record) -> Iterator[Event]:
    reply = reading.data(record, _Reply)
    if reply and (text := reply.content.strip()):
        yield Reply(record.id, reading.state.at, text)


def _task_end_events(reading: Reading, record: Record) -> Iterator[Event]:
    """Yield the summary that the model gives to `task_complete`. In autopilot, that is the closing reply."""
    end = reading.data(record, _Summary)
    if end and (text := end.summary.strip()):
        yield Reply(record.id, reading.state.at, text)


def _compaction_events(reading: Reading, record: Record) -> Iterator[Event]:
    compaction = reading.data(record, _Summary)
    if compaction and compaction.success:
        yield Compaction(record.id, reading.state.at, compaction.summary_content)


def _error_events(reading: Reading, record: Record) -> Iterator[Event]:
    error, at = reading.data(record, _Error), reading.state.at
    if not error:
        return
    if error.error_type == "quota" or error.error_code == "user_weekly_rate_limited":
        yield Limit(record.id, at, error.message, reset_time(error.message, at))
    else:
        yield error_event(record.id, at, error.message or error.error_type)


def _abort_events(reading: Reading, record: Record) -> Iterator[Event]:
    abort = reading.data(record, _Reason) or _Reason()
    cause = "Autopilot reached its limit of credits" if abort.reason == "autopilot_credit_limit" else ""
    yield Interrupt(record.id, reading.state.at, cause)


_HANDLERS: dict[str, Callable[[Reading, Record], Iterator[Event]]] = {
    "session.start": _folder_events,
    "session.resume": _folder_events,
    "session.context_changed": _folder_events,
    "user.message": _prompt_events,
    "hook.end": _remember_hook_reason,
    "assistant.message": _reply_events,
    "session.task_complete": _task_end_events,
    "session.compaction_complete": _compaction_events,
    "session.error": _error_events,
    "abort": _abort_events,
    "tool.execution_start": tools.call_events,
    "tool.user_requested": tools.call_events,
    "tool.execution_complete": tools.result_events,
    "human_response.recorded": answers.response_events,
}
