"""The text of a pause note, a checkpoint and a session log."""

import re
from datetime import timedelta

from earmark.layouts.folder import Folder
from earmark.layouts.formats import yamlfile
from earmark.layouts.formats.dates import parse_time_or
from earmark.layouts.formats.fitting import condense, fit, of_kind
from earmark.layouts.formats.lines import LABELS, is_placeholder, read_line, write_line, write_task
from earmark.layouts.formats.outline import Headings, outline, plain_spaces
from earmark.layouts.formats.sections import (
    HEAD,
    bullet_list,
    bullets,
    extras_by_section,
    footer,
    join_blocks,
    paragraphs,
    read_section,
)
from earmark.layouts.model import ExportData, Form, OutputFile, ParsedFile, ParsedItem, SourceFile
from earmark.layouts.onebrain.vault import Note, next_note, note_at, slug_of
from earmark.model.items import Item, Kind

_AUTO_FINALIZED = "Auto-finalized at session end. "
_MAX_WORDS: dict[Form, int] = {"pause": 350, "auto-finalize": 350, "checkpoint": 250}
_FORMS: tuple[Form, ...] = ("checkpoint", "pause", "log")
_OPTIONAL = ("Insights & Learnings", "What Worked / Didn't Work", "Open Questions")
_FRONT_MATTER = "front matter"
_KEYS = {
    *("tags", "date", "session_token", "task_slug", "pause", "checkpoint", "session", "trigger"),
    *("pause_slug", "synthesized_from_pause", "synthesized_from_checkpoints"),
    *("auto-saved", "auto-recovered", "consumed"),
}
_SPELLINGS = {
    "stopped": "stopped, where i stopped, left off",
    "next": "resume, resume with, next step",
    "summary": "worked on, what we worked on",
    "decision": "decisions, key decisions",
    "discovery": "insights, learnings, insights learnings",
    "dead_end": "worked didn t work, worked did not work, what worked didn t work, what worked",
    "task": "actions, action items",
    "question": "questions, open questions",
}
_HEADINGS = Headings("session summary", _SPELLINGS)
# Obsidian's Dataview would run what follows a backtick and an equals sign.
_QUERY, _ESCAPED_QUERY = re.compile(r"`(\\*+=)"), re.compile(r"`\\(\\*+=)")
_LOOSE_KEY = re.compile(r"^\s*(task_slug|pause_slug|session_token|date): *(.{1,200})$", re.MULTILINE)
_MONTHS = "January February March April May June July August September October November December"


def matches_text(text: str) -> bool:
    return "session-log" in yamlfile.cut_front_matter(text[:4000])[0]


def parse(source: SourceFile) -> ParsedFile:
    parsed = ParsedFile(at=source.modified)
    front_matter, body = yamlfile.cut_front_matter(plain_spaces(source.text))
    _set_thread_and_time(parsed, source, _read_keys(front_matter, parsed))
    for section in outline(source.redact(_ESCAPED_QUERY.sub(r"`\1", body)), _HEADINGS):
        read_section(section, section.kind, parsed, _read_line)
    return parsed


def own_text(text: str) -> str:
    """Return a note without the keys, headings and markers that any note has."""
    front_matter, body = yamlfile.cut_front_matter(plain_spaces(text))
    lines = [line for line in front_matter.splitlines() if line.partition(":")[0].casefold() not in _KEYS]
    lines = [line for line in lines if line.strip(" -") not in ("pause", "checkpoint", "session-log")]
    for line in body.replace(_AUTO_FINALIZED.strip(), "").splitlines():
        is_heading = line.startswith("#") and (_HEADINGS.match_exactly(line) or _HEADINGS.title.match(line))
        if not (is_heading or is_placeholder(line.strip(" -")) or line.startswith("<!-- earmark ")):
            lines.append(line)
    return "\n".join(lines)


def render(data: ExportData, folder: Folder) -> list[OutputFile]:
    note, items = next_note(data, folder), _select_items(data)

    def to_text(kept: list[Item], left_out: int) -> str:
        named = data.form != "checkpoint" and slug_of(data.name) == data.name
        named = named and (data.form != "log" or "pause" in data.merged_forms)
        body = join_blocks(_title(data, note), *_sections(data, kept), footer(data, left_out, named=named))
        return f"---\n{_front_matter(data, note)}\n---\n\n" + _QUERY.sub(r"`\\\1", body) + "\n"

    limit = _MAX_WORDS.get(data.form)
    kept = fit(data, items, to_text, lambda text: len(text.split()), limit) if limit else items
    return [OutputFile(note.path, to_text(kept, len(items) - len(kept)), left_out=len(items) - len(kept))]


def _read_keys(front_matter: str, parsed: ParsedFile) -> dict[str, str]:
    try:
        keys = yamlfile.read_front_matter(front_matter) if front_matter.strip() else {}
    except ValueError as error:
        parsed.problems.append(f"its front matter is broken: {error}")
        parsed.add_extra(_FRONT_MATTER, front_matter.strip(), form="code")
        return {key: value.strip("\"' ") for key, value in _LOOSE_KEY.findall(front_matter[:4000])}
    for key, (_, lines) in keys.items():
        if key.casefold() not in _KEYS:
            parsed.add_extra(_FRONT_MATTER, lines)
    return {key.casefold(): value for key, (value, _) in keys.items()}


