"""Gemini CLI's tool calls and their results."""

import re
from collections.abc import Callable, Iterator

from msgspec import Struct, field

from earmark.agents.decoding import decode
from earmark.agents.gemini.records import Record, ToolCall
from earmark.agents.plans import PlanFile, plan_text
from earmark.agents.prompts import prompts_in, without_blocks
from earmark.agents.reading import Arguments, State, answers_to, call_of, head_and_tail, plan_of, remember
from earmark.model.events import Action, Event, Outcome, Proposal, Result

_ACTIONS: dict[str, Action] = {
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

Earlier = Callable[[int], Record | None]
"""Reads the message at a place in the transcript again."""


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


class _Given(Struct):
    prompt: str = ""
    objective: str = ""


class _Answers(Struct):
    answers: dict[int, str] = {}


def tool_events(state: ToolState, message: Record, place: int, earlier: Earlier) -> Iterator[Event]:
    for number, call in enumerate(message.tool_calls or ()):
        id = f"{message.id}/{number}"
        key = call.id or id
        finished = state.calls.get(key)
        if finished:
            continue
        given = decode(call.args, Arguments) or Arguments()
        action = _ACTIONS.get(call.name, "other")
        remember(state.calls, key, call.status in _FINISHED)
        if call.name == "write_todos":
            if finished is None and given.todos:
                yield plan_of(id, state.at, given.todos)
            continue
        if call.name == "exit_plan_mode" and (plan := _plan(state, earlier)):
            if finished is None:
                yield Proposal(id, state.at, plan)
            yield from _verdict(state, id, plan, _response(call))
            continue
        if call.status == "success" and action in ("create", "edit") and given.file.endswith(".md"):
            # In plan mode a bare name means the plans folder, which only the response tells.
            written = re.search(r"file: (.+?\.md)\b", _response(call)[:1000])
            state.plan.note(action, written[1] if written else given.file, str(place), number)
        if finished is None:
            if action in ("delegate", "fetch"):
                task = decode(call.args, _Given) or _Given()
                given.description = (task.objective or task.prompt).partition("\n")[0]
            yield call_of(state, id, call.name, action, given)
        if call.status in _FINISHED:
            yield from _results(state, id, call, action, given)


def _results(state: ToolState, id: str, call: ToolCall, action: Action, given: Arguments) -> Iterator[Event]:
    if call.status == "success" and action not in ("run", "delegate", "ask"):
        yield Result(f"{id}/result", state.at, id, "ok")
        return
    text = _response(call)
    outcome: Outcome = "failed" if call.status == "error" else "ok"
    code = None
    if call.status == "cancelled":
        outcome, text = "rejected" if re.search("denied|did not allow", text) else "interrupted", ""
    elif action == "run":
        # The tool succeeds whenever the command could be started.
        codes = re.findall(r"(?m)^Exit Code: (-?\d{1,10})$", text[-300:])
        code = int(codes[-1]) if codes else None
        outcome = "failed" if code else outcome
        text = re.sub(
            _SHELL_FIELD, "", head_and_tail(re.split(r"(?m)^Output: ", text, maxsplit=1)[-1])
        ).strip()
    picks = (decode(text.encode(), _Answers) or _Answers()).answers if action == "ask" else {}
    yield Result(f"{id}/result", state.at, id, outcome, "" if action == "ask" else head_and_tail(text), code)
    yield from answers_to(id, state.at, given.questions, {number: [pick] for number, pick in picks.items()})


def _response(call: ToolCall) -> str:
    parts = decode(call.result, list[_Part]) or []
    response = next(
        (part.function_response.response for part in parts if part.function_response), _Response()
    )
    text = without_blocks(response.error or response.output, ["hook_context"])
    return text.removeprefix("<untrusted_context>").removesuffix("</untrusted_context>").strip()


def _plan(state: ToolState, earlier: Earlier) -> str:
    messages = ((earlier(int(place)), number) for place, number in state.plan.calls)
    return plan_text(message.tool_calls[n].args for message, n in messages if message and message.tool_calls)


def _verdict(state: ToolState, id: str, plan: str, response: str) -> Iterator[Event]:
    if response.startswith(("Plan approved", "Plan rejected")):
        approved = response.startswith("Plan approved")
        yield Proposal(f"{id}/verdict", state.at, plan, "approved" if approved else "rejected")
        feedback = response.partition("User feedback:")[2].partition("\n\nThe plan is")[0]
        yield from prompts_in(feedback, f"{id}/feedback", state.at, mid_turn=True)
