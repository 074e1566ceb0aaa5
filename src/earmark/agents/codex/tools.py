"""Codex's tool calls and their results. Newer versions call tools from a script, inside `exec`."""

import re
from collections.abc import Iterator

from msgspec import Raw, Struct

from earmark.agents.codex.history import History
from earmark.agents.codex.records import Payload, Record
from earmark.agents.decoding import decode, decode_texts, digest
from earmark.agents.reading import (
    USER_SHELL,
    Arguments,
    Option,
    Question,
    State,
    Todo,
    command_line,
    head_and_tail,
    make_answers,
    make_call,
    make_plan,
    patch_calls,
    prose_start,
    remember,
    tool_name,
)
from earmark.model.events import Action, Call, Event, Outcome, Reply, Result

_SHELLS = {"exec_command", "shell", "shell_command", "container.exec", "local_shell"}
_ACTIONS: dict[str, Action] = {**dict.fromkeys(_SHELLS, "run"), "request_user_input": "ask"}
_CHANGE_ACTIONS: dict[str, Action] = {"add": "create", "delete": "delete"}
_STRING = r"""("(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\]|\\.)*+`)"""
_SCRIPT_COMMAND = rf"""[{{,]\s*+["']?cmd["']?\s*+:\s*+{_STRING}"""
_SCRIPT_STEP = rf"""\b(step|status)["']?\s*+:\s*+{_STRING}"""
_SCRIPT_QUESTION = rf"""\bquestion["']?\s*+:\s*+{_STRING}"""
_SCRIPT_OBJECTIVE = rf"""\bobjective["']?\s*+:\s*+{_STRING}"""
_OUTPUT_HEADER = (
    r"(?:(?:Chunk ID|Wall time|Process |Exit code|Original token|Total output|Script ).*\n)++Output:\n?"
)


class OpenCall(Struct, array_like=True):
    """A call that waits for its output."""

    tool: str
    offset: int
    calls: list[str]
    """The events that it became, and that have no result yet."""


class ToolState(State, Struct):
    open: dict[str, OpenCall] = {}
    """By call id; or, when the output said that it runs on, by process, cell or subagent."""
    scripted: dict[str, str] = {}
    """The digest of each command in a script, by its event, until Codex reports on it."""
    goal: str = ""
    """The digest of the latest goal, whether the user or the model set it."""


class _AsyncQuestion(Struct):
    title: str = ""


class _ToolArguments(Struct):
    questions: list[_AsyncQuestion] = []
    plan: list[Todo] = []
    session_id: int | None = None
    cell_id: str | int | None = None
    task_name: str = ""
    message: str = ""
    input: str = ""
    objective: str = ""


class _Exit(Struct):
    exit_code: int | None = None


class _CommandOutput(_Exit):
    output: str | None = None
    session_id: int | None = None
    metadata: _Exit | None = None


class _PickedAnswers(Struct):
    answers: list[str] = []


class _ToolOutput(Struct):
    answers: dict[str, _PickedAnswers] = {}
    task_name: str = ""
    agent_id: str = ""


def call_events(state: ToolState, item: Payload, record_id: str, offset: int) -> list[Event]:
    id = item.call_id or record_id
    tool = item.name or "local_shell"
    encoded = _encoded_arguments(item)
    arguments = decode(encoded, _ToolArguments) or _ToolArguments()
    if tool == "update_plan":
        return [make_plan(id, state.at, arguments.plan)] if arguments.plan else []
    if tool in ("write_stdin", "wait"):
        # Its output is the next output of an earlier call that is still running.
        running = f"process {arguments.session_id}" if tool == "write_stdin" else f"cell {arguments.cell_id}"
        if running in state.open:
            state.open[id] = state.open.pop(running)
        return []
    if tool in ("send_message_to_user_async", "request_user_input_async"):
        # These return at once, and an answer comes as a prompt: they are the agent's words.
        text = "\n".join([arguments.message, *(question.title for question in arguments.questions)]).strip()
        return [Reply(id, state.at, text)] if text else []
    if tool == "create_goal":
        state.goal = digest(arguments.objective.strip())
    if tool == "exec":
        events = list(_script_events(state, id, item.input))
    elif tool == "spawn_agent":
        task = arguments.task_name or arguments.message.partition("\n")[0]
        events = [Call(id, state.at, "delegate", tool, task, background=True)]
    else:
        name = f"{item.namespace}__{tool}" if (item.namespace or "").startswith("mcp__") else tool
        call = make_call(
            state, id, name, _ACTIONS.get(tool, "other"), decode(encoded, Arguments) or Arguments()
        )
        # A patch is also applied through the shell.
        patch = (item.input or arguments.input) if tool == "apply_patch" else call.target
        patched = patch_calls(id, state.at, "apply_patch", patch) if "*** Begin Patch" in patch else []
        events = [*patched] if patched else [call]
    call_ids = [event.id for event in events if isinstance(event, Call)]
    remember(state.open, id, OpenCall(tool, offset, call_ids))
    return events


