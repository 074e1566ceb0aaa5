"""Copilot CLI's tool calls and their results, as events."""

import re
from collections.abc import Iterator

from msgspec import Raw, Struct, field

from earmark.agents.copilot.records import OpenCall, Reading, Record
from earmark.agents.copilot.todos import TodoList
from earmark.agents.decoding import NULL, decode, decode_output, digest, is_string
from earmark.agents.reading import USER_SHELL, Arguments, head_and_tail, make_call, patch_calls, remember
from earmark.model.events import Action, Answer, Call, Event, Outcome, Plan, Proposal, Result

_ACTIONS: dict[str, Action] = {
    "bash": "run",
    "powershell": "run",
    USER_SHELL: "run",
    "view": "read",
    "create": "create",
    "edit": "edit",
    "grep": "search",
    "rg": "search",
    "glob": "search",
    "web_search": "search",
    "web_fetch": "fetch",
    "task": "delegate",
    "ask_user": "ask",
}
_READS_SHELL = ("read_bash", "read_powershell")
_NO_CALL = (*_READS_SHELL, "exit_plan_mode", "report_intent", "task_complete")
_CHANGES_TODOS = r"(?i)\b(?:into|update(?:\s+or\s+\w+)?|delete\s+from|table)\s+\W?todos\b"
_SHELL_END = r"\n?<(?:shellId: (\S+) completed|exited) with exit code (-?\d{1,10})>\s*\Z"
_STILL_RUNS = r"<command [^<>]*shellId: ([^\s>]+)[^<>]*>\s*\Z"
_REJECTED = "The user rejected this tool call"


class _Start(Struct, rename="camel"):
    tool_call_id: str
    tool_name: str
    arguments: Raw = NULL
    mcp_server_name: str | None = None
    mcp_tool_name: str | None = None


class _Arguments(Arguments):
    file_text: Raw = NULL
    mode: str = ""
    message: str = ""
    question: str = ""
    summary: str = ""
    input: str = ""


class _Output(Struct):
    content: Raw = NULL


class _Error(Struct):
    message: Raw = NULL
    code: str | None = None


class _Shell(Struct, rename="camel"):
    exit_code: int | None = None


class _End(Struct, rename="camel"):
    tool_call_id: str
    success: bool = True
    result: _Output | None = None
    error: _Error | None = None
    shell_execution: _Shell = field(default_factory=_Shell)


class _SubagentStep(Struct, rename="camel"):
    tool_call_id: str = ""
    parent_tool_call_id: str = ""
    content: Raw = NULL


def call_events(reading: Reading, record: Record) -> Iterator[Event]:
    start, state = reading.data(record, _Start), reading.state
    if not start:
        return
    tool = USER_SHELL if record.type == "tool.user_requested" else start.tool_name
    if start.mcp_server_name == "earmark":
        tool = f"earmark_{start.mcp_tool_name}"
    arguments = decode(start.arguments, _Arguments) or _Arguments()
    calls: list[Call] = []
    if tool == "apply_patch":
        patch = decode(start.arguments, str) if is_string(start.arguments) else arguments.input
        calls = patch_calls(record.id, state.at, tool, patch or "")
    elif tool == "ask_user":
        calls = [Call(record.id, state.at, "ask", tool, arguments.message or arguments.question)]
    elif tool == "sql" and re.search(_CHANGES_TODOS, arguments.query):
        tool = "todos"
    elif tool == "exit_plan_mode" and arguments.summary:
        yield Proposal(record.id, state.at, arguments.summary)
    elif tool not in _NO_CALL:
        arguments.content = arguments.file_text
        arguments.is_background = arguments.mode in ("async", "background")
        if tool == USER_SHELL:
            arguments.description = ""
        calls = [make_call(state, record.id, tool, _ACTIONS.get(tool, "other"), arguments)]
    ids = [call.id for call in calls]
    remember(state.calls, start.tool_call_id, OpenCall(tool, ids, reading.offset, arguments.is_background))
    yield from calls


