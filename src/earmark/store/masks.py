"""Putting masks on the locations that a purge names."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from earmark.model.events import Event
from earmark.model.items import Span
from earmark.model.records import Location

MASK = "█"
JsonPath = tuple[str | int, ...]


def mask(document: Any, path: JsonPath, span: Span) -> bool:
    """Whether anything changed. A location that does not fit the document changes nothing."""
    try:
        for step in path[:-1]:
            document = document[step]
        text = document[path[-1]]
    except (LookupError, TypeError):
        return False
    start, end = span
    if not isinstance(text, str) or isinstance(document, str) or not 0 <= start < end:
        return False
    document[path[-1]] = text[:start] + MASK * len(text[start:end]) + text[end:]
    return bool(document[path[-1]] != text)


def mask_events(events: Iterable[Event], locations: list[Location]) -> Iterator[Event]:
    """For a transcript that is read again."""
    named = {location.event for location in locations}
    for event in events:
        if event.id in named:
            yield msgspec.json.decode(mask_event_lines(msgspec.json.encode(event), locations), type=Event)
        else:
            yield event


def mask_event_lines(lines: bytes, locations: list[Location]) -> bytes:
    events = msgspec.json.Decoder().decode_lines(lines)
    by_id = {event["id"]: event for event in events}
    changed = [
        mask(by_id[place.event], place.path, place.span) for place in locations if place.event in by_id
    ]
    return msgspec.json.Encoder().encode_lines(events) if any(changed) else lines