def _set_thread_and_time(parsed: ParsedFile, source: SourceFile, keys: dict[str, str]) -> None:
    """Fill in `parsed` from the file's name, or else its front matter. OneBrain prefers the name too."""
    note = note_at(source.path)
    if note:
        parsed.form = note.form
    elif "checkpoint" in keys:
        parsed.form = "checkpoint"
    elif "session" in keys:
        parsed.form = "log"
    form, number = parsed.form, note.number if note else 0
    day = parse_time_or(source.modified, note.day if note else keys.get("date", ""), parsed.problems)
    parsed.sort_key = f"{day:%Y-%m-%d}", _FORMS.index(form), number
    if day.date() != source.modified.date():  # The hour is unknown, so make up one that keeps the order.
        parsed.at = day.replace(hour=12) + timedelta(minutes=_FORMS.index(form), seconds=min(number, 59))
    token = (note.owner if note and form == "checkpoint" else keys.get("session_token", ""))[:100]
    if form == "pause":
        parsed.thread = note.owner if note else keys.get("task_slug", "")
        parsed.key = token
    elif form == "log" and keys.get("pause_slug"):
        parsed.thread, parsed.key = keys["pause_slug"], token
    else:
        parsed.thread = f"session-{token}" if token else source.path.stem
        parsed.parent_key = token
    if form == "log":
        parsed.status = "done"


def _read_line(line: str, kind: Kind) -> ParsedItem | None:
    if kind == "stopped":
        line = line.removeprefix(_AUTO_FINALIZED.strip()).lstrip()
    elif kind == "dead_end":
        kind = "dead_end" if line.startswith(("❌", "✗", "✘")) else "report"
        line = line.lstrip("✅❌✓✔✗✘\ufe0f ")
    return read_line(line, kind)


def _select_items(data: ExportData) -> list[Item]:
    """Return what is new since the last note, and what a reader of this note alone must know."""
    if data.form == "log":
        return [*data.superseded, *(item for item in data.items if item.kind != "document")]
    fresh = [item for item in data.items if item.id not in data.exported_ids]
    if data.form == "checkpoint":
        lasting = of_kind(fresh, "rule", "next")
    else:
        lasting = of_kind(data.items, "rule", "next") + condense(data.items, "goal", 2)
        lasting += [
            i for i in of_kind(data.items, "task") if i.id in data.exported_ids and i.status != "done"
        ]
    new_kinds: tuple[Kind, ...] = (
        "decision",
        "discovery",
        "dead_end",
        "task",
        "question",
        "blocker",
        "remark",
    )
    # Each is cut alone, or the agent's report would crowd out a person's message after it.
    stops = [short for item in of_kind(data.items, "stopped") for short in condense([item], "stopped", 2)]
    prose = stops + condense(data.items, "summary", 3)
    return [*prose, *lasting, *of_kind(fresh, *new_kinds), *of_kind(fresh, "report")[-2:]]


def _front_matter(data: ExportData, note: Note) -> str:
    thread, number = slug_of(data.name), f"{note.number:02}"
    keys = {"tags": f"[{note.form}, session-log]", "date": note.day, "session_token": data.token}
    if note.form == "pause":
        keys |= {
            "task_slug": thread,
            "pause": number,
            "trigger": "manual" if data.form == "pause" else data.form,
        }
    elif note.form == "checkpoint":
        keys |= {"checkpoint": number, "trigger": "stop"}
    else:
        keys |= {"tags": "[session-log]", "session": number}
        if "pause" in data.merged_forms:
            keys |= {"synthesized_from_pause": "true", "pause_slug": thread}
        elif data.merged_forms:
            keys["synthesized_from_checkpoints"] = "true"
    return "\n".join(f"{key}: {value}" for key, value in keys.items())


def _title(data: ExportData, note: Note) -> str:
    day = f"{_MONTHS.split()[data.now.month - 1]} {data.now:%d, %Y}"  # %B would follow the locale.
    return f"# Session Summary : {day} (Session {note.number})" if note.form == "log" else ""


def _sections(data: ExportData, items: list[Item]) -> list[str]:
    is_pause = data.form in ("pause", "auto-finalize")
    first_step = of_kind(items, "next")[:1] if is_pause else []
    work = of_kind(items, "goal", "summary", "remark") + ([] if is_pause else of_kind(items, "stopped"))
    shown = () if data.form == "log" else LABELS  # Only a log spells out the decisions' labels.
    decisions = [write_line(item, "decision", shown=shown) for item in of_kind(items, "decision", "rule")]
    actions = [write_task(item, calendar=True) for item in of_kind(items, "task")]
    actions += [f"[ ] {write_line(item, 'task')}" for item in of_kind(items, "next")[len(first_step) :]]
    learned = of_kind(items, "discovery", "environment")
    dead_ends = of_kind(items, "dead_end")
    sections = {}
    if is_pause:
        prefix = _AUTO_FINALIZED if data.form == "auto-finalize" else ""
        sections["Where I Stopped"] = (prefix + paragraphs(of_kind(items, "stopped"), "stopped")).strip()
        sections["Resume With"] = paragraphs(first_step, "next")
        learned, dead_ends = learned + dead_ends, []  # A pause note has no section for dead ends.
    activity = bullet_list(of_kind(items, "report", "file", "command"), "summary")
    sections |= {
        "What We Worked On": join_blocks(paragraphs(work, "summary"), activity),
        "Key Decisions": bullets(decisions),
        "Insights & Learnings": bullet_list(learned, "discovery"),
        "What Worked / Didn't Work": bullets(f"❌ {write_line(item, 'dead_end')}" for item in dead_ends),
        "Action Items": bullets(actions),
        "Open Questions": bullet_list(of_kind(items, "question", "blocker"), "question"),
    }
    texts = [
        join_blocks(f"## {name}", body) for name, body in sections.items() if body or name not in _OPTIONAL
    ]
    for name, body in extras_by_section(items, "onebrain").items():
        heading = name.capitalize() if name in (HEAD, _FRONT_MATTER) else name
        texts.append(join_blocks(f"## {heading}", body))
    return texts
