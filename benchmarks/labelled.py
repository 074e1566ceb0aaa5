"""Sessions with model-labelled facts: real ones in the shared folder, and model-written ones here.

`labelled.jsonl.gz` has a line for each model-written session, with its events and facts.
"""

import gzip
import importlib
import json
import sys
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from benchmarks.timing import SHARED
from earmark.conversation.excerpt import make_excerpt
from earmark.model.events import Event
from earmark.model.sessions import Transcript
from earmark.project import Project
from earmark.sessions.cursor import at_start
from earmark.sessions.new_events import Part
from earmark.sessions.progress import advance
from earmark.sessions.snapshot_writer import SnapshotWriter
from earmark.store import codec
from earmark.threads import names

HANDOFF = SHARED / "handoff"


class Session(Struct):
    name: str
    facts: list[dict[str, Any]]
    events: list[Event] = []
    """Of a model-written session. A real one has a transcript."""

    @property
    def transcript(self) -> Path:
        return next((HANDOFF / "transcripts").glob(f"{self.name}.*"))


@cache
def scorer() -> Any:
    sys.path.insert(0, str(HANDOFF))
    return importlib.import_module("score")


def real_sessions() -> list[Session]:
    return [
        Session(labels.stem, [json.loads(line) for line in labels.read_text(encoding="utf-8").splitlines()])
        for labels in sorted((HANDOFF / "facts").glob("*.jsonl"))
    ]


def written_sessions() -> list[Session]:
    lines = gzip.decompress(Path(__file__).with_name("labelled.jsonl.gz").read_bytes())
    return msgspec.json.Decoder(Session).decode_lines(lines)


def save_events(folder: Path, session: Session) -> None:
    """Store a model-written session on a thread of its name, as a pause would store a transcript's events."""
    position = at_start(Transcript(agent="claude", id=session.name, path=""))
    messages, changes = [], {}
    advance(position.progress, session.events)
    position.messages.read(session.events, messages)
    position.facts.read(session.events, changes)
    if last_turn := position.facts.last_turn():
        changes[last_turn.key] = last_turn
    part = Part(
        session=position.progress.session,
        excerpt=make_excerpt(messages, changes),
        packed_events=codec.pack(codec.event_lines(session.events)),
        event_count=len(session.events),
    )
    project = Project(folder)
    with project.writing():
        thread = names.create(project, session.name)
        names.join(project, part.session.key, thread, merge=False)
        writer = SnapshotWriter(project, thread.id, "pause")
        writer.add_parts([part])
        writer.write()
