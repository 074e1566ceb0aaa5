"""Reading a CONTEXT file."""

import re

from msgspec.structs import replace

from earmark.layouts.context.streams import stream_at
from earmark.layouts.dates import time_or
from earmark.layouts.exchange import Reading, Source
from earmark.layouts.lines import read_line, says_nothing, split_pair
from earmark.layouts.outline import Section, Vocabulary, outline
from earmark.layouts.sections import HEAD, content, read_fields, read_section
from earmark.model.items import Item, Kind
from earmark.model.records import Phase, Status

VOCABULARY = Vocabulary(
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
TITLE = "title"
_STATES: dict[str, tuple[Status, Phase | None]] = {
    "exploring": ("active", "exploring"),
    **dict.fromkeys(("building", "in progress"), ("active", "building")),
    **dict.fromkeys(("decided", "operational", "verified"), ("active", "decided")),
    "parked": ("parked", None),
    **dict.fromkeys(("done", "completed", "closed"), ("done", None)),
}
_MARK = re.compile(r"\[(P[12]|\d\d-\d\d|constraint)\] ")
_COUNTS = re.compile(r"\{((?:(?:done|active|pending|in_progress|blocked|total): \d{1,6},? ?){1,6})\}")


def recognises(text: str) -> bool:
    return VOCABULARY.heads(text)


def read(source: Source) -> Reading:
    reading = Reading(at=source.modified, thread=stream_at(source.path))
    title = ""
    for section in outline(source.redact(source.text), VOCABULARY, unfenced=("yaml", "yml")):
        if section.name == "head":
            title = section.heading.partition(":")[2].strip() or title
            _read_head(section, reading)
        elif section.name == "project":
            for name, value in read_fields(section, reading, ("type", "ref")):
                if name == "type":
                    reading.items += filter(None, [read_line(value, "environment")])
                elif not says_nothing(value):
                    reading.keep("ref", value, expected=True)
        elif section.name[:1].isupper():
            for entry in content(section, reading):
                if not says_nothing(entry.text):
                    reading.keep(section.name, entry.text, form=entry.form, expected=True)
        else:
            first = len(reading.items)
            read_section(section, section.kind, reading, _read_line)
            if part := section.name.partition(" ")[2]:
                reading.items[first:] = [
                    _with(item, {"part": part} if item.kind == "discovery" else {})
                    for item in reading.items[first:]
                ]
    if title and title not in (reading.thread, reading.marked):
        reading.keep(TITLE, title, expected=True)
    if not reading.status and source.path.parent.name == "done":
        reading.status = "done"
    return reading


def _read_head(section: Section, reading: Reading) -> None:
    for name, value in read_fields(
        section, reading, ("saved", "stream", "status", "predecessor", "focus", "goal")
    ):
        if name == "saved":
            reading.at, reading.stamp = time_or(reading.at, value, reading.problems), value
        elif name == "stream":
            reading.thread = value.strip("`\"'") or reading.thread
        elif name in ("focus", "goal"):
            reading.items += filter(None, [read_line(value, "goal" if name == "goal" else "stopped")])
        elif name == "status" and (state := _state_in(value)):
            reading.status, reading.phase = state
        elif not says_nothing(value) and value != "unknown":
            reading.keep(HEAD, f"{name}: {value}", expected=name == "predecessor")


def _state_in(text: str) -> tuple[Status, Phase | None] | None:
    words = " ".join(re.findall("[a-z]+", text[:100].lower()))
    return next((state for name, state in _STATES.items() if words.startswith(name)), None)


def _read_line(line: str, kind: Kind) -> Item | None:
    details = {}
    for _ in range(3):
        if mark := _MARK.match(line):
            line = line[mark.end() :]
            if mark[1] != "constraint":
                details["priority" if mark[1][0] == "P" else "date"] = mark[1]
    if kind == "rule" and line.startswith("[assumption]"):
        kind = "discovery"
    item = read_line(_COUNTS.sub(_spelled_counts, line), kind)
    if item and item.kind in ("decision", "file"):
        item = split_pair(item)
    return item and replace(_with(item, details), weight=1.0 if details.get("priority") == "P1" else 0.0)


def _spelled_counts(counts: re.Match[str]) -> str:
    pairs = re.findall(r"([a-z_]+): (\d+)", counts[1])
    return ", ".join(f"{number} {name.replace('_', ' ')}" for name, number in pairs)


def _with(item: Item, details: dict[str, str]) -> Item:
    return replace(item, details=item.details | details)
