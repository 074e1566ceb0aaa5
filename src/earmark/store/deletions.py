"""What `earmark delete` has erased, so that nothing brings it back or shows it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from msgspec.structs import replace

from earmark.model.events import Context, Event
from earmark.model.records import PROJECT, DeletedTurns, Deletion, ThreadRecord
from earmark.model.sessions import Cursor, Transcript
from earmark.store.store import Store


class Deletions:
    """All of a project's deletions. It is false if there are none."""

    def __init__(self, marks: Iterable[ThreadRecord]) -> None:
        self.all = [mark for mark in marks if isinstance(mark, Deletion)]
        self.threads = {thread_id for deletion in self.all for thread_id in deletion.threads}
        self.records = {record_id for deletion in self.all for record_id in deletion.records}
        self.turns: defaultdict[str, list[DeletedTurns]] = defaultdict(list)
        """By session key. Only sessions that lost something are in it."""
        for deletion in self.all:
            for turns in deletion.turns:
                self.turns[turns.session].append(turns)

    def __bool__(self) -> bool:
        return bool(self.all)

    def has_file(self, path: str) -> bool:
        """Return whether a path such as `THREAD/ID.json` is that of a deleted record, or of its events."""
        return path.rpartition("/")[2].partition(".")[0] in self.records

    def covers(self, session_key: str, at: datetime) -> bool:
        """Return whether what the session said or did at that time is deleted."""
        return any(
            (turns.after is None or turns.after < at) and at <= turns.until
            for turns in self.turns.get(session_key, ())
        )

    def covers_start(self, session_key: str) -> bool:
        """Return whether the session's first turns are deleted, and with them its title."""
        return any(turns.after is None for turns in self.turns.get(session_key, ()))

    def hides(self, transcript: Transcript) -> bool:
        """Return whether all of the session is known to be deleted, without reading it."""
        return any(
            turns.after is None and transcript.modified <= turns.until.timestamp()
            for turns in self.turns.get(transcript.key, ())
        )

    def backdated(self, transcript: Transcript, cursor: Cursor, events: Iterable[Event]) -> Iterator[Event]:
        """Move the events that have only their file's time into the deleted span where they were written.

        Give it a reader's own events, so that the cursor is at each one's end.
        """
        file_time = datetime.fromtimestamp(transcript.modified, UTC)
        spans = sorted(self.turns.get(transcript.key, ()), key=lambda turns: turns.size)
        for event in events:
            span = next((turns for turns in spans if cursor.offset <= turns.size), None)
            yield replace(event, at=span.until) if span and event.at == file_time else event

    def kept_events(self, session_key: str, events: Iterable[Event]) -> Iterator[Event]:
        """Yield the events that are not deleted. Apply rewinds first, since one may name a deleted event."""
        has_lost_title = self.covers_start(session_key)
        for event in events:
            if isinstance(event, Context):
                # Later turns need the folder and the branch. An agent may repeat its old title at any time.
                is_hidden = has_lost_title or self.covers(session_key, event.at)
                yield replace(event, title="") if is_hidden else event
            elif not self.covers(session_key, event.at):
                yield event


def deletions_in(store: Store) -> Deletions:
    """Return the store's deletions without loading its threads. With none, it costs one `stat`."""
    return Deletions(store.listing(PROJECT).marks if (store.records / PROJECT).is_dir() else ())
