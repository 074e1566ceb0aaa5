"""Gemini CLI's tool calls and their results."""

import re
from collections.abc import Callable, Iterator

from msgspec import Struct, field

from earmark.agents.decoding import decode
from earmark.agents.gemini.records import Record, ToolCall
from earmark.agents.plan_files import PlanFile, rebuild_plan
from earmark.agents.prompts import prompts_in, without_blocks
from earmark.agents.reading import (
    Arguments,
    State,
    head_and_tail,
    make_answers,
    make_call,
    make_plan,
    remember,
)
from earmark.model.events import Action, Event, Outcome, Proposal, Result

ACTIONS: dict[str, Action] = {
    "run_shell_command": "run",
    "write_file": "create",
    "replace": "edit",
    "read_file": "read",
    "glob": "search",
    "grep_search": "search",
    "search_file_content": "search",
    "list_directory": "search",
    "google_web_search": "search",
    "web_fetch": "fetch",
    "invoke_agent": "delegate",
    "delegate_to_agent": "delegate",
    "codebase_investigator": "delegate",
    "ask_user": "ask",
}
_FINISHED = ("success", "error", "cancelled")
_SHELL_FIELD = r"(?m)^(?:Error: \(none\)|(?:Exit Code|Signal|Background PIDs|Process Group PGID): .*)$\n?"

ReadMessage = Callable[[int], Record | None]
"""Reads the message at a position in the transcript again."""


class ToolState(State, Struct):
    calls: dict[str, bool] = {}
    """Whether each recent call has finished. Its message is written again at every change."""
    plan: PlanFile = field(default_factory=PlanFile)


class _Response(Struct):
    output: str = ""
    error: str = ""


class _FunctionResponse(Struct):
    response: _Response


class _Part(Struct, rename="camel"):
    function_response: _FunctionResponse | None = None


class _TaskArguments(Struct):
    prompt: str = ""
    objective: str = ""


class _Answers(Struct):
    answers: dict[int, str] = {}


def tool_events(
    state: ToolState, message: Record, position: int, read_message: ReadMessage
) -> Iterator[Event]:
    for number, call in enumerate(message.tool_calls or ()):
        id = f"{message.id}/{number}"
        key = call.id or id
        if state.calls.get(key):
            continue  # It had finished in an earlier copy of the message.
        is_new = key not in state.calls
        arguments = decode(call.args, Arguments) or Arguments()
        action = ACTIONS.get(call.name, "other")
        remember(state.calls, key, call.status in _FINISHED)
        if call.name == "write_todos":
            if is_new and arguments.todos:
                yield make_plan(id, state.at, arguments.todos)
            continue
        if call.name == "exit_plan_mode" and (plan := _current_plan(state, read_message)):
            if is_new:
                yield Proposal(id, state.at, plan)
            yield from _verdict_events(state, id, plan, _response_text(call))
            continue
        if call.status == "success" and action in ("create", "edit") and arguments.file.endswith(".md"):
            # In plan mode a bare name means the plans folder, which only the response tells.
            written = re.search(r"file: (.+?\.md)\b", _response_text(call)[:1000])
            state.plan.track(action, written[1] if written else arguments.file, str(position), number)
        if is_new:
            if action in ("delegate", "fetch"):
                task = decode(call.args, _TaskArguments) or _TaskArguments()
                arguments.description = (task.objective or task.prompt).partition("\n")[0]
            yield make_call(state, id, call.name, action, arguments)
        if call.status in _FINISHED:
            yield from _result_events(state, id, call, action, arguments)
        if call.name == "exit_plan_mode":
            yield from _feedback_events(state, id, _response_text(call))


def _result_events(
    state: ToolState, id: str, call: ToolCall, action: Action, arguments: Arguments
) -> Iterator[Event]:
    if call.status == "success" and action not in ("run", "delegate", "ask"):
        yield Result(f"{id}/result", state.at, id, "ok")
        return
    text = _response_text(call)
    outcome: Outcome = "failed" if call.status == "error" else "ok"
    code = None
    if call.status == "cancelled":
        outcome = "rejected" if re.search("denied|did not allow", text) else "interrupted"
        text = ""
    elif action == "run":
        # The tool succeeds whenever the command could be started.
        text, code = output_and_exit_code(text)
        outcome = "failed" if code else outcome
    if action == "ask":
        yield Result(f"{id}/result", state.at, id, outcome)
        response = decode(text.encode(), _Answers) or _Answers()
        answers = {number: [answer] for number, answer in response.answers.items()}
        yield from make_answers(id, state.at, arguments.questions, answers)
    else:
        yield Result(f"{id}/result", state.at, id, outcome, head_and_tail(text), code)


def output_and_exit_code(response: str) -> tuple[str, int | None]:
    """Return the two ends of a command's output, and its exit code, from the shell tool's response."""
    codes = re.findall(r"(?m)^Exit Code: (-?\d{1,10})$", response[-300:])
    output = re.split(r"(?m)^Output: ", response, maxsplit=1)[-1]
    return re.sub(_SHELL_FIELD, "", head_and_tail(output)).strip(), int(codes[-1]) if codes else None


def _response_text(call: ToolCall) -> str:
    parts = decode(call.result, list[_Part]) or []
    response = next(
        (part.function_response.response for part in parts if part.function_response), _Response()
    )
    text = without_blocks(response.error or response.output, ["hook_context"])
    return text.removeprefix("<untrusted_context>").removesuffix("</untrusted_context>").strip()


def _current_plan(state: ToolState, read_message: ReadMessage) -> str:
    call_arguments = []
    for position, number in state.plan.calls:
        message = read_message(int(position))
        if message and message.tool_calls:
            call_arguments.append(message.tool_calls[number].args)
    return rebuild_plan(call_arguments)


def _verdict_events(state: ToolState, id: str, plan: str, response: str) -> Iterator[Event]:
    if response.startswith(("Plan approved", "Plan rejected")):
        approved = response.startswith("Plan approved")
        yield Proposal(f"{id}/verdict", state.at, plan, "approved" if approved else "rejected")
        yield from _feedback_events(state, id, response)


def _feedback_events(state: ToolState, id: str, response: str) -> Iterator[Event]:
    """Yield what the user said of a plan."""
    feedback = response.partition("User feedback:")[2].partition("\n\nThe plan is")[0]
    yield from prompts_in(feedback, f"{id}/feedback", state.at, mid_turn=True)
