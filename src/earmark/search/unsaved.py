"""Indexing what sessions have said that no snapshot holds. Each session is one document."""

import copy
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from earmark import agents
from earmark.agents.not_understood import NotUnderstood
from earmark.conversation.outcomes import may_show_a_fact
from earmark.model.events import Call, Context, Event, Prompt, Result, Rewind
from earmark.model.hits import Passage, ThreadLabel, unsaved_hit_id
from earmark.model.sessions import Cursor, Session, Transcript
from earmark.model.threads import automatic_id
from earmark.search.index import Index, digest
from earmark.search.passages import event_passage, retracted_spans
from earmark.search.scope import Scope
from earmark.sessions.clean import clean_event
from earmark.sessions.new_events import read_new_events
from earmark.sessions.progress import Progress, advance
from earmark.sessions.read import FarRewindError, from_start, read_batches
from earmark.store import codec, purged_texts
from earmark.threads.describe import title_of


class _Stamp(Struct):
    """What a session's document was read from."""

    context: str
    """A digest of all that its passages depend on, other than the transcript."""
    progress: Progress
    cursor: Cursor = field(default_factory=Cursor)


class UnsavedSession:
    def __init__(self, scope: Scope, transcript: Transcript, worktree: Path) -> None:
        self.document = f"unsaved {automatic_id(transcript.key)}"
        self._transcript, self._worktree, self._purged = transcript, worktree, scope.purged_elsewhere
        self.project = project = copy.copy(scope.project)
        # Thousands of sessions may be read, so a damaged record is left for a pause to report.
        project.warn = lambda text: scope.project.warn(text) if isinstance(text, NotUnderstood) else None
        self._author = scope.project.author
        self._infos = project.threads.infos_of_session(transcript.key)
        self.thread = project.threads.of_session(transcript.key)
        self._retractions = [one for one in project.retractions if one.session == transcript.key]

    def update(self, index: Index) -> ThreadLabel:
        """Index what has changed, and return the label for hits if the session's thread has none."""
        last_snapshot = self._infos[-1].id if self._infos else ""
        context = digest([self.thread.id, last_snapshot, *sorted(one.id for one in self._retractions)])
        stamp = None
        with suppress(ValueError):
            stamp = msgspec.json.decode(index.stamp(self.document), type=_Stamp)
        if stamp and stamp.context != context:
            stamp = None
        if not stamp or stamp.progress.session.transcript != self._transcript:
            stamp = self._read_tail(index, context) if self._infos else self._read(index, context, stamp)
            index.set_stamp(self.document, msgspec.json.encode(stamp).decode())
        title = title_of(stamp.progress.session)
        return ThreadLabel("", title, self._transcript.id, os.fsencode(self._worktree))

    def _read_tail(self, index: Index, context: str) -> _Stamp:
        """Index just what the next save would add, so that no event is both here and in a snapshot."""
        undone: list[str] = []

        def new_events() -> Iterator[Event]:
            for part in read_new_events(self.project, self._transcript).parts:
                for event in codec.events_in(codec.unpack(part.packed_events)) if part.event_count else ():
                    undone.extend(event.events if isinstance(event, Rewind) else ())
                    yield event

        index.replace(self.document, self._passages(new_events()))
        index.set_hidden(self.document, (f"{self._transcript.key} {event_id}" for event_id in undone))
        return _Stamp(context, Progress(Session(transcript=self._transcript)))

    def _read(self, index: Index, context: str, stamp: _Stamp | None) -> _Stamp:
        """Index a session that was never saved, from where the last read ended if that still holds."""
        reader = agents.reader(self._transcript.agent)
        if stamp and stamp.progress.session.did_work and reader.continues(self._transcript, stamp.cursor):
            stamp.progress.session = replace(stamp.progress.session, transcript=self._transcript)
            with suppress(FarRewindError):
                index.put(self.document, self._passages(self._events(stamp, rewinds_first=False)))
                return stamp

        def read_all(rewinds_first: bool) -> _Stamp:
            new = _Stamp(context, Progress(Session(transcript=self._transcript)))
            index.replace(self.document, self._passages(self._events(new, rewinds_first=rewinds_first)))
            return new

        stamp = from_start(read_all)
        if not stamp.progress.session.did_work:
            index.drop(self.document)  # It only ran earmark, and there is nothing to resume.
        return stamp

    def _events(self, stamp: _Stamp, *, rewinds_first: bool) -> Iterator[Event]:
        for batch in read_batches(
            self.project, self._transcript, stamp.cursor, find_rewinds_first=rewinds_first, clean=self._clean
        ):
            # Once a session has surely done work, only its title is still of interest.
            has_worked = stamp.progress.session.calls > 0
            advance(
                stamp.progress, [e for e in batch if isinstance(e, Context | Prompt)] if has_worked else batch
            )
            yield from batch

    def _clean(self, events: Iterable[Event]) -> Iterator[Event]:
        """Clean the events, without the output of calls that only read. That is most of a transcript."""
        only_read = set()
        for event in events:
            if isinstance(event, Call) and not (event.action == "run" and may_show_a_fact(event.target)):
                only_read.add(event.id)
            elif isinstance(event, Result) and event.outcome == "ok" and event.call in only_read:
                continue
            yield purged_texts.hide(clean_event(event), self._purged)

    def _passages(self, events: Iterable[Event]) -> Iterator[tuple[str, Passage]]:
        key, retracted = self._transcript.key, retracted_spans(self._retractions)
        for event in events:
            passage = event_passage(
                event,
                retracted.get(event.id, ()),
                hit_id=unsaved_hit_id(key, event.id),
                thread_id=self.thread.id,
                session_key=key,
                author=self._author,
            )
            if passage:
                yield event.id, passage
