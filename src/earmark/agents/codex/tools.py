"""Codex's tool calls and their results. Newer versions call tools from a script, inside `exec`."""

import re
from collections.abc import Iterator

from msgspec import Raw, Struct

from earmark.agents.codex.history import History
from earmark.agents.codex.records import Payload, Record
from earmark.agents.decoding import decode, digest, texts_in
from earmark.agents.reading import (
    USER_SHELL,
    Arguments,
    Option,
    Question,
    State,
    Todo,
    answers_to,
    call_of,
    command_line,
    head_and_tail,
    patch_calls,
    plan_of,
    prose_start,
    remember,
    tool_name,
)
from earmark.model.events import Action, Call, Event, Outcome, Reply, Result

_SHELLS = {"exec_command", "shell", "shell_command", "container.exec", "local_shell"}
_CHANGES: dict[str, Action] = {"add": "create", "delete": "delete"}
_STRING = r"""("(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\]|\\.)*+`)"""
_SCRIPT_COMMAND = rf"""[{{,]\s*+["']?cmd["']?\s*+:\s*+{_STRING}"""
_SCRIPT_STEP = rf"""\b(step|status)["']?\s*+:\s*+{_STRING}"""
_SCRIPT_QUESTION = rf"""\bquestion["']?\s*+:\s*+{_STRING}"""
_HEADER = r"(?:(?:Chunk ID|Wall time|Process |Exit code|Original token|Total output|Script ).*\n)++Output:\n?"


class Open(Struct, array_like=True):
    """A call that waits for its output."""

    tool: str
    offset: int
    calls: list[str]
    """The events that it became, and that have no result yet."""


class ToolState(State, Struct):
    open: dict[str, Open] = {}
    """By call id; or, when the output said that it runs on, by process, cell or subagent."""
    scripted: dict[str, str] = {}
    """The digest of each command in a script, by its event, until Codex reports on it."""


class _Titled(Struct):
    title: str = ""


class _Given(Struct):
    questions: list[_Titled] = []
    plan: list[Todo] = []
    session_id: int | None = None
    cell_id: str | int | None = None
    task_name: str = ""
    message: str = ""
    input: str = ""


class _Exit(Struct):
    exit_code: int | None = None


class _Output(_Exit):
    output: str | None = None
    session_id: int | None = None
    metadata: _Exit | None = None


class _Picked(Struct):
    answers: list[str] = []


class _Returned(Struct):
    answers: dict[str, _Picked] = {}
    task_name: str = ""
    agent_id: str = ""


def call_events(state: ToolState, item: Payload, id: str, offset: int) -> list[Event]:
    id, tool, arguments = item.call_id or id, item.name or "local_shell", _arguments(item)
    given = decode(arguments, _Given) or _Given()
    if tool == "update_plan":
        return [plan_of(id, state.at, given.plan)] if given.plan else []
    if tool in ("write_stdin", "wait"):
        running = f"process {given.session_id}" if tool == "write_stdin" else f"cell {given.cell_id}"
        if running in state.open:
            state.open[id] = state.open.pop(running)
        return []
    if tool in ("send_message_to_user_async", "request_user_input_async"):
        # These return at once, and an answer comes as a prompt: they are the agent's words.
        said = "\n".join([given.message, *(asked.title for asked in given.questions)]).strip()
        return [Reply(id, state.at, said)] if said else []
    if tool == "exec":
        events = list(_script(state, id, item.input))
    elif tool == "spawn_agent":
        task = given.task_name or given.message.partition("\n")[0]
        events = [Call(id, state.at, "delegate", tool, task, background=True)]
    else:
        action: Action = "run" if tool in _SHELLS else "ask" if tool == "request_user_input" else "other"
        name = f"{item.namespace}__{tool}" if (item.namespace or "").startswith("mcp__") else tool
        call = call_of(state, id, name, action, decode(arguments, Arguments) or Arguments())
        patch = item.input or given.input if tool == "apply_patch" else call.target
        patched = patch_calls(id, state.at, "apply_patch", patch) if "*** Begin Patch" in patch else []
        events = [*patched] or [call]
    remember(state.open, id, Open(tool, offset, [event.id for event in events if isinstance(event, Call)]))
    return events


def output_events(state: ToolState, item: Payload, history: History) -> Iterator[Event]:
    waiting = state.open.pop(item.call_id or "", None)
    if waiting is None or not waiting.calls:
        return
    texts = texts_in(item.output)
    if waiting.tool == "exec":
        yield from _script_results(state, waiting, texts)
        return
    text = "\n".join(texts)
    if waiting.tool in _SHELLS or waiting.tool == "apply_patch":
        for call in waiting.calls:
            yield from _command_result(state, call, text)
        return
    call = waiting.calls[0]
    returned = decode(text.encode(), _Returned) or _Returned()
    if waiting.tool == "spawn_agent" and (agent := returned.task_name or returned.agent_id):
        remember(state.open, f"agent {agent}", waiting)
        return
    yield Result(f"{call}/result", state.at, call, _refusal(text) or "ok")
    if returned.answers and (record := history.record_at(waiting.offset, Record)):
        asked = decode(_arguments(decode(record.payload, Payload) or Payload()), Arguments) or Arguments()
        picks = (returned.answers.get(question.id, _Picked()).answers for question in asked.questions)
        given = {n: [text.removeprefix("user_note: ") for text in pick] for n, pick in enumerate(picks)}
        yield from answers_to(call, state.at, asked.questions, given)


