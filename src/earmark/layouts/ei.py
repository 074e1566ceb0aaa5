"""ei: a persona is a thread, its pause a hold, and its unread messages the queue."""

import os
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, get_args

from msgspec.structs import replace

from earmark.layouts import jsonfile
from earmark.layouts.dates import time_or
from earmark.layouts.exchange import UNSTAMPED, Document, Hold, Message, Reading, Source, View, found
from earmark.layouts.fitting import of_kind
from earmark.layouts.folder import Folder
from earmark.layouts.lines import read_line, write_line, write_task
from earmark.model.errors import EarmarkError
from earmark.model.items import Kind
from earmark.model.text import one_line

_SYSTEM, _HISTORY = "system.jsonc", "history.jsonc"
_NAME = re.compile(r"(?:system|history)\.jsonc")
_NOTES = "Notes from earmark:"
"""Starts the one message that holds the thread's items, for which ei has no other place."""
_MESSAGE_KEYS = {"role", "content", "timestamp", "state", "read", "concept_processed"}


def data_folder() -> Path | None:
    chosen = os.environ.get("EI_DATA_PATH")
    return Path(chosen).expanduser() if chosen else None


def find(folder: Folder) -> list[Path]:
    return [path for path in folder.files(_personas(folder), _NAME, depth=1) if names(path)]


def names(path: Path) -> bool:
    return bool(_NAME.fullmatch(path.name)) and path.parts[-3:-2] == ("personas",)


def recognises(text: str) -> bool:
    return '"isPaused"' in text or all(f'"{word}"' in text for word in ("messages", "human", "timestamp"))


def review(folder: Folder) -> list[str]:
    return []


def read(source: Source) -> Reading:
    # ei itself rewrites these files, so no change counts as made by hand.
    reading = Reading(at=source.modified, stamp=_iso(source.modified), thread=source.path.parent.name)
    keys = jsonfile.load_object(source.text)
    if keys.pop("isPaused", False) is True:
        until = time_or(UNSTAMPED, str(keys.get("pauseUntil") or ""), reading.problems)
        reading.hold = Hold(None if until == UNSTAMPED else until)
    queue: list[Message] = []
    for key, value in keys.items():
        if key == "messages" and isinstance(value, list):
            for message in value:
                _read_message(message, reading, queue)
        elif key == "aliases" and isinstance(value, list):
            reading.aliases = tuple(alias for alias in value if isinstance(alias, str))
        elif value and key not in ("pauseUntil", "entity", "last_updated"):
            expected = key in ("concepts", "short_description", "long_description")
            reading.keep(key, f"{key}: {jsonfile.as_text(value)}", expected=expected)
    reading.queue = tuple(queue)
    return reading


def draft(view: View, folder: Folder) -> list[Document]:
    personas = _personas(folder)
    known = view.previous.parent if view.previous and view.previous.parent.parent == personas else None
    home, until = known or personas / view.name, view.hold.until if view.hold else None
    system = (
        folder.read(home / _SYSTEM)
        or '{\n  "entity": "system",\n  "last_updated": null,\n  "concepts": []\n}\n'
    )
    history = folder.read(home / _HISTORY) or "{}\n"
    try:
        system = jsonfile.with_members(
            system, {"isPaused": bool(view.hold), "pauseUntil": until and _iso(until)}
        )
        old = jsonfile.load_object(history).get("messages", [])
        if not isinstance(old, list):
            raise ValueError("`messages` is not a list")
        if (new := _messages(view, old)) != old or not old:
            history = jsonfile.with_members(history, {"messages": new})
    except ValueError as error:
        raise EarmarkError(f"Cannot update {folder.shown(home)}: {error}", way_out="Fix its JSON") from error
    return [Document(home / _HISTORY, history), Document(home / _SYSTEM, system)]


def arrange(view: View, folder: Folder, path: Path) -> Path:
    return path


def _personas(folder: Folder) -> Path:
    """ei's own default is `data/`."""
    usual, default = folder.root / "personas", folder.root / "data/personas"
    return default if default.is_dir() and not usual.is_dir() else usual


def _iso(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _text_of(message: Any) -> str:
    return message["content"] if isinstance(message, dict) and isinstance(message.get("content"), str) else ""


def _role_of(message: Any) -> str:
    return str(message.get("role")).strip().lower()


def _is_queued(message: Any) -> bool:
    return bool(_text_of(message).strip()) and _role_of(message) == "human" and message.get("read") is False


def _is_notes(message: Any) -> bool:
    return _text_of(message).startswith(_NOTES) and _role_of(message) == "system"


def _read_message(message: Any, reading: Reading, queue: list[Message]) -> None:
    text = _text_of(message)
    if not text.strip() or _role_of(message) not in ("human", "system"):
        reading.keep("messages", jsonfile.as_text(message))
        return
    at = time_or(UNSTAMPED, str(message.get("timestamp") or ""), reading.problems)
    if _is_queued(message):
        queue.append((text, at))
    elif _is_notes(message):
        lines = (line.removeprefix("- ").strip() for line in text.split("\n")[1:])
        reading.items += (replace(item, at=at) for line in lines if (item := read_line(line, "report")))
    elif message.get("read") is not False:  # What one side has not seen yet may feed nothing.
        details = {key: jsonfile.as_text(value) for key, value in message.items() if key not in _MESSAGE_KEYS}
        item = found("remark" if _role_of(message) == "human" else "report", text, details=details)
        reading.items.append(replace(item, at=at))


def _messages(view: View, old: list[Any]) -> list[Any]:
    """The history with our notes brought up to date, and the queue as it is now."""
    waiting: dict[str, list[datetime]] = {}
    for text, at in view.queue:
        waiting.setdefault(one_line(text), []).append(at)
    said = {one_line(view.redact(_text_of(message))) for message in old}
    messages = []
    for message in old:
        if _is_queued(message):
            if times := waiting.get(one_line(view.redact(message["content"]))):
                times.pop(0)
            else:  # It was queued here too, so it has been delivered or dropped.
                message = message | {"read": True, "state": "sent"}
        if not _is_notes(message):
            messages.append(message)
    kinds: list[Kind] = [kind for kind in get_args(Kind) if kind not in ("document", "extra")]
    lines = [
        write_task(item) if item.kind == "task" else write_line(item, None)
        for item in of_kind(view.items, *kinds)
        if one_line(item.text) not in said
    ]
    if lines:
        notes = {"role": "system", "content": "\n- ".join([_NOTES, *lines]), "timestamp": _iso(view.now)}
        same = [message for message in old if _text_of(message) == notes["content"]]
        messages.append(same[0] if same else notes | {"read": True, "concept_processed": True})
    for text, at in view.queue:
        if at in waiting[one_line(text)]:
            messages.append(
                {"role": "human", "content": text, "timestamp": _iso(at), "state": "queued", "read": False}
            )
    return messages
