"""Reading a transcript into events as they are stored: none undone or deleted, secrets masked."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

from earmark import agents
from earmark.agents.not_understood import NotUnderstood
from earmark.model.events import Context, Event, Rewind
from earmark.model.records import Purge
from earmark.model.sessions import Cursor, Transcript
from earmark.project import Project
from earmark.sessions.clean import clean_events
from earmark.store import purged_texts
from earmark.store.deletions import deletions_in
from earmark.store.masks import mask_events

T = TypeVar("T")
Clean = Callable[[Iterable[Event]], Iterable[Event]]
_BATCH = 200
_HELD_BACK = 500


class FarRewindError(Exception):
    """A rewind undid events that have been handed on already, so the session must be read again."""


def read_batches(
    project: Project,
    transcript: Transcript,
    cursor: Cursor,
    *,
    find_rewinds_first: bool = False,
    clean: Clean = clean_events,
    apply_rewinds: Clean | None = None,
) -> Iterator[list[Event]]:
    """Yield the events after the cursor. Without `find_rewinds_first`, it may raise `FarRewindError`."""

    def warn(warning: str) -> None:
        cursor.not_understood |= isinstance(warning, NotUnderstood)
        project.warn(warning)

    reader = agents.reader(transcript.agent)
    events: Iterable[Event] = reader.read_events(transcript, cursor, warn)
    deletions = deletions_in(project.store)
    if transcript.key in deletions.turns and getattr(reader, "USES_FILE_TIME", False):
        events = deletions.backdated(transcript, cursor, events)
    if find_rewinds_first:
        skipped = _positions_to_skip(reader.read_events(transcript, Cursor(), lambda _: None))
        events = (event for position, event in enumerate(events) if position not in skipped)
    events = (apply_rewinds or without_near_rewinds)(events)
    if transcript.key in deletions.turns:
        events = deletions.kept_events(transcript.key, events)
    purges = project.store.catalog().records_of(Purge)
    purged = [span for purge in purges for span in purge.locations if span.session == transcript.key]
    # A purge names spans of the cleaned text.
    cleaned = iter(mask_events(clean_events(events), purged) if purged else clean(events))
    if digests := purged_texts.load(project.store):
        cleaned = (purged_texts.hide(event, digests) for event in cleaned)
    project.on_progress(cursor.offset, transcript.size)
    while batch := list(islice(cleaned, _BATCH)):
        project.on_progress(min(cursor.offset, transcript.size - 1), transcript.size)
        yield batch
    project.on_progress(transcript.size, transcript.size)


def from_start(read: Callable[[bool], T]) -> T:
    """Call `read(find_rewinds_first)` in one pass if that will do, as it nearly always does."""
    try:
        return read(False)
    except FarRewindError:
        return read(True)


def without_near_rewinds(events: Iterable[Event]) -> Iterator[Event]:
    """Apply rewinds by holding the latest events back, since most undo only a turn or two."""
    recent: list[Event] = []
    for event in events:
        if isinstance(event, Rewind):
            start = next((index for index, earlier in enumerate(recent) if earlier.id == event.to), None)
            if start is None:
                raise FarRewindError
            recent[start:] = [kept for kept in recent[start:] if isinstance(kept, Context)]
            continue
        recent.append(event)
        if len(recent) >= _HELD_BACK + _BATCH:
            yield from recent[:_BATCH]
            del recent[:_BATCH]
    yield from recent


def _positions_to_skip(events: Iterable[Event]) -> set[int]:
    """Return the positions of the rewinds, and of the events that they undid."""
    position_by_id: dict[str, int] = {}
    skipped = set()
    for position, event in enumerate(events):
        if isinstance(event, Rewind):
            skipped.add(position)
            # A rewind undoes `event.to` and everything after it.
            while event.to in position_by_id:
                _, last_position = position_by_id.popitem()
                skipped.add(last_position)
        elif not isinstance(event, Context):
            position_by_id.setdefault(event.id, position)
    return skipped
