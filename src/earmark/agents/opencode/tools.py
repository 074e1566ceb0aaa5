"""The events of OpenCode's tool calls."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field

from earmark.agents.decoding import EPOCH, decode, decode_text, epoch_time
from earmark.agents.opencode.records import CallState, Part
from earmark.agents.opencode.storage import Storage
from earmark.agents.plan_files import PlanFile, rebuild_plan
from earmark.agents.prompts import inside, prompts_in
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
    "shell": "run",
    USER_SHELL: "run",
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
    "subagent": "delegate",
    "question": "ask",
}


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
            yield from prompts_in(_feedback(call_state), f"{id}/feedback", state.at, mid_turn=True)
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


def edited_file(part: Part) -> str:
    """Return the file that a part changes, as its call names it; of several, the last."""
    if _ACTIONS.get(part.tool) in ("create", "edit"):
        return (decode(part.state.input, Arguments) or Arguments()).file
    patch = (decode(part.state.input, _Patch) or _Patch()).patch_text
    calls = patch_calls("", EPOCH, part.tool, patch)
    return calls[-1].target if calls else ""


def _current_plan(state: ToolState, storage: Storage) -> str:
    call_arguments = []
    for message, number in state.plan.calls:
        parts = storage.message(message).parts
        if number < len(parts) and (part := parts[number]):
            call_arguments.append(part.state.input)
    return rebuild_plan(call_arguments)


def _feedback(call_state: CallState) -> str:
    """Return the reason that the user typed when they rejected a call."""
    return call_state.error.partition("with the following feedback: ")[2]


def _outcome(
    call_state: CallState, metadata: _Metadata, action: Action, code: int | None
) -> tuple[Outcome, str]:
    error = call_state.error.removeprefix("Error: ")
    if error.startswith(("The user rejected", "The user dismissed", "The user declined")):
        return "rejected", _feedback(call_state)
    if metadata.interrupted or error == "Tool execution aborted":
        return "interrupted", ""
    if call_state.status == "error":
        return "failed", head_and_tail(error)
    output = decode_text(call_state.output) if action in ("run", "delegate") else ""
    if action == "delegate":
        output = inside(output, "task_result") or output
    return "failed" if code else "ok", head_and_tail(output)
