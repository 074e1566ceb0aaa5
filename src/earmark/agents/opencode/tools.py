"""The parts of OpenCode's messages, and the events of a tool call."""

from collections.abc import Iterator
from typing import Any

from msgspec import Raw, Struct, field

from earmark.agents.decoding import NULL, decode, epoch_time
from earmark.agents.opencode.storage import Storage, Times
from earmark.agents.plan_files import PlanFile, rebuild_plan
from earmark.agents.prompts import inside
from earmark.agents.reading import (
    USER_SHELL,
    Arguments,
    State,
    head_and_tail,
    make_answers,
    make_call,
    make_plan,
    patch_calls,
)
from earmark.model.events import Action, Event, Outcome, Proposal, Result

_ACTIONS: dict[str, Action] = {
    "bash": "run",
    "write": "create",
    "edit": "edit",
    "multiedit": "edit",
    "read": "read",
    "grep": "search",
    "glob": "search",
    "list": "search",
    "websearch": "search",
    "webfetch": "fetch",
    "task": "delegate",
    "question": "ask",
}


class CallState(Struct):
    status: str = ""
    input: Raw = NULL
    output: Raw = NULL
    error: str = ""
    metadata: Raw = NULL
    time: Times = field(default_factory=Times)


class Part(Struct):
    type: str = ""
    text: str = ""
    synthetic: bool = False
    ignored: bool = False
    time: Times | None = None
    tool: str = ""
    state: CallState = field(default_factory=CallState)

    @property
    def is_unfinished(self) -> bool:
        if self.type == "tool":
            return self.state.status not in ("completed", "error")
        return self.type == "text" and self.time is not None and self.time.end is None


class _Metadata(Struct):
    exit: Any = None
    interrupted: bool = False
    answers: list[list[str]] = []


class _Patch(Struct, rename="camel"):
    patch_text: str = ""


class ToolState(State, Struct):
    plan: PlanFile = field(default_factory=PlanFile)
    users_call: bool = False
    """The user ran the next call with `!`."""


def tool_events(state: ToolState, storage: Storage, message: str, number: int, part: Part) -> Iterator[Event]:
    id, call_state = f"{message}/{number}", part.state
    if call_state.status == "pending":  # Its arguments are still arriving.
        return
    state.at = epoch_time((call_state.time.start or 0) / 1000) or state.at
    arguments = decode(call_state.input, Arguments) or Arguments()
    if part.tool == "todowrite":
        yield make_plan(id, state.at, arguments.todos)
        return
    if part.tool == "plan_exit" and (plan := _current_plan(state, storage)):
        yield Proposal(id, state.at, plan)
        if not part.is_unfinished:
            yield Proposal(f"{id}/verdict", state.at, plan, "rejected" if call_state.error else "approved")
        return
    action = _ACTIONS.get(part.tool, "other")
    if call_state.status == "completed":
        state.plan.track(action, arguments.file, message, number)
    patch = (decode(call_state.input, _Patch) or _Patch()).patch_text
    calls = patch_calls(id, state.at, part.tool, patch)
    if not calls:
        tool = USER_SHELL if state.users_call else part.tool
        calls = [make_call(state, id, tool, action, arguments)]
    yield from calls
    if part.is_unfinished:
        return
    state.at = epoch_time((call_state.time.end or 0) / 1000) or state.at
    metadata = decode(call_state.metadata, _Metadata) or _Metadata()
    code = metadata.exit if isinstance(metadata.exit, int) else None
    outcome, text = _outcome(call_state, metadata, action, code)
    for call in calls:
        yield Result(f"{call.id}/result", state.at, call.id, outcome, text, code)
    yield from make_answers(id, state.at, arguments.questions, dict(enumerate(metadata.answers)))


def _current_plan(state: ToolState, storage: Storage) -> str:
    call_arguments = []
    for message, number in state.plan.calls:
        parts = storage.message(message).parts
        if number < len(parts) and (part := decode(parts[number], Part)):
            call_arguments.append(part.state.input)
    return rebuild_plan(call_arguments)


def _outcome(
    call_state: CallState, metadata: _Metadata, action: Action, code: int | None
) -> tuple[Outcome, str]:
    error = call_state.error.removeprefix("Error: ")
    if error.startswith(("The user rejected", "The user dismissed")):
        return "rejected", error.partition("with the following feedback: ")[2]
    if metadata.interrupted or error == "Tool execution aborted":
        return "interrupted", ""
    if call_state.status == "error":
        return "failed", head_and_tail(error)
    output = (decode(call_state.output, str) or "") if action in ("run", "delegate") else ""
    if action == "delegate":
        output = inside(output, "task_result") or output
    return "failed" if code else "ok", head_and_tail(output)
