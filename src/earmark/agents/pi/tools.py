"""The events of Pi's tool calls. To-dos and questions come from extensions, such as Pi's own examples."""

import re
from collections.abc import Iterator

from msgspec import Raw, Struct

from earmark.agents.decoding import decode, decode_output, digest
from earmark.agents.pi.records import Block, Message
from earmark.agents.reading import USER_SHELL, Arguments, State, head_and_tail, make_call, make_plan, remember
from earmark.model.events import Action, Answer, Call, Event, Outcome, Plan, Result, Step

_ACTIONS: dict[str, Action] = {
    "bash": "run",
    "powershell": "run",
    "write": "create",
    "edit": "edit",
    "read": "read",
    "grep": "search",
    "find": "search",
    "ls": "search",
    "subagent": "delegate",
    "question": "ask",
    "questionnaire": "ask",
}


class ToolState(State, Struct):
    calls: dict[str, str] = {}
    """The event of each recent call, by the digest of the provider's id, which may be used again."""


class _Subject(Struct):
    question: str = ""
    task: str = ""


class _Todo(Struct):
    id: int
    text: str
    done: bool


class _TodoList(Struct):
    todos: list[_Todo]


class _Question(Struct):
    id: str
    prompt: str


class _Choice(Struct, rename="camel"):
    id: str
    label: str
    was_custom: bool = False


class _Answers(Struct, rename="camel"):
    """The details of a `question`, and then those of a `questionnaire`."""

    question: str = ""
    answer: str | None = None
    was_custom: bool = False
    questions: list[_Question] = []
    answers: list[_Choice] = []
    cancelled: bool = False


def call_event(state: ToolState, id: str, block: Block) -> Event:
    if "todo" in block.name.lower() and (todos := _arguments(block.arguments).todos):
        plan = make_plan(id, state.at, todos)
        if all(step.text for step in plan.steps):
            state.calls.pop(digest(block.id), None)
            return plan
    remember(state.calls, digest(block.id), id)
    return _make_call(state, id, block.name, block.arguments)


def result_events(state: ToolState, id: str, message: Message) -> Iterator[Event]:
    for number, nested in enumerate(message.nested_calls.calls if message.nested_calls else ()):
        call = _make_call(state, f"{id}/{number}", nested.name, nested.arguments)
        yield call
        if nested.status != "unfinished":
            yield _result(state, f"{call.id}/result", call.id, nested.error, failed=nested.status == "error")
    if call_id := state.calls.get(digest(message.tool_call_id)):
        has_output = message.is_error or _ACTIONS.get(message.tool_name) in ("run", "delegate")
        output = decode_output(message.content) if has_output else ""
        yield _result(state, id, call_id, output, failed=bool(message.is_error))
    if message.tool_name == "todo" and (details := decode(message.details, _TodoList)):
        steps = [
            Step(str(todo.id), todo.text, "done" if todo.done else "not-started") for todo in details.todos
        ]
        yield Plan(f"{id}/plan", state.at, tuple(steps))
    elif _ACTIONS.get(message.tool_name) == "ask":
        yield from _answers(state, id, decode(message.details, _Answers) or _Answers())


def user_command_events(state: State, id: str, message: Message) -> Iterator[Event]:
    if message.exclude_from_context:
        return  # With `!!`, the user keeps a command and its output from any model.
    outcome: Outcome = "interrupted" if message.cancelled else "failed" if message.exit_code else "ok"
    yield Call(id, state.at, "run", USER_SHELL, message.command)
    yield Result(f"{id}/result", state.at, id, outcome, head_and_tail(message.output), message.exit_code)


def _arguments(raw: Raw) -> Arguments:
    return decode(raw, Arguments) or Arguments()


def _make_call(state: State, id: str, tool: str, raw_arguments: Raw) -> Call:
    action = _ACTIONS.get(tool, "other")
    if action in ("ask", "delegate"):
        subject = decode(raw_arguments, _Subject) or _Subject()
        return Call(id, state.at, action, tool, subject.question or subject.task)
    return make_call(state, id, tool, action, _arguments(raw_arguments))


def _result(state: State, id: str, call_id: str, output: str, *, failed: bool) -> Result:
    if not failed:
        return Result(id, state.at, call_id, "ok", head_and_tail(output.removeprefix("(no output)")))
    before, _, status = output.rpartition("\n")
    before = head_and_tail(before.removeprefix("(no output)").rstrip())
    if exited := re.fullmatch(r"Command exited with code (-?\d{1,10})", status):
        return Result(id, state.at, call_id, "failed", before, int(exited[1]))
    if status in ("Command aborted", "Operation aborted"):
        return Result(id, state.at, call_id, "interrupted", before)
    if output == "Blocked by user":
        return Result(id, state.at, call_id, "rejected")
    return Result(id, state.at, call_id, "failed", head_and_tail(output))


def _answers(state: State, id: str, details: _Answers) -> Iterator[Answer]:
    if details.answer:
        yield Answer(f"{id}/answer", state.at, details.question, details.answer, typed=details.was_custom)
    asked = {question.id: question.prompt for question in details.questions}
    for number, choice in enumerate(() if details.cancelled else details.answers):
        question = asked.get(choice.id, "")
        yield Answer(f"{id}/answer/{number}", state.at, question, choice.label, typed=choice.was_custom)
