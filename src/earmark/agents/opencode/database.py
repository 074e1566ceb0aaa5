"""OpenCode's SQLite database.

OpenCode 1 writes `session`, `message` and `part`. OpenCode 2 copies those once into `session_v2` and
`session_message`, and leaves them behind. A message that is in both is read from the old tables: the copy
has lost parts, which would change the ids of its events.
"""

import re
from functools import cached_property
from heapq import merge
from typing import TYPE_CHECKING

from msgspec import Struct

from earmark.agents.decoding import decode
from earmark.agents.opencode.records import Info, Message, Part, Session
from earmark.model.limits import RECORD_BYTES

if TYPE_CHECKING:
    from sqlite3 import Connection

_KNOWN_TABLES = {
    "session",
    "message",
    "part",
    "session_v2",
    "session_message",
    "session_part",
    "session_inbox",
    "session_input",
    "session_pending",
    "session_share",
    "session_context_epoch",
}
_MAY_HOLD_CONVERSATION = r"(?:\w+_)?(?:session|message|part|conversation|chat|thread|turn|prompt)s?(?:_\w+)?"


def _bounded(column: str) -> str:
    """Return SQL for a column's bytes, which are empty if they are over the size limit."""
    return f"CASE WHEN length({column}) <= {RECORD_BYTES} THEN CAST({column} AS BLOB) ELSE x'' END"


_INFO_QUERY = f"SELECT {_bounded('data')} FROM message WHERE id = ?"
_PARTS_QUERY = f"SELECT {_bounded('data')} FROM part WHERE message_id = ? ORDER BY id"


class _Row(Struct, gc=False):
    id: str
    created: float
    table: str


class Database:
    def __init__(self, connection: "Connection") -> None:
        self._query = connection.execute
        names = self._query("SELECT CAST(name AS TEXT) FROM sqlite_master WHERE type = 'table'")
        self._tables = {name for (name,) in names}
        self._session_tables = [table for table in ("session", "session_v2") if table in self._tables]
        self._table_of_message: dict[str, str] = {}

    def unknown_tables(self) -> list[str]:
        """Return the tables that are not read, have rows, and by their names may hold conversation."""
        return [
            table
            for table in sorted(self._tables - _KNOWN_TABLES)
            if re.fullmatch(_MAY_HOLD_CONVERSATION, table)
            and self._query(f'SELECT 1 FROM "{table}"').fetchone()
        ]

    def folders(self) -> dict[str, str]:
        """Return the folder of each session, by id."""
        if not self._tables & {"part", "session_message"}:
            return {}  # Some other program's database.
        folders: dict[str, str] = {}
        for table in self._session_tables:
            folders.update(self._query(f"SELECT CAST(id AS TEXT), CAST(directory AS TEXT) FROM {table}"))
        return folders

    def session(self, session_id: str) -> Session | None:
        copies = []
        for table in reversed(self._session_tables):
            row = self._query(
                "SELECT json_object('id', id, 'directory', directory, 'title', title, 'parentID', parent_id,"
                " 'time', json_object('created', time_created, 'updated', time_updated),"
                f" 'revert', json(revert), 'permission', json(permission)) FROM {table} WHERE id = ?",
                [session_id],
            ).fetchone()
            if row and (session := decode(row[0].encode(), Session)):
                copies.append(session)
        return max(copies, key=lambda copy: copy.time.updated, default=None)

    def message_ids(self, session_id: str) -> list[str]:
        old = self._rows("message", session_id, "time_created, id")
        # Late versions of OpenCode 1 have `session_message` too, but keep the conversation in `message`.
        if (old and "session_v2" not in self._tables) or not self._has_new_messages:
            return [row.id for row in old]
        new = self._rows("session_message", session_id, "seq")
        if new:
            old = self._without_undone(old, {row.id for row in new})
        old_ids = {row.id for row in old}
        new = [row for row in new if row.id not in old_ids]
        queued = self._rows("session_inbox", session_id, "enqueued_seq", only="type = 'user'")
        self._table_of_message.update((row.id, row.table) for row in (*queued, *new))
        return [row.id for row in merge(old, new, queued, key=lambda row: row.created)]

    def message(self, message_id: str) -> Message:
        """Return a message that `message_ids` has listed."""
        if table := self._table_of_message.get(message_id):
            return self._new_message(table, message_id)
        info = self._query(_INFO_QUERY, [message_id]).fetchone()
        parts = self._query(_PARTS_QUERY, [message_id]).fetchall()
        return Message(
            message_id, decode(info[0], Info) if info else None, [decode(part, Part) for (part,) in parts]
        )

    def last_changed(self, message_id: str) -> float:
        """Return the time in milliseconds. A session's own time stands still while a turn runs."""
        table = self._table_of_message.get(message_id, "message")
        if table == "session_inbox":
            return 0
        query = f"SELECT time_updated FROM {table} WHERE id = ?1"
        parts = "part" if table == "message" else "session_part"
        if parts in self._tables:
            query += f" UNION SELECT time_updated FROM {parts} WHERE message_id = ?1"
        rows = self._query(query, [message_id])
        return max((time for (time,) in rows if isinstance(time, int | float)), default=0)

    @cached_property
    def _has_new_messages(self) -> bool:
        columns = self._query("SELECT name FROM pragma_table_info('session_message')")
        return ("seq",) in list(columns)

    def _rows(self, table: str, session_id: str, order: str, only: str = "1") -> list[_Row]:
        if table not in self._tables:
            return []
        rows = self._query(
            f"SELECT CAST(id AS TEXT), CAST(time_created AS REAL) FROM {table}"
            f" WHERE session_id = ? AND {only} ORDER BY {order}",
            [session_id],
        )
        return [_Row(id, created or 0, table) for id, created in rows if id]

    def _without_undone(self, old: list[_Row], new_ids: set[str]) -> list[_Row]:
        """Leave out the old turns whose copies an undo in OpenCode 2 has deleted."""
        last_copied = max((number for number, row in enumerate(old) if row.id in new_ids), default=-1)
        for number in range(last_copied + 1, len(old)):
            info = self.message(old[number].id).info
            if info and info.role == "user":
                # What OpenCode 1 has added since the copy was made is not undone.
                copied_at = self._copied_at()
                return old[:number] + [row for row in old[number:] if row.created > copied_at]
        return old

    def _copied_at(self) -> float:
        query = "SELECT CAST(time_updated AS REAL) FROM kv WHERE key = 'migration.v1-v2'"
        row = self._query(query).fetchone() if "kv" in self._tables else None
        return float(row[0]) if row and row[0] else float("inf")

    def _new_message(self, table: str, message_id: str) -> Message:
        from earmark.agents.opencode.version2 import convert

        data = _bounded("payload" if table == "session_inbox" else "data")
        row = self._query(
            f"SELECT CAST(type AS TEXT), CAST(time_created AS REAL), {data} FROM {table} WHERE id = ?",
            [message_id],
        ).fetchone()
        if row is None:
            return Message(message_id, None, [])
        kind, created, encoded = row
        content = []
        if kind == "assistant" and "session_part" in self._tables:
            query = f"SELECT {_bounded('data')} FROM session_part WHERE message_id = ? ORDER BY ordinal"
            content = [part for (part,) in self._query(query, [message_id])]
        return convert(message_id, encoded, kind=kind or "", created=created or 0, content=content)
