"""Finding layout files and reading them. Whatever they say leaves here redacted."""

import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from earmark.layouts import LAYOUTS, layout
from earmark.layouts.exchange import Reading, Source, found
from earmark.layouts.folder import Folder
from earmark.layouts.tracked import Ledger
from earmark.model.errors import EarmarkError
from earmark.model.items import Item
from earmark.model.limits import SNAPSHOT_BYTES
from earmark.model.text import one_line, strip_control_chars
from earmark.project import Project
from earmark.redact import redact

_PIECE = SNAPSHOT_BYTES // 8
_NOT_SEARCHED = {".git", ".earmark", "node_modules", ".venv", "__pycache__"}


def folder_at(project: Project, root: Path | None = None) -> Folder:
    """The project, or a folder that the user named. A link that came with the project is not their choice."""
    folder = Folder(project.location.root, project.now().astimezone(), project.warn)
    if root is None:
        return folder
    if Path(os.path.abspath(root)).is_relative_to(folder.root) and not folder.holds(root):
        raise EarmarkError(f"{root} leads outside the project's files", way_out="Name the real place")
    return Folder(root, folder.now, project.warn)


def home_of(project: Project, name: str, *, asked: bool) -> Folder:
    """A project's settings cannot reach ei's own folder until the user has `asked` for that once."""
    if name == "ei":
        from earmark.layouts.ei import data_folder

        if outside := data_folder():
            folder = folder_at(project, outside)
            if asked or any(folder.holds(path) for path, _ in Ledger(project).files(name)):
                return folder
    return folder_at(project)


def search(folder: Folder) -> Iterator[tuple[str, Path]]:
    """Every file below that some layout names as its own."""
    for place, below, files in os.walk(folder.root):
        below[:] = sorted(set(below) - _NOT_SEARCHED)
        for path in (
            Path(place, name) for name in sorted(files) if name.endswith((".md", ".json", ".jsonc"))
        ):
            yield from [(name, path) for name in LAYOUTS if layout(name).names(path)][:1]


def layout_of(folder: Folder, path: Path) -> str:
    """By its name, else by its content."""
    fitting = [name for name in LAYOUTS if layout(name).names(path)]
    text = "" if fitting else folder.read(path) or ""
    if fitting := fitting or [name for name in reversed(LAYOUTS) if layout(name).recognises(text)]:
        return fitting[0]
    raise EarmarkError(
        f"{path} is in none of the layouts that earmark knows", way_out=f"They are {', '.join(LAYOUTS)}"
    )


def read_text(name: str, path: Path, text: str, modified: datetime) -> Reading:
    try:
        reading = layout(name).read(Source(path=path, text=text, modified=modified, redact=_clean))
    except ValueError as error:
        raise EarmarkError(f"Cannot read {path}: {error}", way_out="Fix that file") from error
    reading.items = [
        piece for item in map(_cleaned, reading.items) if item.text for piece in _storable(item, reading)
    ]
    reading.queue = tuple((_clean(text).strip(), at) for text, at in reading.queue)
    reading.problems = [one_line(redact(problem)) for problem in dict.fromkeys(reading.problems)][:10]
    reading.unplaced = [one_line(redact(section), 60) for section in dict.fromkeys(reading.unplaced)]
    reading.known_as, reading.follows = _clean(reading.known_as), _clean(reading.follows)
    reading.git = reading.git and replace(reading.git, branch=one_line(_clean(reading.git.branch), 200))
    return reading


def _cleaned(item: Item) -> Item:
    """JSON and front matter are not redacted until they have been parsed."""
    return replace(
        item,
        text=_clean(item.text).strip(),
        why=_clean(item.why),
        label=_clean(item.label),
        status=_clean(item.status),
        supersedes=_clean(item.supersedes),
        rejected=tuple(map(_clean, item.rejected)),
        tags=tuple(map(_clean, item.tags)),
        files=tuple(map(_clean, item.files)),
        details={_clean(name): _clean_value(name, value) for name, value in item.details.items()},
    )


def _storable(item: Item, reading: Reading) -> list[Item]:
    """An item too large for a snapshot is kept in pieces."""
    if len(msgspec.json.encode(item)) < SNAPSHOT_BYTES // 2:
        return [item]
    reading.problems.append("a very long passage was kept in pieces")
    said = [
        item.text,
        item.why,
        item.label,
        item.status,
        item.supersedes,
        *item.rejected,
        *item.tags,
        *item.files,
    ]
    facts = (
        f"{name}: {value}" for name, value in item.details.items() if item.kind != "extra" or len(value) > 200
    )
    text = "\n".join(filter(None, [*said, *facts]))
    return [
        found(
            "extra",
            text[start : start + _PIECE],
            details={"section": f"long passage, from character {start:,}"},
        )
        for start in range(0, len(text), _PIECE)
    ]


def _clean_value(name: str, value: str) -> str:
    """Some secrets are known only by their names."""
    return _clean(f"{name.replace(':', '')}: {value}").partition(":")[2].strip()


def _clean(text: str) -> str:
    return text and redact(strip_control_chars(text))
