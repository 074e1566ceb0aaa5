"""Parse a CONTEXT file."""

import re

from earmark.layouts.context.streams import stream_at
from earmark.layouts.formats.dates import parse_time_or
from earmark.layouts.formats.lines import is_placeholder, read_line, split_pair
from earmark.layouts.formats.outline import Headings, Section, outline
from earmark.layouts.formats.sections import HEAD, content_entries, read_fields, read_section
from earmark.layouts.model import ParsedFile, ParsedItem, SourceFile
from earmark.model.items import Details, Kind
from earmark.model.records import Phase, Status

HEADINGS = Headings(
    "session context",
    {
        "project": "project",
        "next": "next, next tasks, nexttasks, next steps",
        "report": "session, progression, session progression",
        "decision": "decisions, key decisions",
        "discovery thinking": "thinking",
        "discovery unexpected": "unexpected",
        "discovery": "learnings",
        "file": "files, hot files",
        "rule": "standing",
        "dead_end": "dead ends",
        "task": "tasks",
        "Refs": "refs, references",
        "Drop": "drop",
        "Thinking Artifacts": "thinking artifacts",
    },
)
_KEPT_AS_TEXT = ("Refs", "Drop", "Thinking Artifacts")
_STATES: dict[str, tuple[Status, Phase | None]] = {
    "exploring": ("active", "exploring"),
    **dict.fromkeys(("building", "in progress"), ("active", "building")),
    **dict.fromkeys(("decided", "operational", "verified"), ("active", "decided")),
    "parked": ("parked", None),
    **dict.fromkeys(("done", "completed", "closed"), ("done", None)),
}
_MARK = re.compile(r"\[(P[12]|\d\d-\d\d|constraint)\] ")
_COUNTS = re.compile(r"\{((?:(?:done|active|pending|in_progress|blocked|total): \d{1,6},? ?){1,6})\}")


def matches_text(text: str) -> bool:
    return HEADINGS.has_title(text)


def parse(source: SourceFile) -> ParsedFile:
    parsed = ParsedFile(at=source.modified, thread=stream_at(source.path))
    title = ""
    for section in outline(source.redact(source.text), HEADINGS, unfenced=("yaml", "yml")):
        if section.name == "head":
            title = section.heading.partition(":")[2].strip() or title
            _read_head(section, parsed)
        elif section.name == "project":
            for name, value in read_fields(section, parsed, ("type", "ref")):
                if name == "type":
                    parsed.items += filter(None, [read_line(value, "environment")])
                elif not is_placeholder(value):
                    parsed.add_extra("ref", value, expected=True)
        elif section.name in _KEPT_AS_TEXT:
            for entry in content_entries(section, parsed):
                if not is_placeholder(entry.text):
                    parsed.add_extra(section.name, entry.text, form=entry.form, expected=True)
        else:
            first = len(parsed.items)
            read_section(section, section.kind, parsed, _read_line)
            if part := section.name.partition(" ")[2]:
                parsed.items[first:] = [
                    item.with_details({"part": part}) if item.kind == "discovery" else item
                    for item in parsed.items[first:]
                ]
    if not parsed.title and title not in (parsed.thread, parsed.marked_thread):
        parsed.title = title
    if not parsed.status and source.path.parent.name == "done":
        parsed.status = "done"
    return parsed


def _read_head(section: Section, parsed: ParsedFile) -> None:
    for name, value in read_fields(
        section, parsed, ("saved", "stream", "status", "predecessor", "focus", "goal")
    ):
        if name == "saved":
            parsed.at, parsed.saved_at_text = parse_time_or(parsed.at, value, parsed.problems), value
        elif name == "stream":
            parsed.thread = value.strip("`\"'") or parsed.thread
        elif name in ("focus", "goal"):
            parsed.items += filter(None, [read_line(value, "goal" if name == "goal" else "stopped")])
        elif name == "status" and (state := _state_in(value)):
            parsed.status, parsed.phase = state
        elif not is_placeholder(value) and value != "unknown":
            parsed.add_extra(HEAD, f"{name}: {value}", expected=name == "predecessor")


def _state_in(text: str) -> tuple[Status, Phase | None] | None:
    words = " ".join(re.findall("[a-z]+", text[:100].lower()))
    return next((state for name, state in _STATES.items() if words.startswith(name)), None)


def _read_line(line: str, kind: Kind) -> ParsedItem | None:
    details: Details = {}
    for _ in range(3):  # At most a date, a priority and `[constraint]`.
        if mark := _MARK.match(line):
            line = line[mark.end() :]
            if mark[1] != "constraint":
                details["priority" if mark[1][0] == "P" else "date"] = mark[1]
    if kind == "rule" and line.startswith("[assumption]"):
        kind = "discovery"
    item = read_line(_COUNTS.sub(_counts_in_words, line), kind)
    if not item:
        return None
    if item.kind in ("decision", "file"):
        item = split_pair(item)
    return item.with_details(details)


def _counts_in_words(counts: re.Match[str]) -> str:
    pairs = re.findall(r"([a-z_]+): (\d+)", counts[1])
    return ", ".join(f"{number} {name.replace('_', ' ')}" for name, number in pairs)
