"""The search index in SQLite.

Passages are grouped into documents, such as one thread's notes or one session's conversation.
A passage has a key within its document. A document has a stamp, which says what it was read from.
"""

import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from hashlib import blake2b
from itertools import islice
from pathlib import Path

import msgspec
from msgspec.structs import astuple

from earmark.model.hits import Filters, Passage, ThreadLabel
from earmark.search.query import Query, index_terms
from earmark.system import files

# Deleting a passage computes its terms again, so a change in Unicode's tables needs a new index.
VERSION = f"4 {unicodedata.unidata_version}"

_FIELDS = ", ".join(Passage.__struct_fields__)
_PLACES = ", ".join("?" * len(Passage.__struct_fields__))
_LABEL_FIELDS = ", ".join(ThreadLabel.__struct_fields__)
_SCHEMA = f"""
    CREATE TABLE IF NOT EXISTS stamps (document TEXT PRIMARY KEY, stamp TEXT) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS labels (thread TEXT PRIMARY KEY, {_LABEL_FIELDS}) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS hidden (document, key);
    CREATE TABLE IF NOT EXISTS passages (number INTEGER PRIMARY KEY, document, key, weight, {_FIELDS});
    CREATE UNIQUE INDEX IF NOT EXISTS by_document ON passages (document, key);
    CREATE INDEX IF NOT EXISTS ranks ON passages (number, weight, at, thread, kind);
    CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5 (text, content='', tokenize='ascii');
"""
_WEIGHTS = {"prompt": 1.2, "reply": 1.0, "plan": 1.0, "tool": 0.6}
_ITEM_WEIGHT = 1.5
_MEMORY = ":memory:"
_BATCH = 200
_CACHE_KILOBYTES = 16_000
_FIRST_PAGE = 200
_LOCK_TIMEOUT_SECONDS = 60


