"""Erasing text from the store. A mask is as long as what it hides, so every span stays valid."""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from earmark.model.items import Span
from earmark.model.records import Purge, PurgedSpan, ThreadRecord
from earmark.model.threads import slug
from earmark.model.titles import telling_words
from earmark.store import codec
from earmark.store.deletions import deletions_in
from earmark.store.masks import MASK, JsonPath, mask, mask_event_lines, string_at, strings_in
from earmark.store.overview_cache import erase_overviews
from earmark.store.search_indexes import erase_indexes
from earmark.store.store import Store
from earmark.system import files as disk
from earmark.system import hook_log

_SHORTEST_PART = 6
_APPLIED = "purges"
# These files in `local/` hold no user's text, and a mask would break them.
_IDS_ONLY = {"active", "authors", "outside-sessions", "purged-texts", "purges", "remote", "synced", "told"}
_IDS_ONLY |= {"backup-id", "roots", "work-dropped", "work-synced"}
_REWORDED = {"question", "meaning", "text", "title", "reason", "subject", "result"}
_OWN_FIELDS = {"digest", "form", "layout", "lines", "snapshot", "stamp", "state", "until"}


class Needle:
    """Finds a text however it was stored: in another case, rewrapped, cut short or as a thread's name."""

    def __init__(self, text: str) -> None:
        self._text = " ".join(text.split())
        # The text may have been copied from a place that showed it without its Markdown.
        between = r"[*`]{0,3}"
        words = (between.join(map(re.escape, word)) for word in text.split())
        self._pattern = re.compile(rf"{between}\s+{between}".join(words), re.IGNORECASE)
        # A name that was made from a request has lost words such as "the".
        shorter = "-".join(telling_words(text))
        self._as_names = {slug(text, words=len(text), length=len(text))} - {""}
        if len(shorter) >= _SHORTEST_PART:
            self._as_names.add(shorter)

    def spans(self, text: str, *, is_name: bool = False) -> list[Span]:
        found = [match.span() for match in self._pattern.finditer(text)]
        if is_name:
            for name in sorted(self._as_names):
                found += [match.span() for match in re.finditer(re.escape(name), text)]
                found += _cut_short(name, text, len(text))
        elif text.endswith("…"):
            found += _cut_short(self._text, text, len(text) - 1)
        return found

    def hide(self, text: str) -> str:
        return self._pattern.sub(lambda match: MASK * len(match[0]), text)


def _cut_short(wanted: str, text: str, end: int) -> list[Span]:
    """Return the span, if there is one, where `text[:end]` ends with the beginning of `wanted`."""
    beginning = wanted[:_SHORTEST_PART]
    start = text.find(beginning, max(0, end - len(wanted)))
    while start >= 0 and not wanted.startswith(text[start:end]):
        start = text.find(beginning, start + 1)
    return [(start, end)] if wanted and start >= 0 else []


def locations_of(store: Store, needle: Needle) -> list[PurgedSpan]:
    """Return every place where the text is, in records and in events."""
    catalog, found = store.catalog(), []
    for record in (*catalog.thread_records, *catalog.snapshot_infos):
        document = msgspec.json.decode(store.path_of(record).read_bytes())
        found += [
            PurgedSpan(record=record.id, path=path, span=span) for path, span in _find(document, needle)
        ]
    for info in catalog.snapshot_infos:
        for event in msgspec.json.decode(msgspec.json.encode(store.events(info))):
            found += [
                PurgedSpan(session=info.session_key, event=event["id"], path=path, span=span)
                for path, span in _find(event, needle)
            ]
    return list(dict.fromkeys(found))


