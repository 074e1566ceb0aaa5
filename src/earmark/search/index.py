"""The search index: passages in SQLite, filed by the thread or session that they were read from."""

import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path

import msgspec
from msgspec.structs import astuple

from earmark.model.hits import Filters, Passage
from earmark.search.query import Query, indexed
from earmark.system import files

# Terms are made again in order to delete them, so they must come out as they did when they were added.
VERSION = f"1 {unicodedata.unidata_version}"

_FIELDS = ", ".join(Passage.__struct_fields__)
_SCHEMA = f"""
    CREATE TABLE IF NOT EXISTS stamps (strand TEXT PRIMARY KEY, stamp TEXT) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS names (thread TEXT PRIMARY KEY, name TEXT) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS passages (number INTEGER PRIMARY KEY, strand, key, weight, {_FIELDS});
    CREATE UNIQUE INDEX IF NOT EXISTS by_strand ON passages (strand, key);
    CREATE INDEX IF NOT EXISTS ranks ON passages (number, weight, at, thread, kind);
    CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5 (text, content='', tokenize='ascii');
"""
_WEIGHTS = {"prompt": 1.2, "reply": 1.0, "plan": 1.0, "tool": 0.6}
_ITEM_WEIGHT = 1.5
_MOST_SCORED = 20_000
_FIRST_PAGE = 200
_PATIENCE = 60  # seconds


class Index:
    """Changes are kept by `commit`. Any method may raise `sqlite3.DatabaseError` on a damaged file."""

    def __init__(self, address: str) -> None:
        self._db = sqlite3.connect(address, uri=True, timeout=_PATIENCE, check_same_thread=False)
        # Else a large sort would leave users' text in a folder that no purge reaches.
        self._db.execute("PRAGMA temp_store = MEMORY")

    @classmethod
    def to_read(cls, path: Path) -> "Index":
        return cls(f"{path.as_uri()}?mode=ro")

    @classmethod
    def to_write(cls, path: Path, *, afresh: bool) -> "Index":
        """It keeps SQLite's rollback journal: a write-ahead log is unsafe on a network filesystem."""
        if afresh or not path.is_file():
            path.with_name(f"{path.name}-journal").unlink(missing_ok=True)
            files.write_atomic(path, b"", durable=False)
        return cls(path.as_uri())

    @classmethod
    def in_memory(cls, copy_of: Path | None) -> "Index":
        index = cls(":memory:")
        if copy_of:
            with suppress(sqlite3.DatabaseError), closing(cls.to_read(copy_of)) as original:
                original._db.backup(index._db)
        return index

    def close(self) -> None:
        self._db.close()

    def begin(self) -> None:
        self._db.executescript(_SCHEMA)

    def commit(self) -> None:
        self._db.commit()

    def stamp(self, strand: str) -> str:
        row = self._db.execute("SELECT stamp FROM stamps WHERE strand = ?", [strand]).fetchone()
        return str(row[0]) if row else ""

    def stamps(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT strand, stamp FROM stamps"))

    def set_stamp(self, strand: str, stamp: str) -> None:
        self._db.execute("REPLACE INTO stamps VALUES (?, ?)", [strand, stamp])

    def name_of(self, thread: str) -> str:
        (name,) = self._db.execute("SELECT name FROM names WHERE thread = ?", [thread]).fetchone()
        return str(name)

    def set_names(self, names: dict[str, str]) -> None:
        self._db.execute("DELETE FROM names")
        self._db.executemany("INSERT INTO names VALUES (?, ?)", names.items())

    def threads_with(self, key: str) -> list[str]:
        query = "SELECT thread FROM passages WHERE strand IN (SELECT strand FROM stamps) AND key = ?"
        return [thread for (thread,) in self._db.execute(query, [key])]

    def put(self, strand: str, passages: Iterable[tuple[str, Passage]]) -> set[str]:
        """Add them, each in place of the one that had its key. Returns the keys."""
        keys = set()
        for key, passage in passages:
            keys.add(key)
            where = "FROM passages WHERE strand = ? AND key = ?"
            known = self._db.execute(f"SELECT {_FIELDS} {where}", [strand, key]).fetchone()
            if known == astuple(passage):
                continue
            if known:
                self._delete(strand, key)
            weight = _WEIGHTS.get(passage.kind, 1.0 if passage.outdated else _ITEM_WEIGHT)
            row = (None, strand, key, weight, *astuple(passage))
            added = self._db.execute(f"INSERT INTO passages VALUES ({', '.join('?' * len(row))})", row)
            self._db.execute(
                "INSERT INTO terms (rowid, text) VALUES (?, ?)", [added.lastrowid, indexed(passage.text)]
            )
        return keys

    def replace(self, strand: str, passages: Iterable[tuple[str, Passage]]) -> None:
        kept = self.put(strand, passages)
        for (key,) in self._db.execute("SELECT key FROM passages WHERE strand = ?", [strand]).fetchall():
            if key not in kept:
                self._delete(strand, key)

    def drop(self, strand: str) -> None:
        self.replace(strand, [])
        self._db.execute("DELETE FROM stamps WHERE strand = ?", [strand])

    def find(self, query: Query, filters: Filters) -> Iterator[Passage]:
        """The best first, and of equals the newest. `filters.thread` is an id."""
        tests: dict[str, object] = {
            "thread = ?": filters.thread,
            "instr(?, ' ' || kind || ' ')": f" {' '.join(filters.kinds)} " if filters.kinds else None,
            "at >= ?": filters.since.timestamp() if filters.since else None,
            "at < ?": filters.until.timestamp() if filters.until else None,
        }
        by_kind = "weight DESC"
        if query.expression:
            tables = "terms CROSS JOIN passages INDEXED BY ranks ON number = terms.rowid"
            is_narrowed = any(value is not None for value in tests.values())
            order = "bm25(terms) * weight" if is_narrowed or not self._is_everywhere(query) else by_kind
            tests["terms MATCH ?"] = query.expression
        else:
            tables, order = "passages", by_kind
            tests["instr(text, ?)"] = query.text
        given = {test: value for test, value in tests.items() if value is not None}
        ranked = f"SELECT number FROM {tables} WHERE {' AND '.join(given)} ORDER BY {order}, at DESC, number"
        # Keeping the best few costs much less than sorting all, and is nearly always enough.
        for page in (f"LIMIT {_FIRST_PAGE}", f"LIMIT -1 OFFSET {_FIRST_PAGE}"):
            numbers = self._db.execute(f"{ranked} {page}", list(given.values())).fetchall()
            for number in numbers:
                row = self._db.execute(f"SELECT {_FIELDS} FROM passages WHERE number = ?", number).fetchone()
                yield msgspec.convert(row, Passage, strict=False)
            if len(numbers) < _FIRST_PAGE:
                return

    def _is_everywhere(self, query: Query) -> bool:
        """Such words tell little about a passage, and scoring them all would take most of the time."""
        beyond = f"SELECT 1 FROM terms WHERE terms MATCH ? LIMIT 1 OFFSET {_MOST_SCORED}"
        return bool(self._db.execute(beyond, [query.expression]).fetchall())

    def _delete(self, strand: str, key: str) -> None:
        number, text = self._db.execute(
            "SELECT number, text FROM passages WHERE strand = ? AND key = ?", [strand, key]
        ).fetchone()
        self._db.execute("DELETE FROM passages WHERE number = ?", [number])
        self._db.execute(
            "INSERT INTO terms (terms, rowid, text) VALUES ('delete', ?, ?)", [number, indexed(text)]
        )
