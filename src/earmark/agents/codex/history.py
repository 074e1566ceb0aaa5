"""A session's records, across rollouts.

After an undo or a fork, Codex starts a new rollout that only points to the part of the old one that stands.
"""

from collections.abc import Container, Iterator
from typing import NamedTuple, TypeVar

from msgspec import Struct

from earmark.agents.codex.records import Record
from earmark.agents.codex.sessions import rollout_near
from earmark.agents.lines import first_records, read_records, record_at
from earmark.model.errors import Warn
from earmark.model.sessions import Cursor

T = TypeVar("T")


class _Base(Struct):
    thread_id: str
    end_byte_offset: int


class _Meta(Struct):
    history_base: _Base | None = None


class _Head(Struct):
    payload: _Meta


class _Earlier(NamedTuple):
    path: str
    end: int


class History:
    """Offsets run on from one rollout to the next, so that an event's id outlives an undo."""

    def __init__(self, path: str, warn: Warn) -> None:
        self._path, self._warn = path, warn
        self._earlier: list[_Earlier] = []
        while (head := next(first_records(path, _Head, 1), None)) and (base := head.payload.history_base):
            path = rollout_near(path, base.thread_id)
            if not path or path in (self._path, *(part.path for part in self._earlier)):
                warn(f"The start of {self._path} is in rollout {base.thread_id}, which was not found")
                break
            self._earlier.insert(0, _Earlier(path, base.end_byte_offset))

    def records(self, cursor: Cursor, known: Container[str]) -> Iterator[tuple[int, Record]]:
        start = 0
        for path, end in self._earlier:
            for offset, record in (
                () if cursor.offset else read_records(path, Cursor(), Record, self._warn, known)
            ):
                if offset >= end:
                    break
                yield start + offset, record
            start += end
        for offset, record in read_records(self._path, cursor, Record, self._warn, known):
            yield start + offset, record

    def record_at(self, offset: int, shape: type[T]) -> T | None:
        for path, end in self._earlier:
            if offset < end:
                return record_at(path, offset, shape)
            offset -= end
        return record_at(self._path, offset, shape)