def apply_purges(store: Store) -> None:
    """Mask all that the purge records name, and drop every copy that can be made again."""
    drop_copies(store)
    catalog, purged = store.catalog(), Purged(store.catalog().thread_records)
    for record in (*catalog.thread_records, *catalog.snapshot_infos):
        _rewrite(store.path_of(record), purged.record(store.path_of(record).read_bytes(), record.id))
    for info in catalog.snapshot_infos:
        path = store.path_of(info, codec.EVENTS_SUFFIX)
        if info.session_key in purged.sessions and path.is_file():
            try:
                _rewrite(path, purged.events(path.read_bytes(), info.session_key))
            except codec.UnreadableError as error:
                store.warn(f"{path} {error}, and may still hold the text. Delete it")
    erase_indexes(store.path, {info.session_key for info in catalog.snapshot_infos}, store.warn)
    mark_applied(store, [one.id for one in catalog.records_of(Purge)])
    store.reload()


def applied_ids(store: Store) -> set[str]:
    """Return the ids of the purges and deletions that have been carried out in this store."""
    return store.read_local_or_none(_APPLIED, set[str]) or set()


def mark_applied(store: Store, ids: Iterable[str]) -> None:
    store.write_local(_APPLIED, sorted(applied_ids(store).union(ids)))


def has_unfinished_deletion(store: Store) -> bool:
    """Return whether a deletion was cut short, or a file that it erased has come back."""
    if not (deletions := deletions_in(store)):
        return False
    if not applied_ids(store).issuperset(deletion.id for deletion in deletions.all):
        return True
    folders = deletions.threads.intersection(store.thread_folders())
    return any(deletions.has_file(name) for one in folders for name in os.listdir(store.records / one))


def pending_purges(store: Store) -> list[Purge]:
    applied = applied_ids(store)
    return [
        record
        for record in store.catalog().thread_records
        if isinstance(record, Purge) and record.id not in applied
    ]


def text_at(store: Store, purge: Purge) -> str:
    """Return the purged text if it is still unmasked here: the longest, as some spans hold only a part."""
    catalog, texts = store.catalog(), [""]
    records = {record.id: record for record in (*catalog.thread_records, *catalog.snapshot_infos)}
    sessions = {location.session for location in purge.locations if location.session}
    events = {
        (info.session_key, event.id): event
        for info in catalog.snapshot_infos
        if info.session_key in sessions
        for event in store.events(info)
    }
    for location in purge.locations:
        if location.record in records:
            data = store.path_of(records[location.record]).read_bytes()
        else:
            data = msgspec.json.encode(events.get((location.session, location.event)))
        texts.append(string_at(msgspec.json.decode(data), location.path)[slice(*location.span)])
    return max((text for text in texts if MASK not in text), key=len)


def hide_elsewhere(store: Store, needle: Needle) -> int:
    """Mask the text in queues, logs and damaged records. Return how many files held it."""
    files = [file for file in store.local.rglob("*") if file.is_file() and not file.is_symlink()]
    files = [f for f in files if f.relative_to(store.local).parts[0].removesuffix(".json") not in _IDS_ONLY]
    files += [log for log in map(Path, hook_log.paths()) if log.is_file()]
    for problem in store.catalog().problems:
        if problem.newer:
            store.warn(f"{problem.path} {problem.error}, and was not searched")
        else:
            files.append(problem.path)
    return sum(_rewrite(file, _hidden(file.read_bytes(), needle)) for file in files)


