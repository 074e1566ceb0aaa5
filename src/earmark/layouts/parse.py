"""Parse a layout file, and make its content safe to store: redacted, and in pieces that fit."""

from datetime import datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from earmark.layouts import LAYOUTS, all_layouts
from earmark.layouts.base import Layout
from earmark.layouts.folder import Folder
from earmark.layouts.model import ParsedFile, ParsedItem, SourceFile
from earmark.model.errors import EarmarkError
from earmark.model.items import Details
from earmark.model.limits import SNAPSHOT_BYTES
from earmark.model.text import one_line, strip_control_chars
from earmark.redact import redact

_PIECE_LENGTH = SNAPSHOT_BYTES // 8
_TITLE_LENGTH = 200


def detect_layout(folder: Folder, path: Path) -> Layout:
    """Return a file's layout, by its name or else by its content."""
    layouts = all_layouts()
    for layout in layouts:
        if layout.matches_name(path):
            return layout
    text = folder.read(path) or ""
    for layout in reversed(layouts):  # The later layouts have the stricter tests.
        if layout.matches_text(text):
            return layout
    raise EarmarkError(
        f"{path} is in none of the layouts that earmark knows", way_out=f"They are {', '.join(LAYOUTS)}"
    )


def parse_file(layout: Layout, path: Path, text: str, modified: datetime) -> ParsedFile:
    try:
        parsed = layout.parse(SourceFile(path=path, text=text, modified=modified, redact=_clean))
    except ValueError as error:
        raise EarmarkError(f"Cannot read {path}: {error}", way_out="Fix that file") from error
    items = [item for item in map(_clean_item, parsed.items) if item.text]
    parsed.items = [piece for item in items for piece in _split_if_large(item, parsed)]
    parsed.queue = tuple((_clean(text).strip(), at) for text, at in parsed.queue)
    parsed.problems = [one_line(redact(problem)) for problem in dict.fromkeys(parsed.problems)][:10]
    parsed.unplaced = [one_line(redact(section), 60) for section in dict.fromkeys(parsed.unplaced)]
    parsed.title = one_line(_clean(parsed.title), _TITLE_LENGTH)
    parsed.key, parsed.parent_key = _clean(parsed.key), _clean(parsed.parent_key)
    parsed.git = parsed.git and replace(parsed.git, branch=one_line(_clean(parsed.git.branch), 200))
    return parsed


def _clean_item(item: ParsedItem) -> ParsedItem:
    """Redact every field. JSON and front matter cannot be redacted until they are parsed."""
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


def _split_if_large(item: ParsedItem, parsed: ParsedFile) -> list[ParsedItem]:
    """Return the item, or its text in pieces if it is too large for a snapshot."""
    if len(msgspec.json.encode(item)) < SNAPSHOT_BYTES // 2:
        return [item]
    parsed.problems.append("a very long passage was kept in pieces")
    parts = [item.text, item.why, item.label, item.status, item.supersedes]
    parts += item.rejected + item.tags + item.files
    for name, value in item.details.items():
        if item.kind != "extra" or len(value) > 200:  # An extra's short details only say where it was.
            parts.append(f"{name}: {value}")
    text = "\n".join(filter(None, parts))
    pieces = []
    for start in range(0, len(text), _PIECE_LENGTH):
        details: Details = {"section": f"long passage, from character {start:,}"}
        pieces.append(ParsedItem("extra", text[start : start + _PIECE_LENGTH], details=details))
    return pieces


def _clean_value(name: str, value: str) -> str:
    """Redact a value together with its name: some secrets are known only by their names."""
    return _clean(f"{name.replace(':', '')}: {value}").partition(":")[2].strip()


def _clean(text: str) -> str:
    return text and redact(strip_control_chars(text))
