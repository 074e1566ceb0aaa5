"""Copilot CLI's to-do list. It is a table that the model changes with SQL, so the statements are run again.

The session's own database has only the latest list, and does not come with a copy of the transcript.
"""

import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from datetime import datetime
from itertools import count

from earmark.agents.reading import MAX_REMEMBERED
from earmark.model.events import Plan, Step, StepStatus

_TABLES = """
CREATE TABLE todos (id PRIMARY KEY, title, description, status DEFAULT 'pending', created_at, updated_at);
CREATE TABLE todo_deps (todo_id, depends_on);
"""
_STEPS = "SELECT CAST(title AS TEXT), CAST(status AS TEXT) FROM todos WHERE title != '' ORDER BY rowid"
_STATUSES: dict[str, StepStatus] = {"in_progress": "in-progress", "done": "done"}
_MAX_BYTES = 100_000
_MAX_THOUSANDS_OF_STEPS = 200


def plan_after(id: str, at: datetime, scripts: Iterable[str]) -> Plan:
    """Return the list that these SQL scripts leave. They run in memory, and can reach no file."""
    rows = []
    with closing(sqlite3.connect(":memory:")) as database:
        database.text_factory = lambda text: text.decode(errors="replace")
        database.executescript(_TABLES)
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MAX_BYTES)
        database.set_authorizer(_authorize)
        thousands = count()
        database.set_progress_handler(lambda: next(thousands) > _MAX_THOUSANDS_OF_STEPS, 1000)
        for script in scripts:
            with suppress(sqlite3.Error, ValueError):
                database.executescript(script)
        thousands = count()
        with suppress(sqlite3.Error):
            rows = database.execute(_STEPS).fetchmany(MAX_REMEMBERED)
    steps = [
        Step(str(number), title, _STATUSES.get(status, "not-started"))
        for number, (title, status) in enumerate(rows, 1)
    ]
    return Plan(id, at, tuple(steps))


def _authorize(action: int, *_: object) -> int:
    # `VACUUM INTO` attaches its file too.
    is_refused = action in (sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_PRAGMA, sqlite3.SQLITE_RECURSIVE)
    return sqlite3.SQLITE_DENY if is_refused else sqlite3.SQLITE_OK
