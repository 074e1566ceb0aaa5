"""The search index in SQLite.

Passages are grouped into documents, such as one thread's notes or one session's conversation.
A passage has a key within its document. A document has a stamp, which says what it was read from.
"""

import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path

import msgspec
from msgspec.structs import astuple

from earmark.model.hits import Filters, Passage
from earmark.search.query import Query, index_terms
from earmark.system import files

# Deleting a passage computes its terms again, so a change in Unicode's tables needs a new index.
VERSION = f"3 {unicodedata.unidata_version}"

_FIELDS = ", ".join(Passage.__struct_fields__)
_SCHEMA = f"""
    CREATE TABLE IF NOT EXISTS stamps (document TEXT PRIMARY KEY, stamp TEXT) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS names (thread TEXT PRIMARY KEY, name TEXT) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS passages (number INTEGER PRIMARY KEY, document, key, weight, {_FIELDS});
    CREATE UNIQUE INDEX IF NOT EXISTS by_document ON passages (document, key);
    CREATE INDEX IF NOT EXISTS ranks ON passages (number, weight, at, thread, kind);
    CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5 (text, content='', tokenize='ascii');
"""
_WEIGHTS = {"prompt": 1.2, "reply": 1.0, "plan": 1.0, "tool": 0.6}
_ITEM_WEIGHT = 1.5
_MOST_SCORED = 20_000
_FIRST_PAGE = 200
_LOCK_TIMEOUT_SECONDS = 60


class Index:
    """Changes are saved by `commit`. Any method may raise `sqlite3.DatabaseError` on a damaged file."""

    def __init__(self, address: str) -> None:
        self._db = sqlite3.connect(address, uri=True, timeout=_LOCK_TIMEOUT_SECONDS, check_same_thread=False)
        # Otherwise a large sort would leave users' text in a folder that no purge reaches.
        self._db.execute("PRAGMA temp_store = MEMORY")

    @classmethod
    def open_readonly(cls, path: Path) -> "Index":
        return cls(f"{path.as_uri()}?mode=ro")

    @classmethod
    def open_writable(cls, path: Path, *, rebuild: bool) -> "Index":
        """Open it with a rollback journal, as a write-ahead log is unsafe on a network file system."""
        if rebuild or not path.is_file():
            path.with_name(f"{path.name}-journal").unlink(missing_ok=True)
            files.write_atomic(path, b"", durable=False)
        return cls(path.as_uri())

    @classmethod
    def in_memory(cls, copy_of: Path | None) -> "Index":
        index = cls(":memory:")
        if copy_of:
            with suppress(sqlite3.DatabaseError), closing(cls.open_readonly(copy_of)) as original:
                original._db.backup(index._db)
        return index

    def close(self) -> None:
        self._db.close()

    def create_tables(self) -> None:
        self._db.executescript(_SCHEMA)

    def commit(self) -> None:
        self._db.commit()

    def stamp(self, document: str) -> str:
        row = self._db.execute("SELECT stamp FROM stamps WHERE document = ?", [document]).fetchone()
        return str(row[0]) if row else ""

    def stamps(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT document, stamp FROM stamps"))

    def set_stamp(self, document: str, stamp: str) -> None:
        self._db.execute("REPLACE INTO stamps VALUES (?, ?)", [document, stamp])

    def name_of(self, thread: str) -> str:
        (name,) = self._db.execute("SELECT name FROM names WHERE thread = ?", [thread]).fetchone()
        return str(name)

    def set_names(self, names: dict[str, str]) -> None:
        self._db.execute("DELETE FROM names")
        self._db.executemany("INSERT INTO names VALUES (?, ?)", names.items())

    def put(self, document: str, passages: Iterable[tuple[str, Passage]]) -> set[str]:
        """Add the passages, each in place of the one that had its key, and return the keys."""
        keys = set()
        for key, passage in passages:
            keys.add(key)
            where = "FROM passages WHERE document = ? AND key = ?"
            known = self._db.execute(f"SELECT {_FIELDS} {where}", [document, key]).fetchone()
            if known == astuple(passage):
                continue
            if known:
                self._delete(document, key)
            weight = _WEIGHTS.get(passage.kind, 1.0 if passage.outdated else _ITEM_WEIGHT)
            row = (None, document, key, weight, *astuple(passage))
            added = self._db.execute(f"INSERT INTO passages VALUES ({', '.join('?' * len(row))})", row)
            self._db.execute(
                "INSERT INTO terms (rowid, text) VALUES (?, ?)", [added.lastrowid, index_terms(passage.text)]
            )
        return keys

    def replace(self, document: str, passages: Iterable[tuple[str, Passage]]) -> None:
        """Make these the document's only passages."""
        kept = self.put(document, passages)
        for (key,) in self._db.execute("SELECT key FROM passages WHERE document = ?", [document]).fetchall():
            if key not in kept:
                self._delete(document, key)

    def drop(self, document: str) -> None:
        self.replace(document, [])
        self._db.execute("DELETE FROM stamps WHERE document = ?", [document])

    def find(self, query: Query, filters: Filters) -> Iterator[Passage]:
        """Yield the matches, best first and then newest first. `filters.thread` must be an id."""
        conditions = _conditions(filters)
        order = "weight DESC"
        if query.expression:
            tables = "terms CROSS JOIN passages INDEXED BY ranks ON number = terms.rowid"
            if conditions or not self._is_too_common(query):
                order = "bm25(terms) * weight"
            conditions["terms MATCH ?"] = query.expression
        else:
            tables = "passages"
            conditions["instr(text, ?)"] = query.text
        where = " AND ".join(conditions)
        ranked = f"SELECT number FROM {tables} WHERE {where} ORDER BY {order}, at DESC, number"
        # Keeping the best few costs much less than sorting all, and is nearly always enough.
        for page in (f"LIMIT {_FIRST_PAGE}", f"LIMIT -1 OFFSET {_FIRST_PAGE}"):
            numbers = self._db.execute(f"{ranked} {page}", list(conditions.values())).fetchall()
            for number in numbers:
                row = self._db.execute(f"SELECT {_FIELDS} FROM passages WHERE number = ?", number).fetchone()
                yield msgspec.convert(row, Passage, strict=False)
            if len(numbers) < _FIRST_PAGE:
                return

    def _is_too_common(self, query: Query) -> bool:
        """Whether so many passages match that scoring them would be slow, and would say little."""
        beyond = f"SELECT 1 FROM terms WHERE terms MATCH ? LIMIT 1 OFFSET {_MOST_SCORED}"
        return bool(self._db.execute(beyond, [query.expression]).fetchall())

    def _delete(self, document: str, key: str) -> None:
        number, text = self._db.execute(
            "SELECT number, text FROM passages WHERE document = ? AND key = ?", [document, key]
        ).fetchone()
        self._db.execute("DELETE FROM passages WHERE number = ?", [number])
        self._db.execute(
            "INSERT INTO terms (terms, rowid, text) VALUES ('delete', ?, ?)", [number, index_terms(text)]
        )


def _conditions(filters: Filters) -> dict[str, object]:
    """Return an SQL condition for each filter that is set, with the value of its parameter."""
    conditions: dict[str, object] = {}
    if filters.thread is not None:
        conditions["thread = ?"] = filters.thread
    if filters.kinds:
        conditions["instr(?, ' ' || kind || ' ')"] = f" {' '.join(filters.kinds)} "
    if filters.since:
        conditions["at >= ?"] = filters.since.timestamp()
    if filters.until:
        conditions["at < ?"] = filters.until.timestamp()
    return conditions