def output_events(state: ToolState, item: Payload, history: History) -> Iterator[Event]:
    waiting = state.open.pop(item.call_id or "", None)
    if waiting is None or not waiting.calls:
        return
    texts = decode_texts(item.output)
    if waiting.tool == "exec":
        yield from _script_results(state, waiting, texts)
        return
    text = "\n".join(texts)
    if waiting.tool in _SHELLS or waiting.tool == "apply_patch":
        for call in waiting.calls:
            yield from _command_result(state, call, text)
        return
    call = waiting.calls[0]
    returned = decode(text.encode(), _ToolOutput) or _ToolOutput()
    if waiting.tool == "spawn_agent" and (agent := returned.task_name or returned.agent_id):
        remember(state.open, f"agent {agent}", waiting)
        return
    yield Result(f"{call}/result", state.at, call, _stopped_by_user(text) or "ok")
    if returned.answers and (record := history.read_record_at(waiting.offset, Record)):
        yield from _question_answers(state, call, record, returned)


def _question_answers(state: ToolState, call: str, record: Record, output: _ToolOutput) -> Iterator[Event]:
    """Yield the answers in an output to the questions in the record of its call."""
    item = decode(record.payload, Payload) or Payload()
    questions = (decode(_encoded_arguments(item), Arguments) or Arguments()).questions
    answers = {}
    for number, question in enumerate(questions):
        picked = output.answers.get(question.id, _PickedAnswers())
        answers[number] = [text.removeprefix("user_note: ") for text in picked.answers]
    yield from make_answers(call, state.at, questions, answers)


def subagent_result_events(state: ToolState, agent: str, report: str) -> list[Event]:
    waiting = state.open.pop(f"agent {agent}", None)
    calls = waiting.calls if waiting else []
    return [Result(f"{call}/result", state.at, call, "ok", head_and_tail(report)) for call in calls]


def completed_item_events(state: ToolState, item: Payload) -> Iterator[Event]:
    """Yield the events of a call in a script, or of the user's own command. Others have an output record."""
    id = item.call_id or item.id or ""
    if not id.startswith("exec-") and item.source != "user_shell":
        return
    outcome = _item_outcome(item)
    if item.type == "CommandExecution":
        command = command_line(item.command)
        key = digest(command)
        call = next((call for call, scripted in state.scripted.items() if scripted == key), id)
        if state.scripted.pop(call, None) is None:
            tool = USER_SHELL if item.source == "user_shell" else "exec_command"
            yield Call(call, state.at, "run", tool, command)
        output = "" if outcome == "rejected" else head_and_tail(item.aggregated_output or "")
        yield Result(f"{call}/result", state.at, call, outcome, output, item.exit_code)
    for number, (path, change) in enumerate(item.changes.items()):
        call, action = f"{id}/{number}", _CHANGE_ACTIONS.get(change.type, "edit")
        start = prose_start(path, change.content) if action == "create" else ""
        yield Call(call, state.at, action, "apply_patch", change.move_path or path, start)
        error = head_and_tail(item.stderr or "") if outcome == "failed" else ""
        yield Result(f"{call}/result", state.at, call, outcome, error)


def _item_outcome(item: Payload) -> Outcome:
    if item.status == "declined":
        return "rejected"
    return "failed" if item.status == "failed" or not item.success else "ok"


def answer_events(state: ToolState, item: Payload) -> Iterator[Event]:
    """Yield the answers to a script's questions. Below each question are the options that were picked."""
    if not (item.call_id or "").startswith("exec-"):
        return
    for number, answered in enumerate(item.questions):
        question, *lines = answered.question.split("\n")
        options = [Option(*line.split(": ", 1)) for line in lines]
        picks = [pick.removeprefix("user_note: ") for pick in answered.answer.split("\n")]
        yield from make_answers(
            f"{item.call_id}/{number}", state.at, [Question(question, "", options)], {0: picks}
        )


