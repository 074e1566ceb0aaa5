"""Where OneBrain's files lie, how they are named and counted, and the pointer to the active thread."""

import re
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path

from msgspec import Struct

from earmark.layouts.folder import Folder
from earmark.layouts.formats import yamlfile
from earmark.layouts.model import ExportData, Form
from earmark.model.text import counted, one_line
from earmark.model.threads import NAME_LENGTH, slug

_NAME = re.compile(
    r"(\d{4}-\d\d-\d\d)-(?:(.+)-(pause|checkpoint)|session)-(\d{1,6})\.md", re.IGNORECASE | re.ASCII
)
POINTER = "_active.md"
_SETTINGS = ("onebrain.yml", "vault.yml")
_FORM_BY_NAME: dict[str, Form] = {"pause": "pause", "checkpoint": "checkpoint", "": "log"}
_IDLE = timedelta(days=14)


class Note(Struct, frozen=True, order=True):
    """What a file's name says."""

    day: str
    number: int
    form: Form
    owner: str
    """The whole slug of a pause, or the token of a checkpoint."""
    path: Path


def note_at(path: Path) -> Note | None:
    if not (name := _NAME.fullmatch(path.name)):
        return None
    day, owner, form, number = name.groups(default="")
    return Note(day, int(number), _FORM_BY_NAME[form.lower()], owner, path)


def slug_of(name: str) -> str:
    return slug(name, words=NAME_LENGTH, length=NAME_LENGTH) or "thread"


def logs_folder(folder: Folder) -> Path:
    for name in _SETTINGS:
        try:
            text = folder.read_optional(folder.root / name)
            match yamlfile.load(text) if "folders:" in text else None:  # Ansible has a vault.yml too.
                case {"folders": {"logs": str(logs)}} if logs and "\0" not in logs:
                    return folder.root / logs
        except ValueError as error:
            folder.warn(f"Cannot read {name}, so the logs folder is taken to be 07-logs: {error}")
    return folder.root / "07-logs"


def notes(folder: Folder, form: Form, owner: str | None = None) -> list[Note]:
    """Return the notes of one form, by date and then by number."""
    place = logs_folder(folder) / ("session" if form == "log" else form)
    every = filter(None, map(note_at, folder.files(place, _NAME, depth=2 if form == "log" else 0)))
    return sorted(note for note in every if note.form == form and owner in (None, note.owner))


def last_pause(folder: Folder, thread_name: str) -> Path | None:
    pauses = notes(folder, "pause", slug_of(thread_name))
    return max(pauses, key=lambda note: (note.number, note.day)).path if pauses else None


def next_note(data: ExportData, folder: Folder) -> Note:
    day, logs = f"{data.now:%Y-%m-%d}", logs_folder(folder)
    if data.form == "log":
        number = 1 + max((note.number for note in notes(folder, "log") if note.day == day), default=0)
        return Note(day, number, "log", "", logs / f"session/{data.now:%Y/%m}/{day}-session-{number:02}.md")
    form: Form = "checkpoint" if data.form == "checkpoint" else "pause"
    owner = data.token if form == "checkpoint" else slug_of(data.name)
    number = 1 + max((note.number for note in notes(folder, form, owner)), default=0)
    return Note(day, number, form, owner, logs / form / f"{day}-{owner}-{form}-{number:02}.md")


def pointer_path(folder: Folder) -> Path:
    return logs_folder(folder) / "pause" / POINTER


def active_slug(folder: Folder) -> str:
    return one_line(folder.read_optional(pointer_path(folder)).strip().partition("\n")[0], 200)


def set_active(folder: Folder, name: str) -> None:
    if active_slug(folder) != slug_of(name):
        folder.write(pointer_path(folder), f"{slug_of(name)}\n")


def find(folder: Folder) -> list[Path]:
    forms: tuple[Form, ...] = ("pause", "checkpoint", "log")
    return [note.path for form in forms for note in notes(folder, form)]


def matches_name(path: Path) -> bool:
    return bool(note_at(path))


def check(folder: Folder) -> list[str]:
    active, pauses = active_slug(folder), notes(folder, "pause")
    own = [note for note in pauses if note.owner == active]
    if not active:
        return [f"OneBrain has {counted(len(pauses), 'pause file')} but no active thread"] if pauses else []
    if not own:
        return [f"OneBrain's active thread, {active}, has no pause file"]
    with suppress(ValueError):
        if (idle := folder.now.date() - date.fromisoformat(own[-1].day)) > _IDLE:
            files = f"{counted(len(own), 'pause file')}, the last on {own[-1].day}"
            return [f"OneBrain's active thread, {active} ({files}), has been idle for {idle.days:,} days"]
    return []