class Index:
    """Changes are saved by `commit`. Any method may raise `sqlite3.DatabaseError` on a damaged file."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._connection: sqlite3.Connection | None = None

    @property
    def _db(self) -> sqlite3.Connection:
        if not self._connection:
            self._connection = sqlite3.connect(
                self._address, uri=True, timeout=_LOCK_TIMEOUT_SECONDS, check_same_thread=False
            )
            # Otherwise a large sort would leave users' text in a folder that no purge reaches.
            self._connection.execute("PRAGMA temp_store = MEMORY")
        return self._connection

    @classmethod
    def open_readonly(cls, path: Path) -> "Index":
        return cls(f"{path.as_uri()}?mode=ro")

    @classmethod
    def open_writable(cls, path: Path, *, rebuild: bool) -> "Index":
        """Open it with a rollback journal, as a write-ahead log is unsafe on a network file system."""
        if rebuild or not path.is_file():
            path.with_name(f"{path.name}-journal").unlink(missing_ok=True)
            files.write_atomic(path, b"", durable=False)
        return cls(f"{path.as_uri()}?mode=rw")

    @classmethod
    def in_memory(cls, copy_of: Path | None) -> "Index":
        index = cls(_MEMORY)
        if copy_of:
            with suppress(sqlite3.DatabaseError), closing(cls.open_readonly(copy_of)) as original:
                original._db.backup(index._db)
        return index

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def release_file(self) -> None:
        """Close the file until it is next needed. There may be more projects than a process has handles."""
        if self._address != _MEMORY:
            self.close()

    def create_tables(self) -> None:
        self._db.executescript(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}; BEGIN; {_SCHEMA}")

    def commit(self) -> None:
        self._db.commit()

    def stamp(self, document: str) -> str:
        row = self._db.execute("SELECT stamp FROM stamps WHERE document = ?", [document]).fetchone()
        return str(row[0]) if row else ""

    def stamps(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT document, stamp FROM stamps"))

    def set_stamp(self, document: str, stamp: str) -> None:
        self._db.execute("REPLACE INTO stamps VALUES (?, ?)", [document, stamp])

    def label_of(self, thread: str) -> ThreadLabel:
        row = self._db.execute(f"SELECT {_LABEL_FIELDS} FROM labels WHERE thread = ?", [thread]).fetchone()
        return msgspec.convert(row, ThreadLabel)

    def set_labels(self, labels: dict[str, ThreadLabel]) -> None:
        self._db.execute("DELETE FROM labels")
        rows = ((thread, *astuple(label)) for thread, label in labels.items())
        self._db.executemany("INSERT INTO labels VALUES (?, ?, ?, ?, ?)", rows)

    def set_hidden(self, document: str, keys: Iterable[str]) -> None:
        """Hide passages of any document, by their `event` or `copy_key`, for as long as this one says so."""
        self._db.execute("DELETE FROM hidden WHERE document = ?", [document])
        self._db.executemany("INSERT INTO hidden VALUES (?, ?)", ((document, key) for key in keys))

    def put(self, document: str, passages: Iterable[tuple[str, Passage]]) -> set[str]:
        """Add the passages, each in place of the one that had its key, and return the keys."""
        known, keys = self._keys(document), set[str]()
        passages = iter(passages)
        while batch := dict(islice(passages, _BATCH)):
            keys.update(batch)
            for key in known.intersection(batch):
                where = "FROM passages WHERE document = ? AND key = ?"
                row = self._db.execute(f"SELECT {_FIELDS} {where}", [document, key]).fetchone()
                if row == astuple(batch[key]):
                    del batch[key]
                else:
                    self._delete(document, key)
            self._insert(document, batch)
            known.update(batch)
        return keys

    def replace(self, document: str, passages: Iterable[tuple[str, Passage]]) -> None:
        """Make these the document's only passages."""
        kept = self.put(document, passages)
        for key in self._keys(document) - kept:
            self._delete(document, key)

    def drop(self, document: str) -> None:
        self.replace(document, [])
        self.set_hidden(document, [])
        self._db.execute("DELETE FROM stamps WHERE document = ?", [document])

    def count(self, query: Query, most: int) -> int:
        """Return how many passages have the words, up to `most`."""
        matches = "SELECT count(*) FROM (SELECT 1 FROM terms WHERE terms MATCH ? LIMIT ?)"
        return (
            int(self._db.execute(matches, [query.expression, most]).fetchone()[0]) if query.expression else 0
        )

    def find(self, query: Query, filters: Filters, *, scored: bool = True) -> Iterator[tuple[float, Passage]]:
        """Yield the matches with their ranks, the lowest and best first, and then the newest.

        Unless they are `scored`, only their kinds rank them. `filters.thread` must be an id.
        """
        conditions = _conditions(filters)
        rank = "bm25(terms) * weight" if scored and query.expression else "-weight"
        if query.expression:
            tables = "terms CROSS JOIN passages INDEXED BY ranks ON number = terms.rowid"
            conditions["terms MATCH ?"] = query.expression
        else:
            tables = "passages"
            conditions["instr(text, ?)"] = query.text
        where = " AND ".join(conditions)
        ranked = f"SELECT {rank}, number FROM {tables} WHERE {where} ORDER BY 1, at DESC, number"
        hidden = {key for (key,) in self._db.execute("SELECT key FROM hidden")}
        # Keeping the best few costs much less than sorting all, and is nearly always enough.
        for page in (f"LIMIT {_FIRST_PAGE}", f"LIMIT -1 OFFSET {_FIRST_PAGE}"):
            rows = self._db.execute(f"{ranked} {page}", list(conditions.values())).fetchall()
            for score, number in rows:
                row = self._db.execute(
                    f"SELECT {_FIELDS} FROM passages WHERE number = ?", [number]
                ).fetchone()
                passage = msgspec.convert(row, Passage, strict=False)
                if hidden.isdisjoint([passage.event, copy_key(passage)]):
                    yield score, passage
            if len(rows) < _FIRST_PAGE:
                return

    def _keys(self, document: str) -> set[str]:
        return {key for (key,) in self._db.execute("SELECT key FROM passages WHERE document = ?", [document])}

    def _insert(self, document: str, passages: dict[str, Passage]) -> None:
        (last,) = self._db.execute("SELECT coalesce(max(number), 0) FROM passages").fetchone()
        rows, terms = [], []
        for number, (key, passage) in enumerate(passages.items(), last + 1):
            weight = _WEIGHTS.get(passage.kind, 1.0 if passage.outdated else _ITEM_WEIGHT)
            rows.append((number, document, key, weight, *astuple(passage)))
            terms.append((number, index_terms(passage.text)))
        self._db.executemany(f"INSERT INTO passages VALUES (?, ?, ?, ?, {_PLACES})", rows)
        self._db.executemany("INSERT INTO terms (rowid, text) VALUES (?, ?)", terms)

    def _delete(self, document: str, key: str) -> None:
        number, text = self._db.execute(
            "SELECT number, text FROM passages WHERE document = ? AND key = ?", [document, key]
        ).fetchone()
        self._db.execute("DELETE FROM passages WHERE number = ?", [number])
        self._db.execute(
            "INSERT INTO terms (terms, rowid, text) VALUES ('delete', ?, ?)", [number, index_terms(text)]
        )


def copy_key(passage: Passage) -> str:
    """Return what a passage shares with its copies. A forked session begins with a copy of its parent."""
    return f"{passage.at} {digest([passage.text])}"


def digest(words: Iterable[str]) -> str:
    """Return a stamp that changes when any of the words does."""
    return blake2b(" ".join(words).encode(errors="replace"), digest_size=12).hexdigest()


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
