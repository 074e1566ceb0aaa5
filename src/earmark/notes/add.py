"""Turning notes into items and retractions."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from earmark.model.errors import EarmarkError
from earmark.model.items import Item, Kind, random_id
from earmark.model.limits import NOTES_BYTES, refuse_above
from earmark.model.notes import DecisionNote, DiscoveryNote, FileNote, Notes, TaskNote, notes_from
from earmark.model.text import one_line, strip_control_chars
from earmark.model.threads import SnapshotInfo
from earmark.notes.matching import items_meant
from earmark.project import TICK
from earmark.redact import redact
from earmark.sessions.snapshot_writer import SnapshotWriter
from earmark.store.fold import fold
from earmark.store.labels import Labeller


def parse_notes(data: bytes) -> Notes:
    """As people and models type JSON: with comments, trailing commas, or a Markdown fence around it."""
    refuse_above(NOTES_BYTES, len(data), "The notes")
    from earmark.system.jsonc import JsonText

    try:
        text = re.sub(r"\A```\w*|```\Z", "", data.decode("utf-8-sig").strip())
        if not text.strip():
            raise ValueError("there is nothing in them")
        return notes_from(JsonText(text).data)
    except ValueError as error:
        raise EarmarkError(
            f"The notes are not JSON in UTF-8: {error}", way_out="Give one JSON object"
        ) from error


class Noted:
    """Notes, checked against the thread. Nothing is written until the draft is."""

    def __init__(self, draft: SnapshotWriter, notes: Notes, session_key: str = "") -> None:
        project = draft.project
        thread = project.threads.by_id(draft.thread_id)
        known = fold([*project.store.snapshots(thread.heads), draft.preview()], project.retractions)
        dropped = [item for words in notes.drop if words.strip() for item in items_meant(words, known)]
        self.dropped = list({item.id: item for item in dropped}.values())
        self.items: list[Item] = []

        # Noting the same words again makes a new version of the item, as when a task gets done.
        earlier = {_same(item): item for item in known if item.noted and item not in self.dropped}
        at, note_id = project.after(thread.latest, *(item.at for item in known)), random_id()
        for kind, text, fields in _entries(notes):
            if not (text := _clean(text)):
                continue
            if replaced := fields.pop("supersedes", ""):
                fields["supersedes"] = _decision_meant(replaced, known, self.items, thread.heads).id
            item = Item(
                id=random_id(),
                kind=kind,
                text=text,
                source=project.note_source,
                at=at,
                session=session_key,
                event=note_id,
                noted=True,
                **{name: _clean(value) for name, value in fields.items()},
            )
            if old := earlier.get(_same(item)):
                item = _updated(old, item)
            earlier[_same(item)] = item
            self.items.append(item)
            at += TICK


def _entries(notes: Notes) -> Iterator[tuple[Kind, str, dict[str, Any]]]:
    plain: dict[Kind, list[str]] = {
        "goal": [notes.goal],
        "summary": [notes.summary],
        "stopped": [notes.stopped],
        "next": notes.next,
        "rule": notes.rules,
        "question": notes.questions,
        "blocker": notes.blockers,
        "dead_end": notes.dead_ends,
        "environment": notes.environment,
    }
    for kind, texts in plain.items():
        yield from ((kind, text, {}) for text in texts)
    for file in (FileNote(note) if isinstance(note, str) else note for note in notes.files):
        yield "file", file.path, {"details": {"role": file.role}}
    for found in (DiscoveryNote(note) if isinstance(note, str) else note for note in notes.discoveries):
        yield "discovery", found.text, {"details": {"evidence": found.evidence, "impact": found.impact}}
    for choice in (DecisionNote(note) if isinstance(note, str) else note for note in notes.decisions):
        details = {"confidence": choice.confidence, "reversibility": choice.reversibility}
        reasons = {"why": choice.why, "rejected": choice.rejected, "supersedes": choice.supersedes}
        yield "decision", choice.text, {**reasons, "details": details}
    for task in (TaskNote(note) if isinstance(note, str) else note for note in notes.tasks):
        status = task.status or ("blocked" if task.blocked_by else "not-started")
        facts = {"blocked_by": task.blocked_by, "due": task.due}
        yield "task", task.text, {"status": status, "tags": task.tags, "files": task.files, "details": facts}


def _clean(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _clean(text) for name, text in value.items() if text}
    if isinstance(value, list):
        return tuple(filter(None, map(_clean, value)))
    return redact(strip_control_chars(value)).strip()


def _same(item: Item) -> tuple[str, str]:
    return item.kind, " ".join(item.text.split())


def _updated(old: Item, new: Item) -> Item:
    details = {
        name: text for name, text in old.details.items() if name != "blocked_by" or new.status == "blocked"
    }
    return replace(
        new,
        id=old.id,
        source="user" if old.source == "user" else new.source,
        why=new.why or old.why,
        rejected=new.rejected or old.rejected,
        supersedes=old.supersedes if new.supersedes in ("", old.id) else new.supersedes,
        tags=new.tags or old.tags,
        files=new.files or old.files,
        details=details | new.details,
    )


def _decision_meant(words: str, known: list[Item], new: list[Item], heads: Iterable[SnapshotInfo]) -> Item:
    """It may be an earlier one of the same note, by the label that it is about to get."""
    labels = Labeller(heads).label([*known, *new])
    items = known + [replace(item, label=labels.get(item.id, "")) for item in new]
    try:
        return items_meant(words, [item for item in items if item.kind == "decision"])[-1]
    except EarmarkError as error:
        raise EarmarkError(f"`supersedes`: {one_line(error.cause)}", way_out=error.way_out) from error
