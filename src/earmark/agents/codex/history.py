"""A session's records, across rollouts.

After an undo or a fork, Codex starts a new rollout that only points to the kept part of the old one.
"""

from collections.abc import Container, Iterator
from typing import NamedTuple, TypeVar

from msgspec import Struct

from earmark.agents.codex.records import Record, name_for_shape
from earmark.agents.codex.sessions import find_rollout
from earmark.agents.jsonl import read_first_records, read_record_at, read_records
from earmark.agents.not_understood import NotUnderstood
from earmark.model.errors import Warn
from earmark.model.sessions import Cursor

T = TypeVar("T")


class _HistoryBase(Struct):
    thread_id: str
    end_byte_offset: int


class _Meta(Struct):
    history_base: _HistoryBase | None = None


class _Header(Struct):
    payload: _Meta


class _EarlierRollout(NamedTuple):
    path: str
    end: int


class History:
    """Offsets run on from one rollout to the next, so that an event's id outlives an undo."""

    def __init__(self, path: str, warn: Warn) -> None:
        self._path, self.warn = path, warn
        self._earlier: list[_EarlierRollout] = []
        visited = {path}
        while base := _history_base(path):
            path = find_rollout(base.thread_id, near=path)
            if not path or path in visited:
                warn(f"The start of {self._path} is in rollout {base.thread_id}, which was not found")
                break
            visited.add(path)
            self._earlier.insert(0, _EarlierRollout(path, base.end_byte_offset))

    def records(self, cursor: Cursor, known_types: Container[str]) -> Iterator[tuple[int, Record]]:
        start = 0
        for path, end in self._earlier:
            if cursor.offset == 0:  # Otherwise the first read has been through them.
                for offset, record in read_records(path, Cursor(), Record, self.warn, known_types):
                    if offset >= end:
                        break
                    yield start + offset, record
            start += end
        for offset, record in read_records(self._path, cursor, Record, self.warn, known_types):
            yield start + offset, record

    def not_understood(self, what: str, name: str) -> None:
        self.warn(NotUnderstood("codex", f"{what} {name_for_shape(name)}"))

    def read_record_at(self, offset: int, shape: type[T]) -> T | None:
        for path, end in self._earlier:
            if offset < end:
                return read_record_at(path, offset, shape)
            offset -= end
        return read_record_at(self._path, offset, shape)


def _history_base(path: str) -> _HistoryBase | None:
    header = next(read_first_records(path, _Header, 1), None)
    return header.payload.history_base if header else None