def result_events(reading: Reading, record: Record) -> Iterator[Event]:
    end, state = reading.data(record, _End), reading.state
    call = state.calls.get(end.tool_call_id) if end else None
    if not end or not call:
        return
    if call.tool == "task" and call.is_background and end.success:
        return  # The subagent has only started.
    del state.calls[end.tool_call_id]
    action = _ACTIONS.get(call.tool)
    if call.tool == "todos":
        if end.success:
            yield from _todo_events(reading, record, call)
    elif end.error and end.error.code in ("denied", "rejected"):
        text = decode_output(end.error.message)
        # A rule, or a run with nobody to ask, also denies a call.
        if text.startswith(_REJECTED):
            yield from _results(reading, call.events, "rejected", text.partition("User feedback: ")[2])
        else:
            yield from _results(reading, call.events, "failed", text)
    elif action == "run" or call.tool in _READS_SHELL:
        yield from _command_events(reading, call, end)
    elif end.success:
        if action == "ask" and not call.is_answered:
            yield from _answer_in_result(reading, record, call, _text(end))
        yield from _results(reading, call.events, "ok", _text(end) if action == "delegate" else "")
    else:
        yield from _results(reading, call.events, "failed", _text(end))


def subagent_events(reading: Reading, record: Record) -> Iterator[Event]:
    """Yield the report of a subagent that ran in the background. Its other steps are not the session's."""
    if record.type not in ("assistant.message", "subagent.completed", "subagent.failed"):
        return
    step = decode(record.data, _SubagentStep) or _SubagentStep()
    key = step.parent_tool_call_id or step.tool_call_id
    call = reading.state.calls.get(key)
    if not call or not call.is_background:
        return
    if record.type == "assistant.message":
        call.offset = reading.offset
        return
    del reading.state.calls[key]
    report = reading.data_at(call.offset, _SubagentStep) or _SubagentStep()
    outcome: Outcome = "ok" if record.type == "subagent.completed" else "failed"
    yield from _results(reading, call.events, outcome, decode_output(report.content))


def _command_events(reading: Reading, call: OpenCall, end: _End) -> Iterator[Event]:
    """Yield a command's result. A slow one ends in the answer of a later `read_bash`."""
    shells, text, code = reading.state.shells, _text(end), end.shell_execution.exit_code
    events = call.events
    if ended := re.search(_SHELL_END, text):
        text, code = text[: ended.start()], int(ended[2])
        started = shells.pop(digest(ended[1] or ""), None)
        if started and not events:
            events = [started]
    elif code is None and (running := re.search(_STILL_RUNS, text)):
        if events:
            remember(shells, digest(running[1]), events[0])
        return
    yield from _results(reading, events, "failed" if code or not end.success else "ok", text, code)


def _answer_in_result(reading: Reading, record: Record, call: OpenCall, text: str) -> Iterator[Event]:
    """Yield the answer to a question, where it has no record of its own."""
    if answer := re.fullmatch(r"(?s)User (selected|responded): (.+)", text):
        asked = _arguments_at(reading, call.offset)
        typed = answer[1] == "responded" and bool(asked.question)  # A form's answer is `field=value`.
        yield Answer(record.id, reading.state.at, asked.question or asked.message, answer[2], typed=typed)


def _todo_events(reading: Reading, record: Record, call: OpenCall) -> Iterator[Event]:
    if reading.todos is None:
        reading.todos = TodoList()
        for offset in reading.state.todo_changes:
            reading.todos.change(_arguments_at(reading, offset).query)
    reading.state.todo_changes.append(call.offset)
    reading.todos.change(_arguments_at(reading, call.offset).query)
    yield Plan(record.id, reading.state.at, reading.todos.steps())


def _arguments_at(reading: Reading, offset: int) -> _Arguments:
    start = reading.data_at(offset, _Start)
    arguments = decode(start.arguments, _Arguments) if start else None
    return arguments or _Arguments()


def _text(end: _End) -> str:
    if end.error:
        return decode_output(end.error.message)
    return decode_output(end.result.content) if end.result else ""


def _results(
    reading: Reading, calls: list[str], outcome: Outcome, text: str, code: int | None = None
) -> Iterator[Result]:
    for call in calls:
        yield Result(f"{call}/result", reading.state.at, call, outcome, head_and_tail(text).strip(), code)
