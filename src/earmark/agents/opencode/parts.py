"""The parts of OpenCode's messages, and the events of a tool call."""

from collections.abc import Iterator
from typing import Any

from msgspec import Raw, Struct, field

from earmark.agents.decoding import NULL, decode, epoch_time
from earmark.agents.opencode.storage import Storage, Times
from earmark.agents.plans import PlanFile, plan_text
from earmark.agents.prompts import inside
from earmark.agents.reading import (
    USER_SHELL,
    Arguments,
    State,
    answers_to,
    call_of,
    head_and_tail,
    patch_calls,
    plan_of,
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


class Progress(Struct):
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
    state: Progress = field(default_factory=Progress)

    @property
    def under_way(self) -> bool:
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


def tool_events(state: ToolState, storage: Storage, message: str, number: int, part: Part) -> Iterator[Event]:
    id, progress = f"{message}/{number}", part.state
    if progress.status == "pending":  # Its arguments are still arriving.
        return
    state.at = epoch_time((progress.time.start or 0) / 1000) or state.at
    given = decode(progress.input, Arguments) or Arguments()
    if part.tool == "todowrite":
        yield plan_of(id, state.at, given.todos)
        return
    if part.tool == "plan_exit" and (plan := _plan(state, storage)):
        yield Proposal(id, state.at, plan)
        if not part.under_way:
            yield Proposal(f"{id}/verdict", state.at, plan, "rejected" if progress.error else "approved")
        return
    action = _ACTIONS.get(part.tool, "other")
    if progress.status == "completed":
        state.plan.note(action, given.file, message, number)
    patch = (decode(progress.input, _Patch) or _Patch()).patch_text
    calls = patch_calls(id, state.at, part.tool, patch) or [
        call_of(state, id, USER_SHELL if state.users_call else part.tool, action, given)
    ]
    yield from calls
    if part.under_way:
        return
    state.at = epoch_time((progress.time.end or 0) / 1000) or state.at
    metadata = decode(progress.metadata, _Metadata) or _Metadata()
    code = metadata.exit if isinstance(metadata.exit, int) else None
    outcome, text = _outcome(progress, metadata, action, code)
    for call in calls:
        yield Result(f"{call.id}/result", state.at, call.id, outcome, text, code)
    yield from answers_to(id, state.at, given.questions, dict(enumerate(metadata.answers)))


def _plan(state: ToolState, storage: Storage) -> str:
    stored = (part for message, n in state.plan.calls for part in storage.message(message).parts[n : n + 1])
    return plan_text(part.state.input for data in stored if (part := decode(data, Part)))


def _outcome(
    progress: Progress, metadata: _Metadata, action: Action, code: int | None
) -> tuple[Outcome, str]:
    error = progress.error.removeprefix("Error: ")
    if error.startswith(("The user rejected", "The user dismissed")):
        return "rejected", error.partition("with the following feedback: ")[2]
    if metadata.interrupted or error == "Tool execution aborted":
        return "interrupted", ""
    if progress.status == "error":
        return "failed", head_and_tail(error)
    output = decode(progress.output, str) or "" if action in ("run", "delegate") else ""
    if action == "delegate":
        output = inside(output, "task_result") or output
    return "failed" if code else "ok", head_and_tail(output)
