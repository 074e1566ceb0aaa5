"""A project's task file, which earmark reads and never edits."""

import re
from collections.abc import Iterator
from pathlib import Path

from earmark.layouts.aisdlc.history import WORKSPACE
from earmark.layouts.exchange import found
from earmark.layouts.folder import Folder
from earmark.layouts.lines import says_nothing
from earmark.layouts.outline import Section, Vocabulary, fields, key_words, outline
from earmark.model.items import Item

TASK_FILE = "ACTIVE_TASKS.md"
REQUIREMENT = re.compile(r"\bREQ-[A-Za-z0-9]++(?:[-.][A-Za-z0-9]++)*+")
_NO_SECTIONS = Vocabulary("(?!)", {})
_HEADING = re.compile(r"\W{0,8}task ?#(\d{1,9})\W{0,4}?[:.–—-] ?", re.IGNORECASE)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_STATUSES = {
    "in progress": "in-progress",
    **dict.fromkeys(("pending", "not started"), "not-started"),
    "blocked": "blocked",
    **dict.fromkeys(("complete", "done", "finished"), "done"),
}


def task_files(folder: Folder) -> list[Path]:
    workspace = folder.root / WORKSPACE
    return [
        path for where in ("", "*/") for path in sorted(workspace.glob(f"{where}tasks/active/{TASK_FILE}"))
    ]


def read_tasks(text: str) -> list[Item]:
    """With the completed ones, so that a task which earmark knows can be closed."""
    sections = outline(_COMMENT.sub("", text), _NO_SECTIONS)
    blocks: list[tuple[re.Match[str], list[Section]]] = []
    level = 0
    for section in sections:
        if heading := _HEADING.match(section.heading):
            blocks.append((heading, [section]))
            level = section.level
        elif level and section.level > level:
            blocks[-1][1].append(section)
        else:
            level = 0
    tasks: dict[str, Item] = {}
    for number, task in [*(_from_block(*block) for block in blocks), *_from_rows(sections)]:
        if task:
            tasks.setdefault(number, task)
    return list(tasks.values())


def _from_block(heading: re.Match[str], sections: list[Section]) -> tuple[str, Item | None]:
    entries = [entry for section in sections for entry in section.entries]
    facts: dict[frozenset[str], str] = {}
    for name, value in fields(entry for entry in entries if entry.form != "row"):
        facts.setdefault(key_words(name), value)
    text = " ".join([heading.string, *(entry.text for entry in entries)])
    return heading[1], _task(heading[1], heading.string[heading.end() :], facts, text)


def _from_rows(sections: list[Section]) -> Iterator[tuple[str, Item | None]]:
    for row in (entry for section in sections for entry in section.entries if entry.form == "row"):
        names = (key_words(column.replace("#", "number")) for column in row.columns)
        facts = dict(zip(names, row.lines, strict=False))
        number = facts.get(key_words("number"), facts.get(key_words("task number"), "")).strip("#*` ")
        if number.isdecimal() and (title := facts.get(key_words("title"))):
            yield number, _task(number, title, facts, row.text)


def _task(number: str, title: str, facts: dict[frozenset[str], str], text: str) -> Item | None:
    said = facts.get(key_words("status"), "")
    words = " ".join(re.findall("[a-z]+", said[:100].lower()))
    status = next((status for name, status in _STATUSES.items() if words.startswith(name)), "")
    if not status:
        return None
    details = {}
    if status == "blocked":
        reasons = [facts.get(key_words(name), "") for name in ("blocker", "blocked by", "blocked reason")]
        reasons.append(
            re.sub(r"(?i)^\W{0,8}blocked\W{0,8}(?:(?:by|on)\b\W{0,4})?", "", said).removesuffix(")")
        )
        if reason := next((reason for reason in reasons if not says_nothing(reason)), ""):
            details["blocked_by"] = reason
    tags = tuple(dict.fromkeys(REQUIREMENT.findall(text)))
    return found("task", f"Task #{number}: {title.strip('* ')}", status=status, tags=tags, details=details)
