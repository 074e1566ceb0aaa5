"""Helpers that render and parse a layout's text, without a store."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from msgspec.structs import asdict

from earmark.layouts import load_layout
from earmark.layouts.folder import Folder
from earmark.layouts.model import ExportData
from earmark.layouts.parse import parse_file
from earmark.model.items import Item, ItemContent
from earmark.model.records import GitState

NOW = datetime(2026, 6, 9, 14, 30, 5, tzinfo=UTC)
FIXTURES = Path(__file__).parent.parent / "fixtures" / "layouts"
MAIN_FILES = {
    "onebrain": "07-logs/pause/2*",
    "ei": "personas/*/history.jsonc",
    "context": "**/CONTEXT*",
    "aisdlc": "**/context_history/*",
    "supercodex": "**/session-*",
}


def item(kind, text, **fields):
    fields = {"status": "not-started"} | fields if kind == "task" else fields
    return ItemContent(kind, text, **fields)


def noted(content, **origin):
    fields = {name: value for name, value in asdict(content).items() if name in ItemContent.__struct_fields__}
    return Item(**fields, source="user", noted=True, **origin)


def export_data(items, **fields):
    numbered = [
        noted(one, id=f"{at:012x}", at=NOW - timedelta(seconds=len(items) - at))
        for at, one in enumerate(items)
    ]
    usual = {"name": "labels", "now": NOW, "token": "s1234567", "git": GitState(branch="main")}
    return ExportData(items=numbered, **(usual | fields))


def folder(root, warnings=None):
    (root / ".ai-workspace").mkdir(exist_ok=True)
    return Folder(root, NOW, (warnings if warnings is not None else []).append)


def rendered(name, root, items, **fields):
    return load_layout(name).render(export_data(items, **fields), folder(root))[0]


def parse(name, text, path="notes.md"):
    return parse_file(load_layout(name), Path(path), text, NOW)


def kinds_and_texts(items, *kinds):
    return [(one.kind, one.text) for one in items if not kinds or one.kind in kinds]
