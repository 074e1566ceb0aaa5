"""The text of a pause note, a checkpoint and a session log."""

import re
from datetime import timedelta

from earmark.layouts import yamlfile
from earmark.layouts.dates import time_or
from earmark.layouts.exchange import Document, Form, Reading, Source, View
from earmark.layouts.fitting import fit, of_kind, shortened
from earmark.layouts.folder import Folder
from earmark.layouts.lines import read_line, write_line, write_task
from earmark.layouts.onebrain.vault import Note, next_note, note_at, slug_of
from earmark.layouts.outline import Vocabulary, outline, plain_spaces
from earmark.layouts.sections import (
    HEAD,
    blocks,
    bullets,
    extras_by_section,
    footer,
    listed,
    paragraphs,
    read_section,
)
from earmark.model.items import Item, Kind

_AUTOMATIC = "Auto-finalized at session end. "
_WORDS: dict[Form, int] = {"pause": 350, "auto-finalize": 350, "checkpoint": 250}
_FORMS: tuple[Form, ...] = ("checkpoint", "pause", "log")
_FRONT_MATTER = "front matter"
_KEYS = {
    "tags",
    "date",
    "session_token",
    "task_slug",
    "pause",
    "checkpoint",
    "session",
    "trigger",
    "pause_slug",
}
_KEYS |= {
    "synthesized_from_pause",
    "synthesized_from_checkpoints",
    "auto-saved",
    "auto-recovered",
    "consumed",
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
_VOCABULARY = Vocabulary("session summary", _SPELLINGS)
# Obsidian's Dataview would run what follows a backtick and an equals sign.
_QUERY, _DEFUSED_QUERY = re.compile(r"`(\\*+=)"), re.compile(r"`\\(\\*+=)")
_LOOSE_KEY = re.compile(r"^\s*(task_slug|pause_slug|session_token|date): *(.{1,200})$", re.MULTILINE)
_MONTHS = "January February March April May June July August September October November December"


def recognises(text: str) -> bool:
    return "session-log" in yamlfile.cut_front_matter(text[:4000])[0]


def read(source: Source) -> Reading:
    reading = Reading(at=source.modified)
    front_matter, body = yamlfile.cut_front_matter(plain_spaces(source.text))
    _place(reading, source, _read_keys(front_matter, reading))
    for section in outline(source.redact(_DEFUSED_QUERY.sub(r"`\1", body)), _VOCABULARY):
        read_section(section, section.kind, reading, _read_line)
    return reading


def draft(view: View, folder: Folder) -> list[Document]:
    note, items = next_note(view, folder), _chosen(view)

    def render(kept: list[Item], left_out: int) -> str:
        named = view.form != "checkpoint" and slug_of(view.name) == view.name
        named = named and (view.form != "log" or "pause" in view.merged)
        body = blocks(_title(view, note), *_sections(view, kept), footer(view, left_out, named=named))
        return f"---\n{_front_matter(view, note)}\n---\n\n" + _QUERY.sub(r"`\\\1", body) + "\n"

    limit = _WORDS.get(view.form)
    kept = fit(view, items, render, lambda text: len(text.split()), limit) if limit else items
    return [Document(note.path, render(kept, len(items) - len(kept)), left_out=len(items) - len(kept))]


def _read_keys(front_matter: str, reading: Reading) -> dict[str, str]:
    try:
        keys = yamlfile.read_front_matter(front_matter) if front_matter.strip() else {}
    except ValueError as error:
        reading.problems.append(f"its front matter is broken: {error}")
        reading.keep(_FRONT_MATTER, front_matter.strip(), form="code")
        return {key: value.strip("\"' ") for key, value in _LOOSE_KEY.findall(front_matter[:4000])}
    for key, (_, lines) in keys.items():
        if key.casefold() not in _KEYS:
            reading.keep(_FRONT_MATTER, lines)
    return {key.casefold(): value for key, (value, _) in keys.items()}


def _place(reading: Reading, source: Source, keys: dict[str, str]) -> None:
    """The name outranks the front matter, as it does for OneBrain."""
    note = note_at(source.path)
    form = (
        note.form
        if note
        else "checkpoint"
        if "checkpoint" in keys
        else "log"
        if "session" in keys
        else "pause"
    )
    day = time_or(source.modified, note.day if note else keys.get("date", ""), reading.problems)
    reading.form = form
    reading.rank = f"{day:%Y-%m-%d}", _FORMS.index(form), note.number if note else 0
    if day.date() != source.modified.date():  # Only the file's own time can tell the hour.
        reading.at = day.replace(hour=12) + timedelta(
            minutes=reading.rank[1], seconds=min(reading.rank[2], 59)
        )
    token = (note.owner if note and form == "checkpoint" else keys.get("session_token", ""))[:100]
    if form == "pause":
        reading.thread, reading.known_as = note.owner if note else keys.get("task_slug", ""), token
    elif form == "log" and keys.get("pause_slug"):
        reading.thread, reading.known_as, reading.status = keys["pause_slug"], token, "done"
    else:
        reading.thread = f"session-{token}" if token else source.path.stem
        reading.follows, reading.status = token, "done" if form == "log" else None


def _read_line(line: str, kind: Kind) -> Item | None:
    if kind == "stopped":
        line = line.removeprefix(_AUTOMATIC.strip()).lstrip()
    elif kind == "dead_end":
        kind = "dead_end" if line.startswith(("❌", "✗", "✘")) else "report"
        line = line.lstrip("✅❌✓✔✗✘\ufe0f ")
    return read_line(line, kind)


def _chosen(view: View) -> list[Item]:
    """What is new since the last note, with what somebody who reads only this one must know."""
    if view.form == "log":
        return [*view.replaced, *(item for item in view.items if item.kind != "document")]
    fresh = [item for item in view.items if item.id not in view.written]
    if view.form == "checkpoint":
        lasting = of_kind(fresh, "rule", "next")
    else:
        lasting = of_kind(view.items, "rule", "next") + shortened(view.items, "goal", 2)
        lasting += [i for i in of_kind(view.items, "task") if i.id in view.written and i.status != "done"]
    news: tuple[Kind, ...] = ("decision", "discovery", "dead_end", "task", "question", "blocker", "remark")
    prose = shortened(view.items, "stopped", 2) + shortened(view.items, "summary", 3)
    return [*prose, *lasting, *of_kind(fresh, *news), *of_kind(fresh, "report")[-2:]]


def _front_matter(view: View, note: Note) -> str:
    thread, number = slug_of(view.name), f"{note.number:02}"
    keys = {"tags": f"[{note.form}, session-log]", "date": note.day, "session_token": view.token}
    if note.form == "pause":
        keys |= {
            "task_slug": thread,
            "pause": number,
            "trigger": "manual" if view.form == "pause" else view.form,
        }
    elif note.form == "checkpoint":
        keys |= {"checkpoint": number, "trigger": "stop"}
    else:
        keys |= {"tags": "[session-log]", "session": number}
        if "pause" in view.merged:
            keys |= {"synthesized_from_pause": "true", "pause_slug": thread}
        elif view.merged:
            keys["synthesized_from_checkpoints"] = "true"
    return "\n".join(f"{key}: {value}" for key, value in keys.items())


def _title(view: View, note: Note) -> str:
    day = f"{_MONTHS.split()[view.now.month - 1]} {view.now:%d, %Y}"  # %B would follow the locale.
    return f"# Session Summary : {day} (Session {note.number})" if note.form == "log" else ""


def _sections(view: View, items: list[Item]) -> list[str]:
    """A heading in brackets is left out when there is nothing under it."""
    is_pause = view.form in ("pause", "auto-finalize")
    first_step = of_kind(items, "next")[:1] if is_pause else []
    work = of_kind(items, "goal", "summary") + ([] if is_pause else of_kind(items, "stopped"))
    decisions = [
        write_line(item, "decision", shown=()) if view.form == "log" else write_line(item, "decision")
        for item in of_kind(items, "decision", "rule")
    ]
    actions = [write_task(item, calendar=True) for item in of_kind(items, "task")]
    actions += [f"[ ] {write_line(item, 'task')}" for item in of_kind(items, "next")[len(first_step) :]]
    learned = of_kind(items, "discovery", "remark", "environment")
    learned += of_kind(items, "dead_end") if is_pause else []
    tried = [f"❌ {write_line(item, 'dead_end')}" for item in of_kind(items, "dead_end") if not is_pause]
    stopped = _AUTOMATIC * (view.form == "auto-finalize") + paragraphs(of_kind(items, "stopped"), "stopped")
    sections = {
        **(
            {"Where I Stopped": stopped.strip(), "Resume With": paragraphs(first_step, "next")}
            if is_pause
            else {}
        ),
        "What We Worked On": blocks(
            paragraphs(work, "summary"), listed(of_kind(items, "report", "file", "command"), "summary")
        ),
        "Key Decisions": bullets(decisions),
        "(Insights & Learnings)": listed(learned, "discovery"),
        "(What Worked / Didn't Work)": bullets(tried),
        "Action Items": bullets(actions),
        "(Open Questions)": listed(of_kind(items, "question", "blocker"), "question"),
    }
    kept = [
        blocks(f"## {name.strip('()')}", body) for name, body in sections.items() if body or name[0] != "("
    ]
    for heading, text in extras_by_section(items, "onebrain").items():
        kept.append(
            blocks(f"## {heading.capitalize() if heading in (HEAD, _FRONT_MATTER) else heading}", text)
        )
    return kept
