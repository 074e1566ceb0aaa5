"""ei: a persona is a thread, its pause a hold, and its unread messages the queue."""

import os
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, get_args

from msgspec.structs import replace

from earmark.holds import queue as queues
from earmark.holds.status import status_of
from earmark.layouts.base import Layout
from earmark.layouts.export import export
from earmark.layouts.folder import Folder
from earmark.layouts.formats import jsonfile
from earmark.layouts.formats.dates import parse_time_or
from earmark.layouts.formats.fitting import of_kind
from earmark.layouts.formats.lines import read_line, write_line, write_task
from earmark.layouts.model import (
    NO_TIME,
    ExportData,
    Hold,
    Message,
    OutputFile,
    ParsedFile,
    ParsedItem,
    SourceFile,
)
from earmark.layouts.tracked import TrackedFiles
from earmark.model.errors import EarmarkError
from earmark.model.items import CustomWord, Details, Kind
from earmark.model.text import one_line
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.redact import redact

_SYSTEM, _HISTORY = "system.jsonc", "history.jsonc"
_NAME = re.compile(r"(?:system|history)\.jsonc")
_NOTES = "Notes from earmark:"
"""Starts the one message that holds the thread's title and items, for which ei has no other place."""
_EMPTY_SYSTEM = '{\n  "entity": "system",\n  "last_updated": null,\n  "concepts": []\n}\n'
_MESSAGE_KEYS = {"role", "content", "timestamp", "state", "read", "concept_processed"}


class Ei(Layout):
    name = "ei"
    title = "ei"
    is_single_file = False
    exports_empty_threads = True  # Its files must also say that a hold has ended.
    identifying_path_parts = 2  # Every persona's files have the same two names.

    def find(self, folder: Folder) -> list[Path]:
        return [path for path in folder.files(_personas(folder), _NAME, depth=1) if self.matches_name(path)]

    def matches_name(self, path: Path) -> bool:
        return bool(_NAME.fullmatch(path.name)) and path.parts[-3:-2] == ("personas",)

    def matches_text(self, text: str) -> bool:
        return '"isPaused"' in text or all(f'"{word}"' in text for word in ("messages", "human", "timestamp"))

    def parse(self, source: SourceFile) -> ParsedFile:
        # ei itself rewrites these files, so no change counts as made by hand.
        parsed = ParsedFile(
            at=source.modified, saved_at_text=_iso(source.modified), thread=source.path.parent.name
        )
        keys = jsonfile.load_object(source.text)
        if keys.pop("isPaused", False) is True:
            until = parse_time_or(NO_TIME, str(keys.get("pauseUntil") or ""), parsed.problems)
            parsed.hold = Hold(None if until == NO_TIME else until)
        queue: list[Message] = []
        for key, value in keys.items():
            if key == "messages" and isinstance(value, list):
                for message in value:
                    _read_message(message, parsed, queue)
            elif key == "aliases" and isinstance(value, list):
                parsed.aliases = tuple(alias for alias in value if isinstance(alias, str))
            elif value and key not in ("pauseUntil", "entity", "last_updated"):
                expected = key in ("concepts", "short_description", "long_description")
                parsed.add_extra(key, f"{key}: {jsonfile.as_text(value)}", expected=expected)
        parsed.queue = tuple(queue)
        return parsed

    def render(self, data: ExportData, folder: Folder) -> list[OutputFile]:
        personas = _personas(folder)
        home = personas / data.name
        if data.previous_file and data.previous_file.parent.parent == personas:
            home = data.previous_file.parent
        until = data.hold.until if data.hold else None
        system = folder.read(home / _SYSTEM) or _EMPTY_SYSTEM
        history = folder.read(home / _HISTORY) or "{}\n"
        try:
            system = jsonfile.with_members(
                system, {"isPaused": bool(data.hold), "pauseUntil": until and _iso(until)}
            )
            old = jsonfile.load_object(history).get("messages", [])
            if not isinstance(old, list):
                raise ValueError("`messages` is not a list")
            if (new := _messages(data, old)) != old or not old:
                history = jsonfile.with_members(history, {"messages": new})
        except ValueError as error:
            raise EarmarkError(
                f"Cannot update {folder.relative(home)}: {error}", way_out="Fix its JSON"
            ) from error
        return [OutputFile(home / _HISTORY, history), OutputFile(home / _SYSTEM, system)]

    def external_folder(self) -> Path | None:
        chosen = os.environ.get("EI_DATA_PATH")
        return Path(chosen).expanduser() if chosen else None

    def extend_data(self, project: Project, thread: Thread, data: ExportData) -> ExportData:
        """Add the thread's hold and queue."""
        waiting = status_of(project, thread)
        queued = tuple((message.redacted, message.at) for message in queues.messages(project, thread))
        return replace(data, hold=Hold(waiting.until) if waiting.held else None, queue=queued)

    def after_resume(self, project: Project, thread: Thread) -> None:
        """Tell ei that the hold has ended and the queue was delivered."""
        if TrackedFiles(project).select(self.name, thread):
            export(project, thread, self, asked=False)


