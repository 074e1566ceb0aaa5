"""Sessions with model-labelled facts and sentences.

`labelled.jsonl.gz` has a line for each. A model-written session holds its events and facts; a real one holds
only the grades of its sentences, and takes the rest from the shared folder.
"""

import gzip
import importlib
import json
import sys
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from benchmarks.timing import SHARED
from earmark import agents
from earmark.capture.reducer import CaptureState, capture
from earmark.model.briefs import Subject
from earmark.model.events import Event
from earmark.model.items import Item
from earmark.model.sessions import Cursor
from earmark.sessions.clean import clean_events
from earmark.sessions.find import without_near_rewinds

HANDOFF = SHARED / "handoff"
STALE, NOISE, SLIGHT, USEFUL, ESSENTIAL = range(-1, 4)


class Sentence(Struct, array_like=True):
    start: int
    end: int
    grade: int
    marks: list[str] = []
    """Whether it states the `goal`, a standing `rule` or a `next` step."""


class Session(Struct):
    name: str
    held_out: bool
    real: bool
    sentences: dict[str, list[Sentence]]
    """By event."""
    events: list[Event] = []
    facts: list[dict[str, Any]] = []

    def subject(self) -> Subject:
        items = capture(CaptureState(session=self.name), self.events).items
        items.sort(key=lambda item: (item.at, item.id))
        return Subject(name="session", items=items, now=self.events[-1].at + timedelta(days=2), stored=False)

    def labels(self, item: Item) -> list[Sentence]:
        if item.source == "tool" or item.kind in ("task", "document"):
            return []
        start, end = item.span
        return [one for one in self.sentences.get(item.event, []) if one.start < end and start < one.end]

    def grade(self, item: Item) -> int | None:
        if not (grades := [one.grade for one in self.labels(item)]):
            return None
        return STALE if 2 * grades.count(STALE) >= len(grades) and max(grades) < USEFUL else max(grades)

    def is_marked(self, item: Item, mark: str) -> bool:
        return any(mark in one.marks for one in self.labels(item))


@cache
def scorer() -> Any:
    sys.path.insert(0, str(HANDOFF))
    return importlib.import_module("score")


def transcript(name: str) -> Path:
    return next((HANDOFF / "transcripts").glob(f"{name}.*"))


@cache
def sessions() -> list[Session]:
    lines = gzip.decompress(Path(__file__).with_name("labelled.jsonl.gz").read_bytes())
    found = msgspec.json.Decoder(Session).decode_lines(lines)
    for session in found:
        if session.real:
            session.events = _events(transcript(session.name))
            labels = (HANDOFF / "facts" / f"{session.name}.jsonl").read_text(encoding="utf-8")
            session.facts = list(map(json.loads, labels.splitlines()))
    return found


def _events(path: Path) -> list[Event]:
    found = next(one for agent in agents.AGENTS for one in agents.finder(agent).sessions_in_file(path))
    events = agents.reader(found.agent).read_events(found, Cursor(), print)
    return list(clean_events(without_near_rewinds(events)))
