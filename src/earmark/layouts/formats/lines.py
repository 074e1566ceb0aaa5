"""One item as one line of Markdown, and back.

A layout's section says what kind an item is. Where it has no section for a kind, a prefix does
(`Rule: ...`); fields that it has no field for follow as annotations (`(why: ...)`).
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import get_args

from msgspec.structs import replace

from earmark.layouts.formats.dates import parse_time
from earmark.layouts.model import ParsedItem
from earmark.model.items import CustomWord, Details, ItemContent, ItemStatus, Kind, TaskStatus
from earmark.model.text import one_line

_PREFIXES: dict[Kind, str] = {
    "goal": "Goal",
    "rule": "Rule",
    "remark": "User said",
    "decision": "Decision",
    "discovery": "Finding",
    "dead_end": "Dead end",
    "task": "Task",
    "question": "Question",
    "blocker": "Blocker",
    "next": "Next",
    "stopped": "Stopped",
    "file": "File",
    "command": "Command",
    "report": "Activity",
    "summary": "Summary",
    "environment": "Environment",
    "extra": "Extra",
}
_KINDS = {prefix.casefold(): kind for kind, prefix in _PREFIXES.items()}
LABELS = ("id", "supersedes")
_DETAILS = (
    *("confidence", "reversibility", "evidence", "impact"),
    *("blocked by", "role", "due", "about", "author"),
)
_FIELDS = ("why", "rejected", "tags", "files", *LABELS)
_ANNOTATION_NAMES = "|".join((*_DETAILS, *_FIELDS, "status"))
_ASCII = re.IGNORECASE | re.ASCII

_PREFIX = re.compile(rf"\*{{0,2}}({'|'.join(_KINDS)})(?: \d{{1,6}})?\*{{0,2}}:\*{{0,2}} ", _ASCII)
_ANNOTATION = re.compile(rf"(?<!\\)\(({_ANNOTATION_NAMES}):", _ASCII)
_ANNOTATION_LIKE = re.compile(rf"(\((?:{_ANNOTATION_NAMES}):|📅)", _ASCII)
_ESCAPED_ANNOTATION = re.compile(rf"\\(\((?:{_ANNOTATION_NAMES}):|📅)", _ASCII)
_DUE = re.compile(r"(?<!\\)📅\ufe0f? ?(\d{4}-\d\d-\d\d\b|[^📅]{6,30}$)")
_CHECKBOX = re.compile(r"\[([ xX/~-])\] ")
_STATUS_BY_CHECKBOX: dict[str, TaskStatus] = {" ": "not-started", "/": "in-progress", "~": "in-progress"}
_TASK_STATUSES: dict[str, TaskStatus] = {status: status for status in get_args(TaskStatus)}
_PLACEHOLDER = re.compile(
    r"[_*]?(?:\((?:none|no |not |git not)[^()]{0,40}\)|none(?: yet)?|n/a|[-—])\.?[_*]?", _ASCII
)
# What a reader would take for structure: markup or a title at the start, or a lone label.
_STRUCTURE = re.compile(
    r"[^\w`\"'./]|_|```|\W{1,4}(?:\*\*|__)|\d+[.)](?: |$)"
    r"|\W{0,8}(?:session|context) (?:s|context)|auto-fin|.{0,80}:\**$",
    re.IGNORECASE,
)


def write_line(
    item: ItemContent, section: Kind | None, *, body: str = "", shown: Iterable[str] = LABELS, number: int = 0
) -> str:
    """Return an item's line. `body` replaces its text; `shown` names the fields that need no annotation."""
    line = with_annotations(
        body or item.text, ((name, text) for name, text in _annotations(item) if name not in shown)
    )
    if number:
        return f"{_PREFIXES[item.kind]} {number}: {line}"
    would_be_misread = _PREFIX.match(line) or is_placeholder(line) or _STRUCTURE.match(line)
    return line if item.kind == section and not would_be_misread else f"{_PREFIXES[item.kind]}: {line}"


def with_annotations(text: str, annotations: Iterable[tuple[str, str]]) -> str:
    return _escaped(text) + "".join(f" ({name}: {_escaped(value)})" for name, value in annotations)


def split_annotations(line: str) -> tuple[str, list[tuple[str, str]]]:
    parts, annotations = _ANNOTATION.split(line), []
    while len(parts) > 2 and (value := parts[-1].rstrip(" .")).endswith(")"):
        annotations.append((parts[-2].casefold(), _unescaped(value[:-1])))
        del parts[-2:]
    text = parts[0] + "".join(f"({name}:{rest}" for name, rest in zip(parts[1::2], parts[2::2], strict=True))
    return _unescaped(text), annotations[::-1]


def is_placeholder(text: str) -> bool:
    return not text or bool(_PLACEHOLDER.fullmatch(text))


