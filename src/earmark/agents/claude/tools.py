"""Claude Code's tool calls and their results."""

import re
from collections.abc import Iterator

from msgspec import Struct

from earmark.agents.claude.answers import answers_before_talking, answers_given, rejection_reason
from earmark.agents.claude.records import Block, Details, Record, TaskArguments
from earmark.agents.claude.unknown import not_understood
from earmark.agents.decoding import decode, decode_output, decode_text
from earmark.agents.jsonl import read_record_at
from earmark.agents.prompts import inside, prompts_in, without_blocks
from earmark.agents.reading import (
    Arguments,
    State,
    head_and_tail,
    make_call,
    make_plan,
    remember,
    step_status,
)
from earmark.model.errors import Warn
from earmark.model.events import Action, Event, Outcome, Plan, Prompt, Proposal, Result, Step

_ACTIONS: dict[str, Action] = {
    "Bash": "run",
    "PowerShell": "run",
    "Write": "create",
    "Edit": "edit",
    "MultiEdit": "edit",
    "NotebookEdit": "edit",
    "Read": "read",
    "Grep": "search",
    "Glob": "search",
    "WebSearch": "search",
    "WebFetch": "fetch",
    "Task": "delegate",
    "Agent": "delegate",
    "AskUserQuestion": "ask",
}
_PLAN_TOOLS = {"TodoWrite", "TaskCreate", "TaskUpdate", "ExitPlanMode"}
_TOOLS_WITH_OUTPUT = {"Bash", "PowerShell", "Task", "Agent"}
_TRACKED_TOOLS = _PLAN_TOOLS | _TOOLS_WITH_OUTPUT | {"AskUserQuestion", "TaskOutput", "TaskStop", "KillShell"}
_REJECTED = ("The user doesn't want to", "User rejected", "Permission for this tool use was denied")
_TASK_OUTCOMES: dict[str, Outcome] = {
    "completed": "ok",
    "failed": "failed",
    "killed": "interrupted",
    "stopped": "interrupted",
}


class ToolState(State, Struct):
    calls: dict[str, tuple[str, int]] = {}
    """The tool and the record's offset, for each call whose result will need a closer look."""
    background: dict[str, str] = {}
    """The call that started each background task."""


def call_events(state: ToolState, block: Block, offset: int) -> list[Event]:
    tool = block.name
    if tool in _TRACKED_TOOLS:
        remember(state.calls, block.id, (tool, offset))
    if tool in _PLAN_TOOLS:
        return _plan_call_events(state, block)
    arguments = decode(block.input, Arguments) or Arguments()
    return [make_call(state, block.id, tool, _ACTIONS.get(tool, "other"), arguments)]


def result_events(state: ToolState, block: Block, record: Record, path: str, warn: Warn) -> list[Event]:
    call = block.tool_use_id
    tool, offset = state.calls.pop(call, ("", 0))
    if tool in _PLAN_TOOLS:
        return list(_plan_result_events(state, block, record, tool, path, offset))
    if tool == "AskUserQuestion":
        return _question_result_events(state, block, record, warn)
    if block.is_error:
        return [_error_result(state, call, _error_text(block))]
    if not tool:
        return [Result(f"{call}/result", state.at, call, "ok")]
    details = decode(record.tool_use_result, Details) or Details()
    if tool not in _TOOLS_WITH_OUTPUT:
        result = Result(f"{call}/result", state.at, call, "ok")
        return [result, *_detail_events(state, call, details, path, offset)]
    background_agent = details.agent_id if details.is_async else ""
    if task := details.background_task_id or background_agent:
        remember(state.background, task, call)
        return []
    output = decode_output(block.content)
    if _ACTIONS[tool] == "delegate":
        output = output.partition("\nagentId: ")[0]
    output = head_and_tail(without_blocks(output, ["system-reminder"]))
    return [Result(f"{call}/result", state.at, call, "interrupted" if details.interrupted else "ok", output)]


def _question_result_events(state: ToolState, block: Block, record: Record, warn: Warn) -> list[Event]:
    call, output = block.tool_use_id, decode_text(block.content)
    if block.is_error:
        return [_error_result(state, call, output), *answers_before_talking(call, state.at, output)]
    result = Result(f"{call}/result", state.at, call, "ok")
    details = decode(record.tool_use_result, Details) or Details()
    if details.answers is None and not details.response and output:
        # The answers are only in what the model was told, mixed with Claude Code's words.
        warn(not_understood("result of", "AskUserQuestion"))
        return [result, Prompt(f"{call}/answers", state.at, output, mid_turn=True, unknown_origin=True)]
    return [result, *answers_given(call, state.at, details)]


