"""The folder of snapshots: its settings, its index and its archive."""

import io
import re
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

from msgspec import Struct

from earmark.layouts.folder import Folder, free_name
from earmark.layouts.formats import yamlfile
from earmark.layouts.model import ExportData
from earmark.model.text import counted, one_line

WORKSPACE = ".ai-workspace"
HISTORY = f"{WORKSPACE}/context_history"
INDEX = ".snapshot_index.yml"
RETENTION_DAYS = 30
NAME = re.compile(r"(\d{8})_(\d{4})_(.+)\.md", re.ASCII)
_KEEP_LATEST = 50
_AUTO_ARCHIVE_ABOVE = 100


class Settings(Struct, frozen=True):
    project: str = ""
    retention_days: int = RETENTION_DAYS
    auto_archive: bool = False


def settings(folder: Folder) -> Settings:
    path = folder.root / WORKSPACE / "config/workspace_config.yml"
    try:
        top = yamlfile.load(text) if (text := folder.read_optional(path)) else {}
    except ValueError as error:
        folder.warn(f"Ignoring {folder.relative(path)}: {error}")
        return Settings()
    if not isinstance(top, dict):
        return Settings()
    # Other tools' tables have a `retention_days` too, so the snapshots' own come first.
    tables = [table for key, table in top.items() if re.search("snapshot|context", str(key))]
    tables += [top, *top.values()]

    def value(key: str, among: list[Any]) -> str:
        return next((t[key] for t in among if isinstance(t, dict) and isinstance(t.get(key), str)), "")

    name = value("name", [top.get("project")]) or value("project_name", tables) or value("project", [top])
    days = value("retention_days", tables) or str(RETENTION_DAYS)
    if not re.fullmatch("[0-9]{1,5}", days):
        folder.warn(
            f"Ignoring retention_days in {folder.relative(path)}: {one_line(days, 40)!r} is no number of days"
        )
        days = str(RETENTION_DAYS)
    return Settings(one_line(name, 200), int(days), value("auto_archive", tables).lower() in ("true", "yes"))


def snapshots(folder: Folder) -> list[Path]:
    """Return the snapshots that are not archived, oldest first. Some versions keep them one folder down."""
    places = (folder.root / HISTORY, folder.root / HISTORY / "snapshots")
    return sorted(
        (path for place in places for path in folder.files(place, NAME)), key=lambda path: path.name
    )


def archived(folder: Folder) -> list[Path]:
    return folder.files(folder.root / HISTORY / "archive", NAME, depth=1)


def find(folder: Folder) -> list[Path]:
    return archived(folder) + snapshots(folder)


def matches_name(path: Path) -> bool:
    """Check the folder as well as the name: finished tasks are named in the same way."""
    return bool(NAME.fullmatch(path.name)) and "context_history" in path.parts[-4:]


def update_index(data: ExportData, folder: Folder, path: Path) -> Path:
    """Add the snapshot to the index, and archive old ones if the settings or their number call for it."""

    def append(entries: list[Any]) -> None:
        timestamp = data.now.isoformat(timespec="milliseconds")
        if any(entry.get("timestamp") == timestamp for entry in entries):
            return
        name = f"snapshot-{data.now:%Y-%m-%d-%H-%M-%S}"
        if clashes := sum(
            isinstance(entry.get("id"), str) and entry["id"].startswith(name) for entry in entries
        ):
            name += f"-{clashes}"
        previous = entries[-1].get("id") if entries else None
        if entries:
            entries[-1]["next"] = name
        git = data.git
        counts = {
            "tasks_count": sum(item.kind == "task" and item.status != "done" for item in data.items),
            "files_changed": len({*git.modified, *git.staged, *git.untracked}) if git else 0,
        }
        entries.append({"id": name, "timestamp": timestamp, **counts, "prev": previous, "archived": False})

    _edit_index(folder, append)
    config = settings(folder)
    crowded = len(snapshots(folder)) > _AUTO_ARCHIVE_ABOVE
    if (crowded or config.auto_archive) and (
        moved := move_to_archive(folder, old_snapshots(folder, config.retention_days))
    ):
        folder.warn(f"Moved {counted(len(moved), 'old snapshot')} to {HISTORY}/archive")
    tally = f"{len(snapshots(folder)):,} active and {len(archived(folder)):,} archived snapshots"
    folder.warn(f"AI SDLC has {tally}; `earmark resume {path.stem}` restores this one")
    return path


def check(folder: Folder) -> list[str]:
    days = settings(folder).retention_days
    if old := old_snapshots(folder, days):
        why = f"older than {counted(days, 'day')} or not among the latest {_KEEP_LATEST}"
        return [f"`earmark archive` would move {counted(len(old), 'AI SDLC snapshot')}, {why}"]
    return []


def old_snapshots(folder: Folder, days: int) -> list[Path]:
    every, oldest = snapshots(folder), f"{folder.now - timedelta(days=days):%Y%m%d_%H%M}"
    return [path for at, path in enumerate(every) if path.name < oldest or at < len(every) - _KEEP_LATEST]


def move_to_archive(folder: Folder, paths: list[Path]) -> dict[Path, Path]:
    """Move snapshots to the archive, flag them in the index, and return where each went."""
    moved = {}
    for path in paths:
        target = folder.root / HISTORY / "archive" / f"{path.name[:4]}-{path.name[4:6]}" / path.name
        stem = path.stem.replace("{", "{{").replace("}", "}}")
        moved[path] = free_name(stem + "_{}.md", target, first=2)
        folder.move(path, moved[path])
    # From the folders rather than from `moved`, so that a second run makes up for one that was killed.
    minutes = {_minute(path.name) for path in archived(folder)} - {_minute(p.name) for p in snapshots(folder)}

    def flag(entries: list[Any]) -> None:
        for entry in entries:
            if isinstance(entry.get("id"), str) and _minute(entry["id"]) in minutes:
                entry["archived"] = True

    _edit_index(folder, flag)
    return moved


def _minute(name: str) -> str:
    return re.sub(r"\D", "", name[:40])[:12]


def _edit_index(folder: Folder, edit: Callable[[list[Any]], None]) -> None:
    """Apply `edit` to the index's entries, if there is an index. Its comments and other keys stay."""
    path = folder.root / HISTORY / INDEX
    if (text := folder.read(path)) is None:
        return
    before, after = io.StringIO(), io.StringIO()
    try:
        with yamlfile.parser("rt", text) as yaml:
            yaml.preserve_quotes = True
            index = yaml.load(text)
            comments = text.rstrip() + "\n" if index is None and text.strip("-\n ") else ""
            entries = index = [] if index is None else index
            if isinstance(index, dict):
                entries = index["snapshots"] = index.get("snapshots") or []
            if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
                raise ValueError("it is not a list of snapshots")
            yaml.dump(index, before)
            edit(entries)
            yaml.dump(index, after)
    except ValueError as error:
        folder.warn(f"Leaving {folder.relative(path)} as it is: {error}")
        return
    if after.getvalue() != before.getvalue():
        folder.write(path, comments + after.getvalue())