LAYOUT = Ei()


def _personas(folder: Folder) -> Path:
    """Return the folder of personas. ei's own default is under `data/`."""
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


def _read_message(message: Any, parsed: ParsedFile, queue: list[Message]) -> None:
    text = _text_of(message)
    if not text.strip() or _role_of(message) not in ("human", "system"):
        parsed.add_extra("messages", jsonfile.as_text(message))
        return
    at = parse_time_or(NO_TIME, str(message.get("timestamp") or ""), parsed.problems)
    if _is_queued(message):
        queue.append((text, at))
    elif _is_notes(message):
        first, *rest = text.split("\n")
        parsed.title = first.removeprefix(_NOTES).strip()
        lines = (line.removeprefix("- ").strip() for line in rest)
        parsed.items += (replace(item, at=at) for line in lines if (item := read_line(line, "report")))
    elif message.get("read") is not False:  # A reply that the user has not read yet is not imported.
        others = (key for key in message if key not in _MESSAGE_KEYS)
        details: Details = {CustomWord(key): jsonfile.as_text(message[key]) for key in others}
        kind: Kind = "remark" if _role_of(message) == "human" else "report"
        parsed.items.append(ParsedItem(kind, text, details=details, at=at))


def _messages(data: ExportData, old: list[Any]) -> list[Any]:
    """Return the history with earmark's notes and the queue brought up to date."""
    waiting: dict[str, list[datetime]] = {}
    for text, at in data.queue:
        waiting.setdefault(one_line(text), []).append(at)
    existing_texts = {one_line(redact(_text_of(message))) for message in old}
    messages = []
    for message in old:
        if _is_queued(message):
            if times := waiting.get(one_line(redact(message["content"]))):
                times.pop(0)
            else:  # It was queued here too, so it has been delivered or dropped.
                message = message | {"read": True, "state": "sent"}
        if not _is_notes(message):
            messages.append(message)
    kinds: list[Kind] = [kind for kind in get_args(Kind) if kind not in ("document", "extra")]
    lines = [
        write_task(item) if item.kind == "task" else write_line(item, None)
        for item in of_kind(data.items, *kinds)
        if one_line(item.text) not in existing_texts
    ]
    if lines:
        heading = f"{_NOTES} {data.title}".strip()
        notes = {"role": "system", "content": "\n- ".join([heading, *lines]), "timestamp": _iso(data.now)}
        same = [message for message in old if _text_of(message) == notes["content"]]
        messages.append(same[0] if same else notes | {"read": True, "concept_processed": True})
    for text, at in data.queue:
        if at in waiting[one_line(text)]:
            messages.append(
                {"role": "human", "content": text, "timestamp": _iso(at), "state": "queued", "read": False}
            )
    return messages
