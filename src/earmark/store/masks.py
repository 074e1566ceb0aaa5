"""Masking the spans that a purge names."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from earmark.model.events import Event
from earmark.model.items import Span
from earmark.model.records import PurgedSpan

MASK = "█"
JsonPath = tuple[str | int, ...]

# These hold ids and fixed words. Masking them would break the record, and no user's text is there.
_STRUCTURE = frozenset(
    {"action", "agent", "at", "author", "call", "change", "checksum", "covers", "cut", "ending", "event"}
    | {"events", "hash", "head", "id", "into", "item", "key", "kind", "labels", "locations", "outcome"}
    | {"phase", "removed", "resets", "role", "snapshots", "source", "stamps", "started", "status"}
    | {"supersedes", "thread", "to", "trigger", "type", "updated", "verdict"}
)


def string_at(document: Any, path: JsonPath) -> str:
    """Return the string at a path in decoded JSON; empty if there is none."""
    try:
        for step in path:
            document = None if isinstance(document, str) else document[step]
    except (LookupError, TypeError):
        return ""
    return document if path and isinstance(document, str) else ""


def strings_in(value: Any, path: JsonPath = ()) -> Iterator[tuple[JsonPath, str]]:
    """Yield each string in decoded JSON that can hold a user's text, with its path."""
    if isinstance(value, str) and not is_structure(path):
        yield path, value
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            yield from strings_in(inner, (*path, index))
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from strings_in(inner, (*path, key))


def mask(document: Any, path: JsonPath, span: Span) -> bool:
    """Mask a span in place, and return whether anything changed. A span that does not fit is ignored."""
    text, (start, end) = string_at(document, path), span
    masked = text[:start] + MASK * len(text[start:end]) + text[end:]
    if not 0 <= start < end or masked == text or is_structure(path):
        return False
    for step in path[:-1]:
        document = document[step]
    document[path[-1]] = masked
    return True


def is_structure(path: JsonPath) -> bool:
    """Return whether the path leads to an id or a fixed word, which must never be masked."""
    if "details" in path[:-1]:
        return False
    return path[-1:] == ("session",) or not _STRUCTURE.isdisjoint(path)


def mask_events(events: Iterable[Event], locations: list[PurgedSpan]) -> Iterator[Event]:
    """Yield the events with their purged spans masked, for a transcript that is read again."""
    named = {location.event for location in locations}
    for event in events:
        if event.id in named:
            yield msgspec.json.decode(mask_event_lines(msgspec.json.encode(event), locations), type=Event)
        else:
            yield event


def mask_event_lines(lines: bytes, locations: list[PurgedSpan]) -> bytes:
    events = msgspec.json.Decoder().decode_lines(lines)
    by_id = {event["id"]: event for event in events}
    changed = [
        mask(by_id[place.event], place.path, place.span) for place in locations if place.event in by_id
    ]
    return msgspec.json.Encoder().encode_lines(events) if any(changed) else lines
