"""Copilot CLI's to-do list. It is a table that the model changes with SQL, so the statements are run again.

The session's own database has only the latest list, and does not come with a copy of the transcript.
"""

import sqlite3
from contextlib import suppress
from itertools import count

from earmark.agents.reading import MAX_REMEMBERED
from earmark.model.events import Step, StepStatus

_TABLES = """
CREATE TABLE todos (id PRIMARY KEY, title, description, status DEFAULT 'pending', created_at, updated_at);
CREATE TABLE todo_deps (todo_id, depends_on);
"""
_STEPS = "SELECT CAST(title AS TEXT), CAST(status AS TEXT) FROM todos WHERE title != '' ORDER BY rowid"
_STATUSES: dict[str, StepStatus] = {"in_progress": "in-progress", "done": "done"}
_MAX_BYTES = 100_000
_MAX_THOUSANDS_OF_STEPS = 200


class TodoList:
    """The table, in memory. The statements can reach no file, and are stopped if they take long."""

    def __init__(self) -> None:
        self._database = sqlite3.connect(":memory:")
        self._database.text_factory = lambda text: text.decode(errors="replace")
        self._database.executescript(_TABLES)
        self._database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MAX_BYTES)
        self._database.set_authorizer(_authorize)

    def change(self, script: str) -> None:
        self._limit_work()
        with suppress(sqlite3.Error, ValueError):
            self._database.executescript(script)

    def steps(self) -> tuple[Step, ...]:
        self._limit_work()
        try:
            rows = self._database.execute(_STEPS).fetchmany(MAX_REMEMBERED)
        except sqlite3.Error:  # The model has dropped the table.
            return ()
        return tuple(
            Step(str(number), title, _STATUSES.get(status, "not-started"))
            for number, (title, status) in enumerate(rows, 1)
        )

    def close(self) -> None:
        self._database.close()

    def _limit_work(self) -> None:
        thousands = count()
        self._database.set_progress_handler(lambda: next(thousands) > _MAX_THOUSANDS_OF_STEPS, 1000)


def _authorize(action: int, *_: object) -> int:
    # `VACUUM INTO` attaches its file too.
    is_refused = action in (sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_PRAGMA, sqlite3.SQLITE_RECURSIVE)
    return sqlite3.SQLITE_DENY if is_refused else sqlite3.SQLITE_OK
