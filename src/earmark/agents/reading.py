"""What every reader does: keep its place, and turn tool calls into events."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct

from earmark.agents.decoding import EPOCH, NULL, decode, digest, read_time
from earmark.model.events import Action, Answer, Call, Context, Event, Interrupt, Plan, Step, StepStatus
from earmark.model.sessions import Cursor

S = TypeVar("S", bound="State")
V = TypeVar("V")

REMEMBERED = 200
"""How many open calls, recent prompts or files a cursor keeps track of."""

USER_SHELL = "user.shell"
"""The tool of a command that the user ran, not the agent."""

_HEAD, _TAIL = 1000, 2000
_PROSE_START = 2000
_PROSE = (".md", ".mdx", ".txt", ".rst", ".adoc")
_OWN_TOOL = r"(?:mcp_+)?(?:plugin_earmark_)?earmark_+(\w+)"
_STATUSES: dict[str, StepStatus] = {
    "in_progress": "in-progress",
    "completed": "done",
    "cancelled": "dropped",
    "deleted": "dropped",
}


class State(Struct, omit_defaults=True):
    """What a reader carries from one read to the next. Texts are kept as digests or offsets."""

    at: datetime = EPOCH
    context: dict[str, str] = {}
    files: dict[str, bool] = {}

    @classmethod
    def at_cursor(cls: type[S], cursor: Cursor) -> S:
        return msgspec.convert(cursor.state, cls)

    def keep_in(self, cursor: Cursor) -> None:
        cursor.state = msgspec.to_builtins(self)

    def advance(self, stamp: str) -> datetime:
        """A record with no time of its own has that of the one before."""
        self.at = read_time(stamp) or self.at
        return self.at

    def changed_context(self, id: str, **facts: str) -> list[Context]:
        new = {name: fact for name, fact in facts.items() if fact and self.context.get(name) != digest(fact)}
        self.context.update({name: digest(fact) for name, fact in new.items()})
        return [Context(f"{id}/context", self.at, **new)] if new else []


class Option(Struct):
    label: str = ""
    description: str = ""


class Question(Struct):
    question: str = ""
    id: str = ""
    options: list[Option] | None = None


class Todo(Struct):
    content: str = ""
    description: str = ""
    step: str = ""
    status: str = ""


class Arguments(Struct, gc=False):
    """The arguments that tell what a call does, under the names that any of the agents gives them."""

    command: str | list[str] = ""
    cmd: str = ""
    file_path: str = ""
    filePath: str = ""
    absolute_path: str = ""
    notebook_path: str = ""
    path: str | None = None
    dir_path: str | None = None
    pattern: str = ""
    query: str = ""
    url: str = ""
    description: str = ""
    instruction: str = ""
    content: Raw = NULL
    questions: Sequence[Question] = ()
    todos: Sequence[Todo] = ()
    run_in_background: Any = False
    is_background: Any = False

    @property
    def file(self) -> str:
        return self.file_path or self.filePath or self.absolute_path or self.notebook_path or self.path or ""


def remember(recent: dict[str, V], key: str, value: V) -> None:
    recent[key] = value
    if len(recent) > REMEMBERED:
        del recent[next(iter(recent))]


def call_of(state: State, id: str, tool: str, action: Action, given: Arguments) -> Call:
    text = ""
    if action == "run":
        target, text = command_line(given.cmd or given.command), given.description
    elif action in ("read", "edit", "create", "delete"):
        target, text = given.file, given.instruction
        if action == "create":
            text = prose_start(target, given.content)
            # One tool both creates and overwrites, but an agent reads a file before it overwrites it.
            action = "edit" if digest(target) in state.files else "create"
        remember(state.files, digest(target), True)
    elif action == "ask":
        target = "\n".join(question.question for question in given.questions)
    else:
        target = (
            given.pattern or given.query or given.url or given.description or given.dir_path or given.file
        )
    background = given.run_in_background is True or given.is_background is True
    return Call(id, state.at, action, tool_name(tool), target, text, background)


def tool_name(tool: str) -> str:
    """Each agent spells the tools of an MCP server in its own way; earmark's become `earmark.TOOL`."""
    own = re.fullmatch(_OWN_TOOL, tool) if "earmark" in tool else None
    return f"earmark.{own[1]}" if own else tool


def command_line(command: str | list[str]) -> str:
    if isinstance(command, str):
        return command
    through_shell = len(command) >= 3 and command[-2] in ("-c", "-lc", "-Command")
    return command[-1] if through_shell else " ".join(command)


def prose_start(path: str, content: Raw | str) -> str:
    if not path.lower().endswith(_PROSE):
        return ""
    text = content if isinstance(content, str) else decode(content, str) or ""
    return text if len(text) <= _PROSE_START else _whole_lines(text[:_PROSE_START])


def patch_calls(id: str, at: datetime, tool: str, patch: str) -> list[Call]:
    """One call for each file of a patch in the `*** Begin Patch` format."""
    actions: dict[str, Action] = {"Add": "create", "Update": "edit", "Delete": "delete"}
    _, *pieces = re.split(r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)\n?", patch)
    calls: list[Call] = []
    for verb, path, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        moved = re.match(r"\*\*\* Move to: (.+)", body)
        path = (moved[1] if moved else path).strip()
        added = "\n".join(re.findall(r"(?m)^\+(.*)", body)) if verb == "Add" else ""
        calls.append(Call(f"{id}/{len(calls)}", at, actions[verb], tool, path, prose_start(path, added)))
    return calls


def plan_of(id: str, at: datetime, todos: Sequence[Todo]) -> Plan:
    texts = [todo.content or todo.description or todo.step for todo in todos]
    steps = (Step(str(n), texts[n - 1], step_status(todo.status)) for n, todo in enumerate(todos, 1))
    return Plan(id, at, tuple(steps))


def step_status(status: str) -> StepStatus:
    return _STATUSES.get(status, "not-started")


def answers_to(
    id: str, at: datetime, questions: Sequence[Question], given: Mapping[int, Sequence[str]]
) -> Iterator[Answer]:
    """`given` has what was picked or typed, by the number of the question."""
    for number, question in enumerate(questions):
        meanings = {option.label: option.description for option in question.options or ()}
        for place, text in enumerate(filter(None, given.get(number, ()))):
            picked = [text] if text in meanings else text.split(", ")
            typed = not all(label in meanings for label in picked)
            meaning = "" if typed else " ".join(meanings[label] for label in picked).strip()
            yield Answer(f"{id}/{number}/{place}", at, question.question, text, meaning, typed)


def head_and_tail(output: str) -> str:
    """Cut between lines, so that no secret is left as a half that redaction would not know."""
    if len(output) <= _HEAD + _TAIL:
        return output
    tail = output[-_TAIL:]
    start = tail.find("\n", 0, -1) + 1 or tail.find(" ") + 1 or len(tail)
    return f"{_whole_lines(output[:_HEAD])}\n…\n{tail[start:]}"


def _whole_lines(start: str) -> str:
    return start.rpartition("\n")[0] or start.rpartition(" ")[0]


def stop_at_error(id: str, at: datetime, text: str, resets: datetime | None = None) -> Event:
    """A `Limit` if the error is one. The agent's own reset time outranks the one in its words."""
    from earmark.agents.limits import usage_limit

    text = head_and_tail(text)
    limit = usage_limit(text, id=id, at=at)
    if limit is None:
        return Interrupt(id, at, text)
    return msgspec.structs.replace(limit, resets=resets or limit.resets)
