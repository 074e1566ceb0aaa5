"""Checking the files on the remote, and storing those that pass."""

import os
import re
from pathlib import Path

import msgspec

from earmark.model.limits import FILE_BYTES, MIB
from earmark.model.records import Merge, Name, Record, Snapshot
from earmark.model.text import one_line
from earmark.model.threads import NAME_LENGTH
from earmark.store import codec, purged_texts
from earmark.store.deletions import Deletions
from earmark.store.purge import Purged
from earmark.store.store import Store
from earmark.sync.mirror import Mirror, RemoteFile
from earmark.system import files

_PATH = re.compile(
    rf"({codec.ID})/({codec.ID})({re.escape(codec.RECORD_SUFFIX)}|{re.escape(codec.EVENTS_SUFFIX)})"
)
_LAST_YEAR = 9000


def reason_to_refuse(file: RemoteFile) -> str:
    """Return what is wrong with the file's name, mode or size, or an empty string."""
    if not _PATH.fullmatch(file.path):
        return "is not named as a record of the store"
    if not file.is_plain:
        return "is not a plain file"
    if file.size > FILE_BYTES:
        return f"is over the limit of {FILE_BYTES // MIB} MiB"
    return ""


class Importer:
    """Copies files from the mirror into the store, masking what was purged. Use it under the store's lock."""

    def __init__(self, store: Store) -> None:
        self.snapshots = 0
        """How many snapshots were stored."""
        self.authors: dict[str, set[str]] = {}
        """Who wrote the stored records, by thread id."""
        self.refused: dict[str, str] = {}
        """Why each refused file was refused, by its path."""
        self.purged_again: set[str] = set()
        """Texts that were purged here, and came back from a machine that could not know them."""
        self._digests = purged_texts.load(store)
        catalog = store.catalog()
        self._store = store
        self._purged = Purged(catalog.thread_records)
        self._deletions = Deletions(catalog.thread_records)
        self._damaged = {problem.path for problem in catalog.problems if not problem.newer}
        self._session_of_record = {info.id: info.session_key for info in catalog.snapshot_infos}

    def copy(self, mirror: Mirror, candidates: list[RemoteFile]) -> None:
        """Store the valid files that are missing or damaged here."""
        wanted = []
        for file in candidates:
            path = self._store.records / file.path
            if reason := reason_to_refuse(file):
                self.refused[one_line(file.path, 200)] = reason
            elif self._deletions.has_file(file.path):
                continue
            elif path in self._damaged or not path.exists():
                wanted.append(file)
        # Records come first, because events are checked against their snapshot.
        wanted.sort(key=lambda file: file.path.endswith(codec.EVENTS_SUFFIX))
        for file, data in mirror.read(wanted):
            path = self._store.records / file.path
            try:
                self._write(path, self._check_and_mask(path, data))
            except codec.NewerFormatError:
                self._write(path, data)  # It can be read after an upgrade.
            except codec.UnreadableError as error:
                self.refused[file.path] = one_line(str(error), 200)
        if wanted:
            self._store.reload()

    def _check_and_mask(self, path: Path, data: bytes) -> bytes:
        record_id = path.name.partition(".")[0]
        if path.name.endswith(codec.RECORD_SUFFIX):
            record = _check_record(data, path.parent.name, record_id)
            session = record.session if isinstance(record, Snapshot) else None
            self._session_of_record[record_id] = session.key if session else ""
            self.authors.setdefault(record.thread, set()).add(record.author)
            data = self._purged.record(data, record_id)
            if isinstance(record, Snapshot):
                self.snapshots += 1
                if self._digests:
                    self.purged_again |= purged_texts.found_in(msgspec.json.decode(data), self._digests)
            return data
        if record_id in self._session_of_record:
            codec.events_in(codec.unpack(data))  # Raises if they are damaged.
            return self._purged.events(data, self._session_of_record[record_id])
        if not path.with_name(record_id + codec.RECORD_SUFFIX).exists():
            raise codec.UnreadableError("belongs to no snapshot")
        return data

    def _write(self, path: Path, data: bytes) -> None:
        if path.exists():  # Only a damaged record is fetched again.
            folder = self._store.local / "damaged"
            files.make_folder(folder)
            os.replace(path, folder / f"{path.parent.name}-{path.name}")
        files.write_atomic(path, data)


def _check_record(data: bytes, thread: str, record_id: str) -> Record:
    record = codec.decode_record(data, thread=thread, record_id=record_id, foreign=True)
    times = [record.at]
    if isinstance(record, Snapshot):
        times += [item.at for item in record.items]
        if excerpt := record.excerpt:
            times += [message.at for message in excerpt.messages]
            times += [fact.at for fact in excerpt.facts]
        if session := record.session:
            times += filter(None, (session.started, session.updated, session.resets))
    if any(time.tzinfo is None or not 1 < time.year < _LAST_YEAR for time in times):
        raise codec.UnreadableError("has an impossible time")
    if isinstance(record, Merge) and not codec.is_id(record.into):
        raise codec.UnreadableError("names a thread outside the store")
    if isinstance(record, Name) and not _is_safe_name(record.name):
        raise codec.UnreadableError("has a name that no thread may have")
    return record


def _is_safe_name(name: str) -> bool:
    # A leading dash or dot, white space, or any ASCII punctuation but `-_.+@`.
    unsafe = re.search(r"^[-.]|[\x00-*,/:-?\[-^`{-\xa0]", name) or not name.isprintable()
    return 0 < len(name) <= NAME_LENGTH and not unsafe
