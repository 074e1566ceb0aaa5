"""A record of Copilot CLI's transcript, and what the reader keeps while it goes through them."""

from dataclasses import dataclass
from typing import TypeVar

from msgspec import Raw, Struct

from earmark.agents import jsonl, reading
from earmark.agents.copilot.todos import TodoList
from earmark.agents.decoding import NULL, decode
from earmark.agents.not_understood import NotUnderstood
from earmark.model.errors import Warn

T = TypeVar("T")


class Record(Struct, rename="camel", gc=False):
    type: str = ""
    id: str = ""
    timestamp: str = ""
    agent_id: str | None = None
    """The subagent whose record it is."""
    data: Raw = NULL


class OpenCall(Struct, array_like=True):
    tool: str
    events: list[str]
    """The ids of its `Call` events: one for each file of a patch."""
    offset: int
    """Where its record is. For a subagent in the background, where its latest reply is."""
    is_background: bool = False
    is_answered: bool = False


class State(reading.State, Struct):
    calls: dict[str, OpenCall] = {}
    """The calls without a result, by Copilot CLI's id."""
    shells: dict[str, str] = {}
    """The event of each command that still runs, by the digest of its shell's name."""
    todo_changes: list[int] = []
    """The offsets of the SQL statements that have changed the to-do list."""
    first_prompt: int | None = None
    hook_reason: str = ""
    """The digest of what a hook said to keep the turn going. It comes back as a message of the user's."""


@dataclass
class Reading:
    """One read of a transcript."""

    path: str
    state: State
    warn: Warn
    offset: int = 0
    """Where the current record is."""
    todos: TodoList | None = None

    def data(self, record: Record, shape: type[T]) -> T | None:
        """Return a record's data, and warn if it has another shape."""
        decoded = decode(record.data, shape)
        if decoded is None:
            self.warn(NotUnderstood("copilot", f"data of {record.type:.40}"))
        return decoded

    def data_at(self, offset: int, shape: type[T]) -> T | None:
        record = jsonl.read_record_at(self.path, offset, Record)
        return decode(record.data, shape) if record else None
