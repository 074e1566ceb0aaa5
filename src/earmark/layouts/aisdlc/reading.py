"""Parse a context snapshot."""

import re
from functools import partial

from msgspec.structs import replace

from earmark.layouts.aisdlc.history import NAME
from earmark.layouts.aisdlc.tasks import REQUIREMENT
from earmark.layouts.formats.dates import parse_time_or
from earmark.layouts.formats.lines import is_placeholder, read_line, split
from earmark.layouts.formats.outline import Headings, Section, fields, outline
from earmark.layouts.formats.sections import content_entries, read_fields, read_section
from earmark.layouts.model import ParsedFile, ParsedItem, SourceFile
from earmark.model.items import Details, Kind
from earmark.model.records import GitState
from earmark.model.threads import slug

_HEADINGS = Headings(
    "context snapshot",
    {
        "wrapper": "active tasks, active tasks summary, current work context, conversation state,"
        "file changes, conversation state markers, related files, metadata, related snapshots,"
        "end of snapshot, source",
        "task in-progress": "in progress tasks",
        "task not-started": "pending tasks",
        "task blocked": "blocked tasks",
        "stopped": "working on, what i m working on, current work",
        "report": "activities, recent activities",
        "next": "next steps, next steps planned",
        "decision": "decisions, key decisions, key decisions made",
        "question": "questions, open questions",
        "blocker": "blockers, issues, blockers issues",
        "command": "command history, recent command history, recent commands",
        "file modified": "modified files",
        "file staged": "staged files",
        "file untracked": "untracked files",
        "advice": "git status, recovery guidance, restore context, quick commands, conversation metrics,"
        "statistics, essential reading, finished tasks, recent finished tasks",
    },
)
# These only repeat what the rest of the file or its folder says.
_DERIVED = {"total active", "in progress", "pending", "blocked", "source", "snapshot version", "template"}
_DERIVED |= {"previous", "next", "snapshot"}
_FILLER = re.compile(r"0|unknown|\(clean working tree\)|.{0,40}`earmark (?:resume|show) .*", re.IGNORECASE)


def matches_text(text: str) -> bool:
    return _HEADINGS.has_title(text)


def parse(source: SourceFile) -> ParsedFile:
    parsed, name = ParsedFile(at=source.modified), NAME.fullmatch(source.path.name)
    times, branch = [f"{name[1]}T{name[2]}" if name else ""], ""
    is_ours = "`earmark resume " in source.text
    for section in outline(source.redact(source.text), _HEADINGS):
        first_item = len(parsed.items)
        if section.name == "head":
            keys = dict(read_fields(section, parsed, {"created", "project", "branch", *_DERIVED}))
            branch = keys.get("branch", branch).strip("`")
            times += [keys.get("created", ""), re.sub(r"(?i)^\W*context snapshot\W*", "", section.heading)]
        elif section.name == "wrapper":
            if section.heading.lower() == "source":
                section.entries[:1] = []
            list(read_fields(section, parsed, _DERIVED))  # Drops these fields, and keeps the others.
        elif section.name == "advice":
            _add_as_one_extra(section, parsed)
        elif section.kind == "command":
            lines = (line.strip() for entry in content_entries(section, parsed) for line in entry.lines)
            parsed.items += filter(None, (read_line(line, "command") for line in lines))
        else:
            read_section(section, section.kind, parsed, partial(_read_line, section.name.partition(" ")[2]))
        if is_ours and (section.name == "advice" or section.kind in ("command", "file")):
            parsed.items[first_item:] = [
                replace(item, is_generated=True) for item in parsed.items[first_item:]
            ]
    times, errors = [text for text in times if text], list[str]()
    for text in times:  # From the least exact to the most.
        parsed.at = parse_time_or(parsed.at, text, errors)
    if not name and len(errors) == len(times):
        parsed.problems += errors
    branch = "" if is_placeholder(branch) else branch
    parsed.git = GitState(branch=branch) if branch else None
    parsed.thread = slug(name[3] if name else source.path.stem, words=50, length=50)
    return parsed


def _add_as_one_extra(section: Section, parsed: ParsedFile) -> None:
    """Keep a section of advice or figures as a single extra."""
    lines = [
        f"{name}: {value}" if name else value
        for name, value in fields(content_entries(section, parsed))
        if not (is_placeholder(value.strip()) or _FILLER.fullmatch(value.strip()))
    ]
    if lines:
        parsed.add_extra(section.heading, "\n".join(lines), expected=True)


def _read_line(status: str, line: str, kind: Kind) -> ParsedItem | None:
    if kind != "task":
        item = read_line(line, kind)
        if item and item.kind == kind == "file":
            return replace(item, status=status)
        return item
    title, *cells = split(line, " | ")
    tags: list[str] = []
    details: Details = {}
    for cell in cells:
        if cell[:8].lower() == "blocker:":
            details["blocked_by"] = cell[8:].strip()
        elif REQUIREMENT.match(cell):
            tags += split(cell, ", ")
        else:
            title += f" | {cell}"
    if not (item := read_line(title, kind)) or item.kind != "task":
        return item
    status = "done" if item.status == "done" else status
    return replace(item, status=status, tags=(*tags, *item.tags)).with_details(details)
