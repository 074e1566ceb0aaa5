"""Checking what was fetched, and putting it in the store."""

import os
import re
from collections.abc import Iterable

from earmark.model.limits import FILE_BYTES, MIB
from earmark.model.records import Merge, Name, Record, Snapshot
from earmark.model.text import one_line
from earmark.model.threads import NAME_LENGTH
from earmark.store import codec
from earmark.store.purge import Purged
from earmark.store.store import Store
from earmark.sync.mirror import Entry
from earmark.system import files

_PATH = re.compile(
    rf"({codec.ID})/({codec.ID})({re.escape(codec.RECORD_SUFFIX)}|{re.escape(codec.EVENTS_SUFFIX)})"
)
_LAST_YEAR = 9000


def fault_of(entry: Entry) -> str:
    """What can be told without reading it."""
    if not _PATH.fullmatch(entry.path):
        return "is not named as a record of the store"
    if not entry.is_plain:
        return "is not a plain file"
    return f"is over the limit of {FILE_BYTES // MIB} MiB" if entry.size > FILE_BYTES else ""


def take_in(store: Store, fetched: Iterable[tuple[Entry, bytes]]) -> tuple[list[Record], dict[str, str]]:
    """The records that were taken, and why each other file was refused. Give records before their events."""
    catalog = store.catalog()
    purged, taken, refused = Purged(catalog.marks), [], {}
    sessions = {head.id: head.session_key for head in catalog.heads}
    for entry, data in fetched:
        thread, name = entry.path.split("/")
        record_id = name.partition(".")[0]
        try:
            if name.endswith(codec.RECORD_SUFFIX):
                record = _checked(data, thread, record_id)
                data = purged.record(data, record_id)
                sessions[record_id] = (
                    record.session.key if isinstance(record, Snapshot) and record.session else ""
                )
                taken.append(record)
            elif record_id in sessions:
                codec.events_in(codec.unpack(data))
                data = purged.events(data, sessions[record_id])
            elif not (store.records / thread / f"{record_id}{codec.RECORD_SUFFIX}").exists():
                raise codec.UnreadableError("belongs to no snapshot")
        except codec.NewerFormatError:
            pass
        except codec.UnreadableError as error:
            refused[entry.path] = one_line(str(error), 200)
            continue
        target = store.records / thread / name
        if target.exists():
            # Only a damaged record is fetched again.
            files.make_folder(store.local / "damaged")
            os.replace(target, store.local / "damaged" / f"{thread}-{name}")
        files.write_atomic(target, data)
    store.reload()
    return taken, refused


def _checked(data: bytes, thread: str, record_id: str) -> Record:
    record = codec.decode_record(data, thread=thread, record_id=record_id, foreign=True)
    times = [record.at]
    if isinstance(record, Snapshot):
        times += [item.at for item in record.items]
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
    unsafe = re.search(r"^[-.]|[\x00-*,/:-?\[-^`{-\xa0]", name) or not name.isprintable()
    return 0 < len(name) <= NAME_LENGTH and not unsafe
