"""Where each stream's file lies, and its row in the index."""

import re
from hashlib import blake2b
from pathlib import Path

from earmark.layouts.folder import Folder, free_name
from earmark.layouts.formats.fitting import condense, of_kind
from earmark.layouts.formats.outline import Headings, cells, key_words, outline, table_row
from earmark.layouts.model import ExportData
from earmark.model.errors import EarmarkError
from earmark.model.items import Item
from earmark.model.text import one_line

_HOME = ".context/session"
_NAME = re.compile(r"CONTEXT-(?:(.+)-)?llm\.md", re.IGNORECASE)
_STREAM = re.compile(r"[a-zA-Z0-9_-]{1,50}")
_COLUMNS = ("Area", "Project", "Context", "Status", "Focus", "Saved")
_TABLES = {
    "Active Contexts": _COLUMNS,
    "Parked": _COLUMNS,
    "Done": _COLUMNS,
    "Archived": ("Area", "Folder", "Contents", "Why Archived"),
}
_INDEX = Headings(
    "context index", {"active": "active", "parked": "parked", "done": "done", "old": "archived"}
)


def stream_at(path: Path) -> str:
    name = _NAME.fullmatch(path.name)
    return (name[1] or "default") if name else ""


def stream_of(thread: str) -> str:
    """Return a thread's stream name. A name that is not valid as one gets a hash, to stay unique."""
    if thread.casefold() == "baseline":
        raise EarmarkError("The stream name baseline is reserved", way_out="Rename it with `earmark move`")
    if _STREAM.fullmatch(thread):
        return thread
    plain = "-".join(_STREAM.findall(thread))[:40] or "stream"
    return f"{plain}-{blake2b(thread.encode(), digest_size=3).hexdigest()}"


def focus_of(data: ExportData) -> list[Item]:
    """Return the start of the latest stopping point, or else of the summary. Empty if there is neither."""
    return condense(of_kind(data.items, "stopped")[-1:], "stopped", 2) or condense(data.items, "summary", 2)


def status_of(data: ExportData) -> str:
    if data.status != "active":
        return data.status
    return data.phase or (
        "building" if any(item.kind in ("file", "task") for item in data.items) else "exploring"
    )


def path_of(data: ExportData, folder: Folder) -> Path:
    """Return where to write. A file that is in `done/` is written there, and moved afterwards."""
    path, last = _active_path(data, folder), data.previous_file
    return last if last and last.parent == path.parent / "done" and not path.exists() else path


def find(folder: Folder) -> list[Path]:
    homes = (folder.root, folder.root / _HOME)
    return [path for home in homes for place in (home / "done", home) for path in folder.files(place, _NAME)]


def matches_name(path: Path) -> bool:
    return bool(stream_at(path))


def index_file(path: Path) -> Path:
    home = path.parent.parent if path.parent.name == "done" else path.parent
    return home / "INDEX.md"


def update_index(data: ExportData, folder: Folder, path: Path) -> Path:
    """Update the stream's row, and move its file into or out of `done/`."""
    index = folder.root / _HOME / "INDEX.md"
    focus = next(iter(focus_of(data)), None)
    key = [folder.root.parent.name, folder.root.name, stream_of(data.name)]
    row = [*key, status_of(data), one_line(focus.text if focus else "", 80), f"{data.now:%Y-%m-%d}"]
    old = folder.read(index) or ""
    if (new := _upsert_row(old if old.strip() else _empty_index(), row)) != old:
        folder.write(index, new)

    active = _active_path(data, folder)
    finished = data.status != "active" and data.move_finished and data.name != "default"
    is_in_done = path != active
    if finished == is_in_done:
        return path
    target = active.parent / "done" / active.name if finished else active
    target = free_name(f"CONTEXT-{stream_of(data.name)}-{{}}-llm.md", target, first=2)
    folder.move(path, target)
    return target


def check(folder: Folder) -> list[str]:
    """Warn of this project's streams that the index lists and that have no file."""
    streams = {stream_at(path) for path in find(folder)}
    sections = outline(folder.read_optional(folder.root / _HOME / "INDEX.md"), _INDEX)
    rows = [
        entry.lines
        for section in sections
        if section.name != "old"
        for entry in section.entries
        if entry.form == "row"
    ]
    missing = [row[2] for row in rows if row[2:] and row[1] == folder.root.name and row[2] not in streams]
    return (
        [f"INDEX.md lists streams that have no file: {one_line(', '.join(missing), 200)}"] if missing else []
    )


def _active_path(data: ExportData, folder: Folder) -> Path:
    stream = stream_of(data.name)
    return folder.root / _HOME / ("CONTEXT-llm.md" if stream == "default" else f"CONTEXT-{stream}-llm.md")


def _table(name: str) -> str:
    return f"{table_row(_TABLES[name])}\n|{'---|' * len(_TABLES[name])}"


def _empty_index() -> str:
    return "\n\n".join(["# Context Index", *(f"## {name}\n\n{_table(name)}" for name in _TABLES)]) + "\n"


def _upsert_row(index: str, row: list[str]) -> str:
    """Add or update a stream's row in the table of active contexts. Every other line stays."""
    lines = index.rstrip("\n").split("\n")
    headings = [at for at, line in enumerate(lines) if line.lstrip().startswith("#")]
    start = next((at for at in headings if "active" in key_words(lines[at])), None)
    if start is None:
        return "\n".join(
            [*lines, "", "## Active Contexts", "", _table("Active Contexts"), table_row(row), ""]
        )
    end = next((at for at in headings if at > start), len(lines))
    rows = [at for at in range(start, end) if lines[at].lstrip().startswith("|")]
    key = cells(table_row(row))[:3]
    same = next((at for at in rows if cells(lines[at])[:3] == key), None)
    if same is not None:
        lines[same] = table_row(row + cells(lines[same])[len(row) :])
    elif rows:
        lines.insert(rows[-1] + 1, table_row(row))
    else:
        lines[start + 1 : start + 1] = ["", _table("Active Contexts"), table_row(row)]
    return "\n".join(lines) + "\n"