def notice_events(state: ToolState, notice: str) -> list[Event]:
    """Return the late result of the call that started the task in a `<task-notification>`."""
    report = inside(notice, "result") or inside(notice, "summary")
    code = re.search(r"exit code (\d{1,9})", inside(notice, "summary"))
    task, status = inside(notice, "task-id"), inside(notice, "status")
    return _end_task(state, task, status, report, int(code[1]) if code else None)


def _end_task(
    state: ToolState, task: str, status: str, report: str = "", code: int | None = None
) -> list[Event]:
    """Return the result of the call that started a background task, if the task has ended."""
    if status not in _TASK_OUTCOMES or task not in state.background:
        return []
    call = state.background.pop(task)
    return [Result(f"{call}/result", state.at, call, _TASK_OUTCOMES[status], head_and_tail(report), code)]


def _detail_events(state: ToolState, call: str, details: Details, path: str, offset: int) -> Iterator[Event]:
    """Yield the end of a background task that the call polled or stopped."""
    if task := details.task:
        yield from _end_task(state, task.task_id, task.status, task.output, task.exitCode)
    elif (block := _read_call(path, offset, call)).name in ("TaskStop", "KillShell"):
        for stopped in (decode(block.input, dict[str, str]) or {}).values():
            yield from _end_task(state, stopped, "stopped")


def _error_text(block: Block) -> str:
    """Return an error without the middle of a very long one, unless it holds the user's words."""
    text = decode_output(block.content)
    return decode_text(block.content) if text.startswith(_REJECTED) else text


def _error_result(state: ToolState, call: str, text: str) -> Result:
    id = f"{call}/result"
    if text.startswith(_REJECTED):
        return Result(id, state.at, call, "rejected", rejection_reason(text))
    if text.startswith(("[Request interrupted", "<tool_use_error>Sibling", "<tool_use_error>Cancelled")):
        return Result(id, state.at, call, "interrupted")
    code = re.match(r"(?:Error: )?Exit code (\d{1,9})\n?", text)
    text = text[code.end() :] if code else inside(text, "tool_use_error") or text
    outcome: Outcome = "interrupted" if "[Request interrupted by user" in text[:60] else "failed"
    return Result(id, state.at, call, outcome, head_and_tail(text), int(code[1]) if code else None)


def _plan_call_events(state: ToolState, block: Block) -> list[Event]:
    if block.name == "TodoWrite":
        listed = decode(block.input, Arguments)
        return [make_plan(block.id, state.at, listed.todos)] if listed else []
    arguments = decode(block.input, TaskArguments) or TaskArguments()
    if block.name == "TaskUpdate" and arguments.status:
        step = Step(str(arguments.task_id), arguments.subject, step_status(arguments.status))
        return [Plan(block.id, state.at, (step,), partial=True)]
    return [Proposal(block.id, state.at, arguments.plan)] if arguments.plan else []


def _plan_result_events(
    state: ToolState, block: Block, record: Record, tool: str, path: str, offset: int
) -> Iterator[Event]:
    call = block.tool_use_id
    details = decode(record.tool_use_result, Details) or Details()
    if tool == "TaskCreate" and details.task:
        # Only the result has the number by which later updates name the task.
        yield Plan(call, state.at, (Step(str(details.task.id), details.task.subject),), partial=True)
    elif tool == "ExitPlanMode":
        proposed = decode(_read_call(path, offset, call).input, TaskArguments) or TaskArguments()
        failure = _error_result(state, call, _error_text(block)) if block.is_error else None
        # The user may have edited the plan before approving it.
        plan = details.plan or proposed.plan
        tool_failed = failure is not None and failure.outcome == "failed"
        if plan and not tool_failed:
            yield Proposal(f"{call}/verdict", state.at, plan, "rejected" if failure else "approved")
        if failure and failure.outcome == "rejected" and failure.text:
            yield from prompts_in(failure.text, f"{call}/feedback", state.at, mid_turn=True)


def _read_call(path: str, offset: int, call: str) -> Block:
    """Read a call again from its record; an empty block if it is not there."""
    record = read_record_at(path, offset, Record)
    if record and record.message and isinstance(record.message.content, list):
        for block in record.message.content:
            if block.id == call:
                return block
    return Block()
