"""OpenCode's sessions, from its SQLite database (read-only) or from `opencode export`."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Raw, Struct, field

from earmark.agents.decoding import NULL, decode, read_document
from earmark.agents.folders import read_start
from earmark.model.errors import EarmarkError
from earmark.model.limits import RECORD_BYTES

if TYPE_CHECKING:
    from sqlite3 import Connection


class Times(Struct):
    created: float = 0
    updated: float = 0
    completed: float | None = None
    start: float | None = None
    end: float | None = None


class Revert(Struct):
    message: str = field(default="", name="messageID")


class Permission(Struct):
    permission: str = ""
    action: str = ""


class Session(Struct):
    id: str
    directory: str = ""
    title: str = ""
    parent: str | None = field(default=None, name="parentID")
    time: Times = field(default_factory=Times)
    revert: Revert | None = None
    permission: list[Permission] | None = None


class EncodedMessage(NamedTuple):
    """A message and its parts, still encoded. One over the size limit is empty."""

    id: str
    info: bytes | Raw
    parts: list[bytes] | list[Raw]


class _Id(Struct):
    id: str = ""


class _ExportedMessage(Struct):
    info: Raw = NULL
    parts: list[Raw] = []


class _Document(Struct):
    info: Session
    messages: list[_ExportedMessage]


class Export:
    def __init__(self, document: _Document) -> None:
        self._session = document.info
        self._messages = {(decode(message.info, _Id) or _Id()).id: message for message in document.messages}

    def folders(self) -> dict[str, str]:
        return {self._session.id: self._session.directory}

    def session(self, session_id: str) -> Session | None:
        return self._session if self._session.id == session_id else None

    def message_ids(self, session_id: str) -> list[str]:
        return list(self._messages)

    def message(self, message_id: str) -> EncodedMessage:
        return EncodedMessage(message_id, self._messages[message_id].info, self._messages[message_id].parts)

    def last_changed(self, message_id: str) -> float:
        return 0


class Database:
    def __init__(self, connection: "Connection") -> None:
        self._query = connection.execute

    def folders(self) -> dict[str, str]:
        """Return the folder of each session, by id."""
        if not self._query("SELECT 1 FROM sqlite_master WHERE name = 'part'").fetchone():
            return {}
        return dict(self._query("SELECT CAST(id AS TEXT), CAST(directory AS TEXT) FROM session"))

    def session(self, session_id: str) -> Session | None:
        row = self._query(
            "SELECT json_object('id', id, 'directory', directory, 'title', title, 'parentID', parent_id,"
            " 'time', json_object('created', time_created, 'updated', time_updated),"
            " 'revert', json(revert), 'permission', json(permission)) FROM session WHERE id = ?",
            [session_id],
        ).fetchone()
        return decode(row[0].encode(), Session) if row else None

    def message_ids(self, session_id: str) -> list[str]:
        rows = self._query(
            "SELECT CAST(id AS TEXT) FROM message WHERE session_id = ? ORDER BY time_created, id",
            [session_id],
        )
        return [id for (id,) in rows if id]

    def message(self, message_id: str) -> EncodedMessage:
        data = f"CASE WHEN length(data) <= {RECORD_BYTES} THEN CAST(data AS BLOB) ELSE x'' END"
        info = self._query(f"SELECT {data} FROM message WHERE id = ?", [message_id]).fetchone()
        parts = self._query(f"SELECT {data} FROM part WHERE message_id = ? ORDER BY id", [message_id])
        return EncodedMessage(message_id, info[0] if info else b"", [part for (part,) in parts])

    def last_changed(self, message_id: str) -> float:
        """Return the time in milliseconds. A session's own time stands still while a turn runs."""
        rows = self._query(
            "SELECT time_updated FROM message WHERE id = ?1"
            " UNION SELECT time_updated FROM part WHERE message_id = ?1",
            [message_id],
        )
        return max((time for (time,) in rows if isinstance(time, int | float)), default=0)


Storage = Database | Export


@contextmanager
def open_storage(path: str | Path) -> Iterator[Storage | None]:
    """Open a database or an export. Yield None if the file is neither."""
    start = read_start(path)
    if not start.startswith(b"SQLite format 3\0"):
        is_export = re.search(rb'"info":\s*\{\s*"id":\s*"ses', start)
        document = read_document(path, _Document) if is_export else None
        yield Export(document) if document else None
        return
    import sqlite3

    try:
        with closing(sqlite3.connect(f"{Path(path).absolute().as_uri()}?mode=ro", uri=True)) as connection:
            connection.text_factory = lambda text: text.decode(errors="replace")
            connection.execute("BEGIN")  # One view of the session, while OpenCode writes on.
            yield Database(connection)
    except (sqlite3.Error, UnicodeDecodeError) as error:
        way_out = "Save the session with `opencode export`, and name that file with --transcript"
        raise EarmarkError(f"Cannot read OpenCode's database {path}: {error}", way_out=way_out) from error
