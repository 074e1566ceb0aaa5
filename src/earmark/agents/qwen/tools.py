"""Qwen Code's tool calls and their results. Most tools are Gemini CLI's."""

import re
from collections.abc import Iterator
from html import unescape

from msgspec import Raw, Struct

from earmark.agents import jsonl
from earmark.agents.decoding import NULL, decode, decode_output
from earmark.agents.gemini import tools as gemini
from earmark.agents.prompts import inside, without_blocks
from earmark.agents.qwen.records import CallResult, FunctionCall, FunctionResponse, Record
from earmark.agents.reading import (
    Arguments,
    State,
    head_and_tail,
    make_answers,
    make_call,
    make_plan,
    remember,
)
from earmark.model.events import Action, Event, Interrupt, Outcome, Proposal, Result

_ACTIONS: dict[str, Action] = gemini.ACTIONS | {
    "edit": "edit",
    "notebook_edit": "edit",
    "web_search": "search",
    "agent": "delegate",
    "task": "delegate",
    "ask_user_question": "ask",
}
_STARTED_IN_BACKGROUND = r"Background (?:shell started|agent launched successfully)\.\n(?:task_)?id: (\S+)"
_TASK_OUTCOMES: dict[str, Outcome] = {"completed": "ok", "failed": "failed", "cancelled": "interrupted"}


class ToolState(State, Struct):
    calls: dict[str, tuple[str, str, int, int]] = {}
    """The event, tool, record offset and part of each open call, by an id that some providers use again."""
    background: dict[str, str] = {}
    """The call that started each background task."""


class _Bridged(Struct):
    """The arguments of `tool_call`, through which the model calls a tool that it had to look up."""

    name: str
    arguments: Raw = NULL


class _Plan(Struct):
    plan: str = ""


class _Answer(Struct):
    question: str = ""
    answer: str = ""


class _Answers(Struct):
    answers: list[_Answer] = []


def call_events(state: ToolState, id: str, call: FunctionCall, offset: int, part: int) -> list[Event]:
    call = without_bridge(call)
    remember(state.calls, call.id, (id, call.name, offset, part))
    arguments = decode(call.args, Arguments) or Arguments()
    if call.name == "todo_write":
        return [make_plan(id, state.at, arguments.todos)] if arguments.todos else []
    if call.name == "exit_plan_mode":
        return [Proposal(id, state.at, plan)] if (plan := _plan_in(call)) else []
    return [make_call(state, id, call.name, _ACTIONS.get(call.name, "other"), arguments)]


def result_events(
    state: ToolState, answer: FunctionResponse, result: CallResult, path: str
) -> Iterator[Event]:
    id, tool, offset, part = state.calls.pop(answer.id, ("", "", 0, 0))
    if not id or tool == "todo_write":
        return
    action = _ACTIONS.get(tool, "other")
    failed = answer.response.error != NULL
    if not failed and action not in ("run", "delegate", "ask") and tool != "exit_plan_mode":
        yield Result(f"{id}/result", state.at, id, "ok")
        return
    text = decode_output(answer.response.error if failed else answer.response.output)
    text = without_blocks(text, ["system-reminder"])
    outcome = _outcome(text, result.status, failed)
    if tool == "exit_plan_mode":
        yield from _verdict_events(state, id, _read_call(path, offset, part), text, outcome)
    elif outcome in ("rejected", "interrupted"):
        yield Result(f"{id}/result", state.at, id, outcome)
        if outcome == "interrupted":
            yield Interrupt(f"{id}/interrupt", state.at)
    elif started := re.match(_STARTED_IN_BACKGROUND, text):
        remember(state.background, started[1], id)
    elif action == "ask" and not failed:
        yield Result(f"{id}/result", state.at, id, outcome)
        yield from _answer_events(state, id, _read_call(path, offset, part), result, text)
    elif action == "run":
        output, code = gemini.output_and_exit_code(text)
        output = "" if output == "(empty)" else output
        yield Result(f"{id}/result", state.at, id, "failed" if code else outcome, output, code)
    else:
        yield Result(f"{id}/result", state.at, id, outcome, head_and_tail(text))


def notification_events(state: ToolState, text: str) -> Iterator[Event]:
    """Yield the late result of each call whose background task has ended."""
    for notice in text.split("</task-notification>"):
        task, outcome = inside(notice, "task-id"), _TASK_OUTCOMES.get(inside(notice, "status"))
        if outcome and (call := state.background.pop(task, "")):
            report = head_and_tail(unescape(inside(notice, "result") or inside(notice, "summary")))
            code = re.fullmatch(r"-?\d{1,10}", inside(notice, "exit-code"))
            yield Result(f"{call}/result", state.at, call, outcome, report, int(code[0]) if code else None)


def _outcome(text: str, status: str, failed: bool) -> Outcome:
    if status == "cancelled" or (failed and text.startswith("[Operation Cancelled]")):
        return "rejected" if "did not allow" in text else "interrupted"
    if text.startswith("Command was cancelled by user"):
        return "interrupted"
    if text.startswith("User declined to answer"):
        return "rejected"
    return "failed" if failed else "ok"


def _verdict_events(
    state: ToolState, id: str, call: FunctionCall, text: str, outcome: Outcome
) -> list[Event]:
    plan = _plan_in(call)
    if plan and text.startswith("User approved"):
        return [Proposal(f"{id}/verdict", state.at, plan, "approved")]
    if plan and (outcome == "rejected" or text.startswith("Plan execution was not approved")):
        return [Proposal(f"{id}/verdict", state.at, plan, "rejected")]
    return []


def _answer_events(
    state: ToolState, id: str, call: FunctionCall, result: CallResult, text: str
) -> Iterator[Event]:
    questions = (decode(call.args, Arguments) or Arguments()).questions
    listed = (decode(result.result_display, _Answers) or _Answers()).answers
    by_question = {entry.question: entry.answer for entry in listed}
    given = [by_question.get(question.question, "") for question in questions]
    # Older versions have only what the model was told: each answer after its question's header.
    in_order = re.split(r"\n\*\*.*?\*\*: ", text)[1:]
    if not listed and len(in_order) == len(questions):
        given = in_order
    yield from make_answers(id, state.at, questions, {number: [text] for number, text in enumerate(given)})


def without_bridge(call: FunctionCall) -> FunctionCall:
    bridged = decode(call.args, _Bridged) if call.name == "tool_call" else None
    return FunctionCall(call.id, bridged.name, bridged.arguments) if bridged else call


def _plan_in(call: FunctionCall) -> str:
    return (decode(call.args, _Plan) or _Plan()).plan


def _read_call(path: str, offset: int, part: int) -> FunctionCall:
    """Read a call again from its record. The cursor may hold no text."""
    parts = (jsonl.read_record_at(path, offset, Record) or Record()).parts
    call = parts[part].function_call if part < len(parts) else None
    return without_bridge(call or FunctionCall())
