"""Finding layout files and reading them. Whatever they say leaves here redacted."""

import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from earmark.capture.redact import redact
from earmark.layouts import LAYOUTS, layout
from earmark.layouts.exchange import Reading, Source
from earmark.layouts.folder import Folder
from earmark.model.errors import EarmarkError
from earmark.model.items import Item
from earmark.model.text import harmless, one_line
from earmark.workflows.layouts.ledger import Ledger
from earmark.workflows.workspace import Workspace

_NOT_SEARCHED = {".git", ".earmark", "node_modules", ".venv", "__pycache__"}


def folder_at(workspace: Workspace, root: Path | None = None) -> Folder:
    """The project, or a folder that the user named. A link that came with the project is not their choice."""
    project = Folder(workspace.place.root, workspace.now().astimezone(), workspace.warn)
    if root is None:
        return project
    if Path(os.path.abspath(root)).is_relative_to(project.root) and not project.holds(root):
        raise EarmarkError(f"{root} leads outside the project's files", way_out="Name the real place")
    return Folder(root, project.now, workspace.warn)


def home_of(workspace: Workspace, name: str, *, asked: bool) -> Folder:
    """A project's settings cannot reach ei's own folder until the user has `asked` for that once."""
    if name == "ei":
        from earmark.layouts.ei import data_folder

        if outside := data_folder():
            folder = folder_at(workspace, outside)
            if asked or any(folder.holds(path) for path, _ in Ledger(workspace).files(name)):
                return folder
    return folder_at(workspace)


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
    found = [name for name in LAYOUTS if layout(name).names(path)]
    text = "" if found else folder.read(path) or ""
    if found := found or [name for name in reversed(LAYOUTS) if layout(name).recognises(text)]:
        return found[0]
    raise EarmarkError(
        f"{path} is in none of the layouts that earmark knows", way_out=f"They are {', '.join(LAYOUTS)}"
    )


def read_text(name: str, path: Path, text: str, modified: datetime) -> Reading:
    try:
        reading = layout(name).read(Source(path=path, text=text, modified=modified, redact=_clean))
    except ValueError as error:
        raise EarmarkError(f"Cannot read {path}: {error}", way_out="Mend that file") from error
    reading.items = [item for item in map(cleaned, reading.items) if item.text]
    reading.queue = tuple((_clean(text).strip(), at) for text, at in reading.queue)
    reading.problems = [one_line(redact(problem)) for problem in dict.fromkeys(reading.problems)][:10]
    reading.unplaced = [one_line(redact(section), 60) for section in dict.fromkeys(reading.unplaced)]
    reading.known_as, reading.follows = _clean(reading.known_as), _clean(reading.follows)
    reading.git = reading.git and replace(reading.git, branch=one_line(_clean(reading.git.branch), 200))
    return reading


def cleaned(item: Item) -> Item:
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
        details={_clean(name): _clean(value) for name, value in item.details.items()},
    )


def _clean(text: str) -> str:
    return text and redact(harmless(text))