def _hidden(data: bytes, needle: Needle) -> bytes:
    try:
        document = [msgspec.json.decode(data)]
    except ValueError:
        return needle.hide(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")
    found = [(path, span) for path, span in _find(document, needle) if not _is_own_field(path)]
    changed = [mask(document, path, span) for path, span in found]
    return msgspec.json.encode(document[0]) if any(changed) else data


def _is_own_field(path: JsonPath) -> bool:
    return "details" not in path and not _OWN_FIELDS.isdisjoint(path)


class Purged:
    """The locations of all purges, ready to be applied to a file."""

    def __init__(self, records: Iterable[ThreadRecord]) -> None:
        self.records: defaultdict[str, list[PurgedSpan]] = defaultdict(list)
        self.sessions: defaultdict[str, list[PurgedSpan]] = defaultdict(list)
        for purge in records:
            for location in purge.locations if isinstance(purge, Purge) else ():
                self.add(location)

    def add(self, location: PurgedSpan) -> None:
        if location.record:
            self.records[location.record].append(location)
        else:
            self.sessions[location.session].append(location)

    def record(self, data: bytes, record_id: str) -> bytes:
        """Return the record with its purged spans masked. Fields that this version does not know stay."""
        if record_id not in self.records and not self.sessions:
            return data
        document = msgspec.json.decode(data)
        changed = [mask(document, place.path, place.span) for place in self.records.get(record_id, ())]
        changed += [self._mask_quotation(item) for item in document.get("items", ())]
        changed += self._mask_excerpt(document)
        if not any(changed):
            return data
        del document["checksum"]
        return codec.encode_record(document)

    def events(self, packed: bytes, session_key: str) -> bytes:
        lines = codec.unpack(packed)
        masked = mask_event_lines(lines, self.sessions.get(session_key, []))
        return packed if masked == lines else codec.pack(masked)

    def _mask_excerpt(self, snapshot: dict[str, Any]) -> Iterator[bool]:
        """Mask what an excerpt took from purged events. It may have been made before the purge."""
        transcript = snapshot.get("session", {}).get("transcript", {}) if "excerpt" in snapshot else {}
        session = f"{transcript['agent']}:{transcript['id']}" if transcript else ""
        purged_by_event = defaultdict(list)
        for purged in self.sessions.get(session, ()):
            purged_by_event[purged.event].append(purged)
        excerpt = snapshot.get("excerpt") or {}
        for entry in (*excerpt.get("messages", ()), *excerpt.get("facts", ())):
            for purged in purged_by_event.get(entry["event"], ()):
                start, end = purged.span
                if "pieces" in entry and purged.path == ("text",):
                    for piece in entry["pieces"]:
                        yield mask(piece, (1,), (max(0, start - piece[0]), end - piece[0]))
                elif MASK not in str(entry):
                    # These fields are reworded, so the span says nothing about them.
                    yield from (
                        mask(entry, (name,), (0, len(entry[name]))) for name in _REWORDED & entry.keys()
                    )

    def _mask_quotation(self, item: dict[str, Any]) -> bool:
        """Mask an item that format 1 inferred from a purged event, on a machine that knew of no purge."""
        start, end = item.get("span", (0, 0))
        changed = False
        for place in self.sessions.get(item.get("session", ""), ()):
            if place.event == item.get("event") and place.span[0] < end and start < place.span[1]:
                if len(item["text"]) == end - start:
                    span = (max(0, place.span[0] - start), place.span[1] - start)
                    changed |= mask(item, ("text",), span)
                elif MASK not in item["text"]:  # It was reworded, so all of it must go.
                    changed |= mask(item, ("text",), (0, len(item["text"])))
        return changed


def _find(document: Any, needle: Needle) -> Iterator[tuple[JsonPath, Span]]:
    for path, text in strings_in(document):
        for span in needle.spans(text, is_name=path == ("name",)):
            yield path, span


def _rewrite(path: Path, data: bytes) -> bool:
    if differs := data != path.read_bytes():
        disk.write_atomic(path, data)
    return differs


def drop_copies(store: Store) -> None:
    """Delete the caches, sync's mirror, and what interrupted writes left behind."""
    if store.cache.is_dir():
        remove_tree(store.cache)
    erase_overviews(store.warn)
    for file in store.path.rglob(f"*{disk.TEMPORARY}"):
        file.unlink()
    for file in store.records.glob(f"*/*{codec.EVENTS_SUFFIX}"):
        if not file.with_name(file.name.removesuffix(codec.EVENTS_SUFFIX) + codec.RECORD_SUFFIX).exists():
            file.unlink()


def remove_tree(folder: Path) -> None:
    """Delete a folder that may hold git's read-only objects, which Windows refuses to delete."""
    for file in folder.rglob("*"):
        if not file.is_symlink() and file.is_file() and not file.stat().st_mode & 0o200:
            file.chmod(0o600)
    shutil.rmtree(folder)