def report_events(state: ToolState, agent: str, report: str) -> list[Event]:
    waiting = state.open.pop(f"agent {agent}", None)
    calls = waiting.calls if waiting else []
    return [Result(f"{call}/result", state.at, call, "ok", head_and_tail(report)) for call in calls]


def nested_events(state: ToolState, item: Payload) -> Iterator[Event]:
    """Codex's report of a call in a script, or of the user's own command. Other calls have their output."""
    id = item.call_id or item.id or ""
    if not id.startswith("exec-") and item.source != "user_shell":
        return
    failed = item.status == "failed" or not item.success
    outcome: Outcome = "rejected" if item.status == "declined" else "failed" if failed else "ok"
    if item.type == "CommandExecution":
        command = command_line(item.command)
        key = digest(command)
        call = next((call for call, scripted in state.scripted.items() if scripted == key), id)
        if state.scripted.pop(call, None) is None:
            yield Call(
                call, state.at, "run", USER_SHELL if item.source == "user_shell" else "exec_command", command
            )
        output = "" if outcome == "rejected" else head_and_tail(item.aggregated_output or "")
        yield Result(f"{call}/result", state.at, call, outcome, output, item.exit_code)
    for number, (path, change) in enumerate(item.changes.items()):
        call, action = f"{id}/{number}", _CHANGES.get(change.type, "edit")
        start = prose_start(path, change.content) if action == "create" else ""
        yield Call(call, state.at, action, "apply_patch", change.move_path or path, start)
        error = head_and_tail(item.stderr or "") if outcome == "failed" else ""
        yield Result(f"{call}/result", state.at, call, outcome, error)


def answer_events(state: ToolState, item: Payload) -> Iterator[Event]:
    """The answers to a question that a script asked. Below the question are the options that were picked."""
    for number, answered in enumerate(item.questions if (item.call_id or "").startswith("exec-") else ()):
        question, *lines = answered.question.split("\n")
        options = [Option(*line.split(": ", 1)) for line in lines]
        picks = [pick.removeprefix("user_note: ") for pick in answered.answer.split("\n")]
        yield from answers_to(
            f"{item.call_id}/{number}", state.at, [Question(question, "", options)], {0: picks}
        )


def _script(state: ToolState, id: str, script: str) -> Iterator[Event]:
    if "tools.update_plan" in script:
        fields = re.findall(_SCRIPT_STEP, script)
        steps, statuses = (
            [_literal(text) for name, text in fields if name == key] for key in ("step", "status")
        )
        if steps:
            todos = [Todo(step=step, status=status) for step, status in zip(steps, statuses, strict=False)]
            yield plan_of(f"{id}/plan", state.at, todos)
    if "request_user_input(" in script:
        questions = "\n".join(map(_literal, re.findall(_SCRIPT_QUESTION, script)))
        yield Call(f"{id}/tool/ask", state.at, "ask", "request_user_input", questions)
    for number, tool in enumerate(re.findall(r"tools\.(mcp__\w+)", script)):
        yield Call(f"{id}/tool/{number}", state.at, "other", tool_name(tool))
    if "tools.exec_command" in script:
        for number, literal in enumerate(re.findall(_SCRIPT_COMMAND, script)):
            if not (literal.startswith("`") and "${" in literal):
                remember(state.scripted, f"{id}/{number}", digest(command := _literal(literal)))
                yield Call(f"{id}/{number}", state.at, "run", "exec_command", command)


def _script_results(state: ToolState, waiting: Open, texts: list[str]) -> Iterator[Event]:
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
        printed = [*[""] * (len(commands) - 1), "\n".join(printed or [header])]
    for call, text in zip(commands, printed, strict=False):
        if call in state.scripted:
            results = _command_result(state, call, text, failed=failed)
            if results:
                del state.scripted[call]
            yield from results


def _command_result(state: ToolState, call: str, text: str, *, failed: bool = False) -> list[Event]:
    code = process = None
    if header := re.match(_HEADER, text):
        exited = re.search(r"(?:Exit code:|exited with code) (-?\d{1,10})", header[0])
        running = re.search(r"session ID (\d{1,10})", header[0])
        code, process = int(exited[1]) if exited else None, int(running[1]) if running else None
        text = text[header.end() :]
    elif text.startswith("{") and (output := decode(text.encode(), _Output)) and output.output is not None:
        text, code, process = output.output, (output.metadata or output).exit_code, output.session_id
    elif refusal := _refusal(text):
        return [Result(f"{call}/result", state.at, call, refusal)]
    else:
        failed = failed or re.match(r"\w+ (verification )?failed|failed |execution error", text) is not None
    if code is None and process is not None:
        remember(state.open, f"process {process}", Open("exec_command", 0, [call]))
        return []
    outcome: Outcome = "failed" if code or (failed and code is None) else "ok"
    return [Result(f"{call}/result", state.at, call, outcome, head_and_tail(text), code)]


def _refusal(text: str) -> Outcome | None:
    start = text[:200]
    return (
        "rejected" if "rejected by user" in start else "interrupted" if "aborted by user" in start else None
    )


def _arguments(item: Payload) -> bytes | Raw:
    """Most calls hold their arguments as JSON inside a string."""
    text = decode(item.arguments, str)
    return item.action if text is None else text.encode()


def _literal(source: str) -> str:
    """The value of a JavaScript string."""
    escapes = {"n": "\n", "t": "\t"}
    return decode(source.encode(), str) or re.sub(
        r"\\(.)", lambda found: escapes.get(found[1], found[1]), source[1:-1]
    )
