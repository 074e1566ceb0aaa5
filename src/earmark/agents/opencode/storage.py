"""Where OpenCode's sessions are read from: its database, an export, or the JSON files of before 1.2."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from msgspec import Raw, Struct

from earmark.agents.decoding import NULL, decode, read_document
from earmark.agents.folders import list_folder, read_start
from earmark.agents.opencode.database import Database
from earmark.agents.opencode.records import Info, Message, Part, Session
from earmark.model.errors import EarmarkError
from earmark.model.limits import RECORD_BYTES


class _Id(Struct):
    id: str = ""


class _ExportedMessage(Struct):
    id: str = ""
    """Only OpenCode 2 has it here, and has neither of the others."""
    info: Raw = NULL
    parts: list[Raw] = []


class _Document(Struct):
    info: Session
    messages: list[Raw]


class _OneSession:
    def __init__(self, session: Session) -> None:
        self._session = session

    def unknown_tables(self) -> list[str]:
        return []

    def folders(self) -> dict[str, str]:
        return {self._session.id: self._session.directory}

    def session(self, session_id: str) -> Session | None:
        return self._session if self._session.id == session_id else None


class Export(_OneSession):
    def __init__(self, document: _Document) -> None:
        super().__init__(document.info)
        self._messages = {}
        for encoded in document.messages:
            message = decode(encoded, _ExportedMessage) or _ExportedMessage()
            id = message.id or (decode(message.info, _Id) or _Id()).id
            self._messages[id] = (message, encoded)

    def message_ids(self, session_id: str) -> list[str]:
        return list(self._messages)

    def message(self, message_id: str) -> Message:
        message, encoded = self._messages[message_id]
        if message.id:
            from earmark.agents.opencode.version2 import convert

            return convert(message_id, encoded)
        return Message(message_id, decode(message.info, Info), [decode(part, Part) for part in message.parts])

    def last_changed(self, message_id: str) -> float:
        return 0


class JsonFiles(_OneSession):
    """`session/PROJECT/SESSION.json`, `message/SESSION/MESSAGE.json` and `part/MESSAGE/PART.json`."""

    def __init__(self, session: Session, path: Path) -> None:
        super().__init__(session)
        self._root = path.parent.parent.parent
        self._messages = self._root / "message" / path.stem

    def message_ids(self, session_id: str) -> list[str]:
        return [file.stem for file in _json_files(self._messages)]

    def message(self, message_id: str) -> Message:
        info = decode(read_start(self._messages / f"{message_id}.json", RECORD_BYTES), Info)
        files = _json_files(self._root / "part" / message_id)
        return Message(message_id, info, [decode(read_start(file, RECORD_BYTES), Part) for file in files])

    def last_changed(self, message_id: str) -> float:
        files = [self._messages / f"{message_id}.json", *_json_files(self._root / "part" / message_id)]
        return max(file.stat().st_mtime for file in files) * 1000


def _json_files(folder: Path) -> list[Path]:
    return sorted(Path(file.path) for file in list_folder(folder) if file.name.endswith(".json"))


Storage = Database | Export | JsonFiles


@contextmanager
def open_storage(path: str | Path) -> Iterator[Storage | None]:
    """Open a file of sessions, read-only. Yield None if it is not OpenCode's."""
    start = read_start(path)
    if not start.startswith(b"SQLite format 3\0"):
        yield _open_json(Path(path).absolute(), start)
        return
    import sqlite3

    try:
        with closing(sqlite3.connect(f"{Path(path).absolute().as_uri()}?mode=ro", uri=True)) as connection:
            connection.text_factory = lambda text: text.decode(errors="replace")
            connection.execute("BEGIN")  # One view of the session, while OpenCode writes on.
            yield Database(connection)
    except (sqlite3.Error, UnicodeDecodeError) as error:
        way_out = "Export the session from OpenCode, and name that file with --transcript"
        raise EarmarkError(f"Cannot read OpenCode's database {path}: {error}", way_out=way_out) from error


def _open_json(path: Path, start: bytes) -> Export | JsonFiles | None:
    if re.search(rb'"info":\s*\{\s*"id":\s*"ses', start):
        document = read_document(path, _Document)
        return Export(document) if document else None
    if path.parent.parent.name == "session" and re.search(rb'"id":\s*"ses', start):
        session = read_document(path, Session)
        return JsonFiles(session, path) if session else None
    return None