def write_task(item: ItemContent, *, calendar: bool = False) -> str:
    """Return a task's line with a checkbox. `calendar` spells its due date as Obsidian's Tasks does."""
    shown, suffix = [], ""
    is_blocked_by = item.status == "blocked" and "blocked_by" in item.details
    if item.status in ("", "not-started", "done") or is_blocked_by:
        shown.append("status")  # The checkbox or the `blocked by` annotation implies it.
    due = item.details.get("due", "")
    if calendar and re.fullmatch(r"\d{4}-\d\d-\d\d", due):
        shown.append("due")
        suffix = f" 📅 {due}"
    checkbox = "[x]" if item.status == "done" else "[ ]"
    return f"{checkbox} {write_line(item, 'task', shown=shown)}{suffix}"


def read_line(line: str, section: Kind) -> ParsedItem | None:
    """Parse a line from a section of that kind. Return None for a placeholder such as `(none)`."""
    if is_placeholder(line):
        return None
    kind = section
    status: TaskStatus = "not-started"
    if box := _CHECKBOX.match(line):
        line, status = line[box.end() :].lstrip(), _STATUS_BY_CHECKBOX.get(box[1], "done")
        kind = section if section in ("next", "question", "blocker") and status != "done" else "task"
    if prefix := _PREFIX.match(line):
        line, kind = line[prefix.end() :], _KINDS[prefix[1].casefold()]
    annotations = []
    if kind == "task" and (due := _DUE.search(line)):
        with suppress(ValueError):
            annotations.append(("due", f"{parse_time(due[1]):%Y-%m-%d}"))
            line = line[: due.start()].rstrip() + line[due.end() :]
    text, more = split_annotations(line)
    text = unquoted(text) if kind == "file" else text
    return _annotated_item(kind, text or line, annotations + more, status) if line.strip() else None


def join(parts: Iterable[str], separator: str) -> str:
    """Join the parts, escaping the separator so that `split` gives them back."""
    mark = separator.lstrip()
    escaped = (f"{one_line(part)} ".replace(mark, f"\\{mark}").rstrip() for part in parts)
    return separator.join(f"{part} " if part.endswith("\\") else part for part in escaped)


def split(text: str, separator: str, most: int = 0) -> list[str]:
    mark = separator.lstrip()
    parts = re.split(rf"(?<!\\){re.escape(mark)}", text, maxsplit=most)
    return [f"{part} ".replace(f"\\{mark}", mark).strip() for part in parts]


def unquoted(path: str) -> str:
    return path[1:-1] if re.fullmatch(r"`[^` ][^`]*`", path) else path


def split_pair(item: ParsedItem) -> ParsedItem:
    """Split an item whose text is `choice: rationale` or `path: role`."""
    text, *rest = split(item.text, ": ", 1)
    if not text:
        return item
    if item.kind == "file":
        return replace(item, text=unquoted(text)).with_details({"role": rest[0]} if rest else {})
    return replace(item, text=text, why=rest[0] if rest else item.why)


def _annotations(item: ItemContent) -> Iterator[tuple[str, str]]:
    annotations = [("why", item.why), *(("rejected", option) for option in item.rejected)]
    annotations += [(name, item.details.get(_detail_name(name), "")) for name in _DETAILS]
    if item.kind == "task":
        annotations += [
            ("status", item.status),
            ("tags", join(item.tags, ", ")),
            ("files", join(item.files, ", ")),
        ]
    if item.kind == "decision":
        annotations += [("id", item.label), ("supersedes", item.supersedes)]
    return ((name, value) for name, value in annotations if value.strip())


def _annotated_item(
    kind: Kind, text: str, annotations: list[tuple[str, str]], checkbox: TaskStatus
) -> ParsedItem:
    status: ItemStatus = ""
    details: Details = {}
    for name, value in annotations:
        if name == "status" and kind == "task" and value in _TASK_STATUSES:
            status = _TASK_STATUSES[value]
        elif name not in _FIELDS:
            details[_detail_name(name)] = value
    if kind == "task" and checkbox == "done":
        status = "done"
    elif kind == "task" and not status:
        status = "blocked" if "blocked_by" in details else checkbox
    last = dict(annotations)
    return ParsedItem(
        kind,
        text,
        label=last.get("id", ""),
        status=status,
        why=last.get("why", ""),
        rejected=tuple(value for name, value in annotations if name == "rejected"),
        supersedes=last.get("supersedes", ""),
        tags=tuple(split(last["tags"], ", ")) if "tags" in last else (),
        files=tuple(split(last["files"], ", ")) if "files" in last else (),
        details=details,
    )


def _detail_name(annotation: str) -> CustomWord:
    return CustomWord(annotation.replace(" ", "_"))


def _escaped(text: str) -> str:
    return _ANNOTATION_LIKE.sub(r"\\\1", one_line(text))


def _unescaped(text: str) -> str:
    return _ESCAPED_ANNOTATION.sub(r"\1", text).strip()
