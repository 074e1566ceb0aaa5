"""Reading notes from a model's answer. Nobody can ask it again for free, so all that is clear is kept."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from earmark.model.errors import EarmarkError
from earmark.model.limits import NOTES_BYTES, refuse_above
from earmark.model.notes import (
    DecisionNote,
    DiscoveryNote,
    FileNote,
    Notes,
    RuleNote,
    TaskNote,
    notes_from,
)
from earmark.system.jsonc import JsonText

_TEXTS = ("title", "goal", "summary", "stopped")
_OBJECTS = {
    "rules": RuleNote.__struct_fields__,
    "files": FileNote.__struct_fields__,
    "decisions": DecisionNote.__struct_fields__,
    "discoveries": DiscoveryNote.__struct_fields__,
    "tasks": TaskNote.__struct_fields__,
}
"""The fields of each list's entries. The first is the one that an entry needs."""
_LIST_FIELDS = ("rejected", "tags", "files")
_FIXED_WORDS = ("confidence", "reversibility", "status")
_MOST_STARTS = 200
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}]', re.DOTALL)


def notes_in_answer(answer: str) -> Notes:
    """Return the last full notes among the answer's JSON objects, or raise with what the best one lacks."""
    refuse_above(NOTES_BYTES, len(answer.encode(errors="replace")), "The answer")
    found = [_notes_of(document) for document in _objects_in(answer)]
    found = [notes for notes in found if not notes.is_empty]
    if not found:
        raise EarmarkError("The answer has no notes in JSON", way_out="Try again")
    best = min(reversed(found), key=lambda notes: len(notes.missing_keys))
    if best.missing_keys:
        raise EarmarkError(f"They lack {' and '.join(best.missing_keys)}", way_out="Try again")
    return best


def _objects_in(text: str) -> Iterator[dict[str, Any]]:
    """Yield the JSON objects in a text, also those inside others, as in {"notes": {...}}."""
    for start in list(re.finditer(r'\{(?=\s*(?:"|//|/\*))', text))[:_MOST_STARTS]:
        depth = 0
        for token in _TOKEN.finditer(text, start.start()):
            depth += {"{": 1, "}": -1}.get(token[0], 0)
            if depth == 0:
                with suppress(ValueError, RecursionError):
                    yield _parsed(text[start.start() : token.end()])
                break


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, strict=False)  # This takes a line break inside a string.
    except ValueError:
        return JsonText(text).data


def _notes_of(document: dict[str, Any]) -> Notes:
    """Return the notes in a writer's answer.

    A null list is an empty one. Keys that earmark does not know are left out.
    """
    fields: dict[str, object] = {}
    for key, value in _with_plain_keys(document).items():
        if key in _TEXTS:
            fields[key] = _text(value)
        elif key in Notes.__struct_fields__:
            entries = [_entry(key, entry) for entry in _listed(value)]
            fields[key] = [entry for entry in entries if entry]
    return notes_from(fields)


def _entry(key: str, entry: object) -> object:
    if key not in _OBJECTS or not isinstance(entry, dict):
        return _text(entry)
    given, (needed, *optional) = _with_plain_keys(entry), _OBJECTS[key]
    others = [value for name, value in given.items() if name not in _OBJECTS[key]]
    fields: dict[str, object] = {needed: _text(given.get(needed) or others[:1])}
    if not fields[needed]:
        return None
    for name in optional:
        value = given.get(name)
        if name in _LIST_FIELDS:
            fields[name] = list(map(_text, _listed(value)))
        elif name in _FIXED_WORDS:
            fields[name] = _fixed_word(key, name, _text(value))
        else:
            fields[name] = _text(value)
    return fields


def _fixed_word(key: str, name: str, words: str) -> str:
    """Return the words if notes may have them there. "very high" is high; anything else is left out."""
    words = words.lower().removeprefix("very ")
    try:
        notes_from({key: [{"text": "-", name: words}]})
    except EarmarkError:
        return ""
    return words


def _with_plain_keys(document: dict[str, Any]) -> dict[str, Any]:
    return {re.sub(r"[ -]", "_", key.strip().lower()): value for key, value in document.items()}


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _text(value: object) -> str:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "; ".join(filter(None, map(_text, value)))
    return "" if value is None or isinstance(value, bool) else str(value)