def _script_events(state: ToolState, id: str, script: str) -> Iterator[Event]:
    """Yield the calls that the source of a script shows."""
    if "tools.update_plan" in script:
        fields = re.findall(_SCRIPT_STEP, script)
        steps = [_string_value(text) for name, text in fields if name == "step"]
        statuses = [_string_value(text) for name, text in fields if name == "status"]
        if steps:
            todos = [Todo(step=step, status=status) for step, status in zip(steps, statuses, strict=False)]
            yield make_plan(f"{id}/plan", state.at, todos)
    if "create_goal(" in script and (objective := re.search(_SCRIPT_OBJECTIVE, script)):
        state.goal = digest(_string_value(objective[1]).strip())
    if "request_user_input(" in script:
        questions = "\n".join(map(_string_value, re.findall(_SCRIPT_QUESTION, script)))
        yield Call(f"{id}/tool/ask", state.at, "ask", "request_user_input", questions)
    for number, tool in enumerate(re.findall(r"tools\.(mcp__\w+)", script)):
        yield Call(f"{id}/tool/{number}", state.at, "other", tool_name(tool))
    if "tools.exec_command" in script:
        for number, literal in enumerate(re.findall(_SCRIPT_COMMAND, script)):
            if literal.startswith("`") and "${" in literal:
                continue  # Only running the script would tell what the template becomes.
            command = _string_value(literal)
            remember(state.scripted, f"{id}/{number}", digest(command))
            yield Call(f"{id}/{number}", state.at, "run", "exec_command", command)


def _script_results(state: ToolState, waiting: OpenCall, texts: list[str]) -> Iterator[Event]:
    header, *printed = texts or [""]
    if cell := re.match(r"Script running with cell ID (\w+)", header):
        remember(state.open, f"cell {cell[1]}", waiting)
        return
    failed = header.startswith("Script failed")
    others = [call for call in waiting.calls if "/tool/" in call]
    commands = [call for call in waiting.calls if call not in others]
    for call in others:
        yield Result(f"{call}/result", state.at, call, "failed" if failed else "ok")
    if len(printed) != len(commands):
        # The script printed as it liked; the end is most likely from its last command.
        everything = "\n".join(printed) if printed else header
        printed = [""] * (len(commands) - 1) + [everything]
    for call, text in zip(commands, printed, strict=False):
        if call in state.scripted:
            results = _command_result(state, call, text, failed=failed)
            if results:
                del state.scripted[call]
            yield from results


def _command_result(state: ToolState, call: str, text: str, *, failed: bool = False) -> list[Event]:
    """Return a command's result from its output; nothing if the command is still running."""
    code = process = None
    if header := re.match(_OUTPUT_HEADER, text):
        exited = re.search(r"(?:Exit code:|exited with code) (-?\d{1,10})", header[0])
        running = re.search(r"session ID (\d{1,10})", header[0])
        code = int(exited[1]) if exited else None
        process = int(running[1]) if running else None
        text = text[header.end() :]
    elif (
        text.startswith("{")
        and (output := decode(text.encode(), _CommandOutput))
        and output.output is not None
    ):
        text, code, process = output.output, (output.metadata or output).exit_code, output.session_id
    elif stopped := _stopped_by_user(text):
        return [Result(f"{call}/result", state.at, call, stopped)]
    else:
        failed = failed or re.match(r"\w+ (verification )?failed|failed |execution error", text) is not None
    if code is None and process is not None:
        remember(state.open, f"process {process}", OpenCall("exec_command", 0, [call]))
        return []
    outcome: Outcome = "failed" if code or (failed and code is None) else "ok"
    return [Result(f"{call}/result", state.at, call, outcome, head_and_tail(text), code)]


def _stopped_by_user(output: str) -> Outcome | None:
    start = output[:200]
    if "rejected by user" in start:
        return "rejected"
    return "interrupted" if "aborted by user" in start else None


def _encoded_arguments(item: Payload) -> bytes | Raw:
    """Return the JSON of a call's arguments. Most calls hold it inside a string."""
    text = decode(item.arguments, str)
    return item.action if text is None else text.encode()


def _string_value(source: str) -> str:
    """Return the value of a JavaScript string literal."""
    escapes = {"n": "\n", "t": "\t"}
    return decode(source.encode(), str) or re.sub(
        r"\\(.)", lambda found: escapes.get(found[1], found[1]), source[1:-1]
    )
