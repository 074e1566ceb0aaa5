"""A project's task file, which earmark reads and never edits."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from earmark.git import repository
from earmark.layouts.aisdlc.history import WORKSPACE
from earmark.layouts.folder import Folder
from earmark.layouts.formats.lines import is_placeholder
from earmark.layouts.formats.outline import Headings, Section, fields, key_words, outline
from earmark.layouts.merge import MergeInput, match_key
from earmark.layouts.model import ParsedItem
from earmark.layouts.thread_import import ImportBatch
from earmark.layouts.tracked import TrackedFiles, relative_path
from earmark.model.items import Details, Item, TaskStatus
from earmark.model.text import strip_control_chars
from earmark.project import TICK, Project
from earmark.redact import redact

TASK_FILE = "ACTIVE_TASKS.md"
REQUIREMENT = re.compile(r"\bREQ-[A-Za-z0-9]++(?:[-.][A-Za-z0-9]++)*+")
_NO_SECTIONS = Headings("(?!)", {})
_HEADING = re.compile(r"\W{0,8}task ?#(\d{1,9})\W{0,4}?[:.–—-] ?", re.IGNORECASE)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_STATUSES: dict[str, TaskStatus] = {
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


def merge_task_files(project: Project, folder: Folder, paths: list[Path], thread_name: str) -> list[Item]:
    """Merge task files into a thread, and return the new and changed tasks. A newer note wins over a file."""
    texts = {path: text for path in paths if (text := folder.read_optional(path))}
    if not texts:
        return []
    branch = ""
    if project.location.git_folder:
        branch = redact(repository.current_branch(project.location.root)) or "HEAD"
    with project.writing():
        batch = ImportBatch(project, TrackedFiles(project))
        target = batch.by_name(thread_name, by_hand=True)
        paused_on = (info.branch for info in target.thread.snapshot_infos if info.trigger != "import")
        first_branch = branch and next(filter(None, paused_on), branch)
        changed: list[Item] = []
        listed: set[tuple[str, str]] = set()
        for path, text in texts.items():
            origin = redact(relative_path(project, path))
            at = min(datetime.fromtimestamp(max(0, path.stat().st_mtime), UTC), project.now())
            if target.thread.last:
                # A checkout gives the file a new time, which must not make the thread look newly worked on.
                at = min(at, target.thread.last.worked + TICK)
            known = {match_key(item): item for item in target.state.items.values() if item.kind == "task"}
            # A task that was read before its branch was recorded is taken to be from the thread's.
            elsewhere = {
                key: item.text
                for key, item in known.items()
                if item.details.get("from") == origin and item.details.get("branch", first_branch) != branch
            }
            tasks = []
            for task in read_tasks(redact(strip_control_chars(text))):
                # Each agent's file, and each branch, counts for itself. A repeated number gets their name.
                if match_key(task) in listed:
                    task = replace(task, text=f"{path.parts[-4]}: {task.text}")
                elif elsewhere.get(match_key(task), task.text) != task.text:
                    task = replace(task, text=f"{branch}: {task.text}")
                tasks.append(task.with_details({"branch": branch}) if branch else task)
            listed.update(map(match_key, tasks))
            tasks = [task for task in tasks if task.status != "done" or match_key(task) in known]
            # A task leaves the file when it is finished, but another branch's file may never have had it.
            tasks += [
                ParsedItem("task", item.text, status="done")
                for key, item in known.items()
                if key not in listed
                and key not in elsewhere
                and item.details.get("from") == origin
                and item.status != "done"
            ]
            changed += target.add_untracked(MergeInput(items=tasks, at=at, origin=origin, layout="aisdlc"))
        batch.write()
    return changed


def read_tasks(text: str) -> list[ParsedItem]:
    """Return a file's tasks, including the completed ones, so that a known task can be closed."""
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
    tasks: dict[str, ParsedItem] = {}
    for number, task in [*(_from_block(*block) for block in blocks), *_from_rows(sections)]:
        if task:
            tasks.setdefault(number, task)
    return list(tasks.values())


def _from_block(heading: re.Match[str], sections: list[Section]) -> tuple[str, ParsedItem | None]:
    entries = [entry for section in sections for entry in section.entries]
    facts: dict[frozenset[str], str] = {}
    for name, value in fields(entry for entry in entries if entry.form != "row"):
        facts.setdefault(key_words(name), value)
    text = " ".join([heading.string, *(entry.text for entry in entries)])
    return heading[1], _task(heading[1], heading.string[heading.end() :], facts, text)


def _from_rows(sections: list[Section]) -> Iterator[tuple[str, ParsedItem | None]]:
    for row in (entry for section in sections for entry in section.entries if entry.form == "row"):
        names = (key_words(column.replace("#", "number")) for column in row.columns)
        facts = dict(zip(names, row.lines, strict=False))
        number = facts.get(key_words("number"), facts.get(key_words("task number"), "")).strip("#*` ")
        if number.isdecimal() and (title := facts.get(key_words("title"))):
            yield number, _task(number, title, facts, row.text)


def _task(number: str, title: str, facts: dict[frozenset[str], str], text: str) -> ParsedItem | None:
    status_text = facts.get(key_words("status"), "")
    words = " ".join(re.findall("[a-z]+", status_text[:100].lower()))
    status = next((status for name, status in _STATUSES.items() if words.startswith(name)), None)
    if not status:
        return None
    details: Details = {}
    if status == "blocked":
        reasons = [facts.get(key_words(name), "") for name in ("blocker", "blocked by", "blocked reason")]
        reasons.append(
            re.sub(r"(?i)^\W{0,8}blocked\W{0,8}(?:(?:by|on)\b\W{0,4})?", "", status_text).removesuffix(")")
        )
        if reason := next((reason for reason in reasons if not is_placeholder(reason)), ""):
            details["blocked_by"] = reason
    tags = tuple(dict.fromkeys(REQUIREMENT.findall(text)))
    return ParsedItem(
        "task", f"Task #{number}: {title.strip('* ')}", status=status, tags=tags, details=details
    )
