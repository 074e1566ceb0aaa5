"""Claude Code's tool calls and their results."""

import re
from collections.abc import Iterator

from msgspec import Struct

from earmark.agents.claude.records import Block, Details, Record, TaskArguments
from earmark.agents.decoding import decode, output_in
from earmark.agents.lines import record_at
from earmark.agents.prompts import inside, prompts_in, without_blocks
from earmark.agents.reading import (
    Arguments,
    State,
    answers_to,
    call_of,
    head_and_tail,
    plan_of,
    remember,
    step_status,
)
from earmark.model.events import Action, Event, Outcome, Plan, Proposal, Result, Step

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
_PLANNING = {"TodoWrite", "TaskCreate", "TaskUpdate", "ExitPlanMode"}
_REPORTING = {"Bash", "PowerShell", "Task", "Agent"}
_WATCHED = _PLANNING | _REPORTING | {"AskUserQuestion", "TaskOutput", "TaskStop", "KillShell"}
_REJECTED = ("The user doesn't want to", "User rejected", "Permission for this tool use was denied")
_ENDINGS: dict[str, Outcome] = {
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
    if tool in _WATCHED:
        remember(state.calls, block.id, (tool, offset))
    if tool in _PLANNING:
        return _planning(state, block)
    given = decode(block.input, Arguments) or Arguments()
    return [call_of(state, block.id, tool, _ACTIONS.get(tool, "other"), given)]


def result_events(state: ToolState, block: Block, record: Record, path: str) -> list[Event]:
    call = block.tool_use_id
    tool, offset = state.calls.pop(call, ("", 0))
    if tool in _PLANNING:
        return list(_planned(state, block, record, tool, path, offset))
    if block.is_error:
        return [_failure(state, call, output_in(block.content))]
    if not tool:
        return [Result(f"{call}/result", state.at, call, "ok")]
    details = decode(record.tool_use_result, Details) or Details()
    if tool not in _REPORTING:
        return [Result(f"{call}/result", state.at, call, "ok"), *_learned(state, call, details, path, offset)]
    if task := details.background_task_id or (details.is_async and details.agent_id):
        remember(state.background, task, call)
        return []
    output = output_in(block.content)
    if _ACTIONS[tool] == "delegate":
        output = output.partition("\nagentId: ")[0]
    output = head_and_tail(without_blocks(output, ["system-reminder"]))
    return [Result(f"{call}/result", state.at, call, "interrupted" if details.interrupted else "ok", output)]


def notice_events(state: ToolState, notice: str) -> list[Event]:
    """A `<task-notification>` is the late result of the call that started the task."""
    report = inside(notice, "result") or inside(notice, "summary")
    code = re.search(r"exit code (\d{1,9})", inside(notice, "summary"))
    task, status = inside(notice, "task-id"), inside(notice, "status")
    return _ended(state, task, status, report, int(code[1]) if code else None)


def _ended(
    state: ToolState, task: str, status: str, report: str = "", code: int | None = None
) -> list[Event]:
    if status not in _ENDINGS or task not in state.background:
        return []
    call = state.background.pop(task)
    return [Result(f"{call}/result", state.at, call, _ENDINGS[status], head_and_tail(report), code)]


def _learned(state: ToolState, call: str, details: Details, path: str, offset: int) -> Iterator[Event]:
    if details.answers:
        given = (details.answers.get(question.question, "") for question in details.questions)
        by_number = {n: [text] if isinstance(text, str) else text for n, text in enumerate(given)}
        yield from answers_to(call, state.at, details.questions, by_number)
    elif task := details.task:
        yield from _ended(state, task.task_id, task.status, task.output, task.exitCode)
    elif (block := _earlier_call(path, offset, call)).name in ("TaskStop", "KillShell"):
        for stopped in (decode(block.input, dict[str, str]) or {}).values():
            yield from _ended(state, stopped, "stopped")


def _failure(state: ToolState, call: str, text: str) -> Result:
    id = f"{call}/result"
    if text.startswith(_REJECTED):
        return Result(id, state.at, call, "rejected", _reason(text))
    if text.startswith(("[Request interrupted", "<tool_use_error>Sibling", "<tool_use_error>Cancelled")):
        return Result(id, state.at, call, "interrupted")
    code = re.match(r"(?:Error: )?Exit code (\d{1,9})\n?", text)
    text = text[code.end() :] if code else inside(text, "tool_use_error") or text
    outcome: Outcome = "interrupted" if "[Request interrupted by user" in text[:60] else "failed"
    return Result(id, state.at, call, outcome, head_and_tail(text), int(code[1]) if code else None)


def _reason(rejection: str) -> str:
    reason = without_blocks(rejection.partition("user said:")[2], ["system-reminder"])
    reason = reason.partition("\n\nNote: The user's next message")[0]
    # Choosing to talk a question over sends these words in the user's name.
    return "" if reason.startswith(("The user wants to clarify", "The user has indicated")) else reason


def _planning(state: ToolState, block: Block) -> list[Event]:
    if block.name == "TodoWrite":
        listed = decode(block.input, Arguments)
        return [plan_of(block.id, state.at, listed.todos)] if listed else []
    given = decode(block.input, TaskArguments) or TaskArguments()
    if block.name == "TaskUpdate" and given.status:
        step = Step(str(given.task_id), given.subject, step_status(given.status))
        return [Plan(block.id, state.at, (step,), partial=True)]
    return [Proposal(block.id, state.at, given.plan)] if given.plan else []


def _planned(
    state: ToolState, block: Block, record: Record, tool: str, path: str, offset: int
) -> Iterator[Event]:
    call = block.tool_use_id
    details = decode(record.tool_use_result, Details) or Details()
    if tool == "TaskCreate" and details.task:
        # Only the result has the number by which later updates name the task.
        yield Plan(call, state.at, (Step(str(details.task.id), details.task.subject),), partial=True)
    elif tool == "ExitPlanMode":
        proposed = decode(_earlier_call(path, offset, call).input, TaskArguments) or TaskArguments()
        failure = _failure(state, call, output_in(block.content)) if block.is_error else None
        # The user may have edited the plan before approving it.
        if (plan := details.plan or proposed.plan) and not (failure and failure.outcome == "failed"):
            yield Proposal(f"{call}/verdict", state.at, plan, "rejected" if failure else "approved")
        if failure and failure.outcome == "rejected" and failure.text:
            yield from prompts_in(failure.text, f"{call}/feedback", state.at, mid_turn=True)


def _earlier_call(path: str, offset: int, call: str) -> Block:
    record = record_at(path, offset, Record)
    blocks = record.message.content if record and record.message else ""
    return next((block for block in blocks if isinstance(block, Block) and block.id == call), Block())
