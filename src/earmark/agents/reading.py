"""What every reader does: keep its place, and turn tool calls into events."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct

from earmark.agents.decoding import EPOCH, NULL, decode, digest, parse_time
from earmark.model.events import Action, Answer, Call, Context, Event, Interrupt, Plan, Step, StepStatus
from earmark.model.sessions import Cursor

S = TypeVar("S", bound="State")
V = TypeVar("V")

MAX_REMEMBERED = 200
"""How many open calls, recent prompts or files a cursor keeps track of."""

USER_SHELL = "user.shell"
"""The tool of a command that the user ran, not the agent."""

_HEAD_LENGTH, _TAIL_LENGTH = 1000, 2000
_PROSE_LENGTH = 2000
_PROSE_SUFFIXES = (".md", ".mdx", ".txt", ".rst", ".adoc")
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
    """The time of the latest record."""
    context: dict[str, str] = {}
    """The digests of the latest folder, branch and title."""
    files: dict[str, bool] = {}
    """The digests of the files that recent calls named."""

    @classmethod
    def load(cls: type[S], cursor: Cursor) -> S:
        return msgspec.convert(cursor.state, cls)

    def save(self, cursor: Cursor) -> None:
        cursor.state = msgspec.to_builtins(self)

    def set_time(self, stamp: str) -> None:
        """Move on to a record's time. One without a time keeps that of the record before."""
        self.at = parse_time(stamp) or self.at

    def context_changes(self, id: str, **facts: str) -> list[Context]:
        """Return an event with those of the facts that have changed, if any has."""
        changed = {}
        for name, fact in facts.items():
            if fact and self.context.get(name) != digest(fact):
                self.context[name] = digest(fact)
                changed[name] = fact
        return [Context(f"{id}/context", self.at, **changed)] if changed else []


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
    """Add an entry, and drop the oldest if there are too many."""
    recent[key] = value
    if len(recent) > MAX_REMEMBERED:
        del recent[next(iter(recent))]


def make_call(state: State, id: str, tool: str, action: Action, arguments: Arguments) -> Call:
    text = ""
    if action == "run":
        target = command_line(arguments.cmd or arguments.command)
        text = arguments.description
    elif action in ("read", "edit", "create", "delete"):
        target = arguments.file
        text = arguments.instruction
        file_key = digest(target)
        if action == "create":
            text = prose_start(target, arguments.content)
            # One tool both creates and overwrites, but an agent reads a file before it overwrites it.
            if file_key in state.files:
                action = "edit"
        remember(state.files, file_key, True)
    elif action == "ask":
        target = "\n".join(question.question for question in arguments.questions)
    else:
        searched_for = arguments.pattern or arguments.query or arguments.url
        target = searched_for or arguments.description or arguments.dir_path or arguments.file
    background = arguments.run_in_background is True or arguments.is_background is True
    return Call(id, state.at, action, tool_name(tool), target, text, background)


def tool_name(tool: str) -> str:
    """Return `earmark.TOOL` for one of earmark's tools, which each agent spells in its own way."""
    own = re.fullmatch(_OWN_TOOL, tool) if "earmark" in tool else None
    return f"earmark.{own[1]}" if own else tool


def command_line(command: str | list[str]) -> str:
    """Return a command as one line, without a shell that only wraps it."""
    if isinstance(command, str):
        return command
    through_shell = len(command) >= 3 and command[-2] in ("-c", "-lc", "-Command")
    return command[-1] if through_shell else " ".join(command)


def prose_start(path: str, content: Raw | str) -> str:
    """Return the first lines of a prose file that a call writes; nothing for other files."""
    if not path.lower().endswith(_PROSE_SUFFIXES):
        return ""
    text = content if isinstance(content, str) else decode(content, str) or ""
    return text if len(text) <= _PROSE_LENGTH else _without_cut_end(text[:_PROSE_LENGTH])


def patch_calls(id: str, at: datetime, tool: str, patch: str) -> list[Call]:
    """Return one call for each file of a patch in the `*** Begin Patch` format."""
    actions: dict[str, Action] = {"Add": "create", "Update": "edit", "Delete": "delete"}
    _, *pieces = re.split(r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)\n?", patch)
    calls = []
    for number, start in enumerate(range(0, len(pieces), 3)):
        verb, path, body = pieces[start : start + 3]
        moved = re.match(r"\*\*\* Move to: (.+)", body)
        path = (moved[1] if moved else path).strip()
        added = "\n".join(re.findall(r"(?m)^\+(.*)", body)) if verb == "Add" else ""
        calls.append(Call(f"{id}/{number}", at, actions[verb], tool, path, prose_start(path, added)))
    return calls


def make_plan(id: str, at: datetime, todos: Sequence[Todo]) -> Plan:
    steps = [
        Step(str(number), todo.content or todo.description or todo.step, step_status(todo.status))
        for number, todo in enumerate(todos, 1)
    ]
    return Plan(id, at, tuple(steps))


def step_status(status: str) -> StepStatus:
    return _STATUSES.get(status, "not-started")


def make_answers(
    id: str, at: datetime, questions: Sequence[Question], answers: Mapping[int, Sequence[str]]
) -> Iterator[Answer]:
    """Yield an event for each answer. `answers` has what was picked or typed, by the question's number."""
    for number, question in enumerate(questions):
        meanings = {option.label: option.description for option in question.options or ()}
        texts = [text for text in answers.get(number, ()) if text]
        for position, text in enumerate(texts):
            labels = [text] if text in meanings else text.split(", ")
            typed = any(label not in meanings for label in labels)
            meaning = "" if typed else " ".join(meanings[label] for label in labels).strip()
            yield Answer(f"{id}/{number}/{position}", at, question.question, text, meaning, typed)


def head_and_tail(output: str) -> str:
    """Return the two ends of a long output.

    The cuts fall between lines, or else words: redaction would not recognise half of a secret.
    """
    if len(output) <= _HEAD_LENGTH + _TAIL_LENGTH:
        return output
    head = _without_cut_end(output[:_HEAD_LENGTH])
    tail = _without_cut_start(output[-_TAIL_LENGTH:])
    return f"{head}\n…\n{tail}"


def _without_cut_end(text: str) -> str:
    """Drop the last line or, if that is all there is, the last word."""
    return text.rpartition("\n")[0] or text.rpartition(" ")[0]


def _without_cut_start(text: str) -> str:
    """Drop the first line or, if that is all there is, the first word."""
    return text.partition("\n")[2] or text.partition(" ")[2]


def error_event(id: str, at: datetime, text: str, resets: datetime | None = None) -> Event:
    """Return a `Limit` or an `Interrupt` for an error. `resets` outranks a time in the error's words."""
    from earmark.agents.limits import usage_limit

    text = head_and_tail(text)
    limit = usage_limit(text, id=id, at=at)
    if limit is None:
        return Interrupt(id, at, text)
    return msgspec.structs.replace(limit, resets=resets or limit.resets)
