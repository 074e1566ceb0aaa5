"""What `earmark delete` has erased, so that nothing brings it back or shows it."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from earmark.model.errors import EarmarkError
from earmark.model.events import Context, Event
from earmark.model.records import PROJECT, DeletedTurns, Deletion, ThreadRecord
from earmark.model.sessions import Cursor, Transcript
from earmark.store.store import Store
from earmark.system import files, paths

TurnsBySession = Mapping[str, list[DeletedTurns]]


class Deletions:
    """All of a project's deletions. It is false if there are none."""

    def __init__(self, records: Iterable[ThreadRecord], of_projects: TurnsBySession | None = None) -> None:
        self.all = [record for record in records if isinstance(record, Deletion)]
        self.threads = {thread_id for deletion in self.all for thread_id in deletion.threads}
        self.records = {record_id for deletion in self.all for record_id in deletion.records}
        self.turns = dict(of_projects or {})
        """By session key. Only sessions that lost something are in it."""
        for deletion in self.all:
            for turns in deletion.turns:
                self.turns[turns.session] = [*self.turns.get(turns.session, ()), turns]

    def __bool__(self) -> bool:
        return bool(self.all or self.turns)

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
    """Return the store's deletions, and the turns of deleted projects. With none, it costs two `stat`s."""
    records = store.listing(PROJECT).thread_records if (store.records / PROJECT).is_dir() else ()
    if of_projects := _turns_of_deleted_projects():
        # What a sync has brought back, or another project had saved, is not deleted.
        kept = {
            info.session_key
            for info in store.catalog().snapshot_infos
            if any(info.at <= turns.until for turns in of_projects.get(info.session_key, ()))
        }
        if kept:
            of_projects = {key: turns for key, turns in of_projects.items() if key not in kept}
    return Deletions(records, of_projects)


def deleted_sessions_file() -> Path:
    """Return the file that outlasts a deleted project's store. It has only ids, times and sizes."""
    return Path(paths.data_folder(), "deleted-sessions.json")


def keep_out_for_good(turns: TurnsBySession) -> None:
    """Keep these turns from being read on this machine again, whatever becomes of the store."""
    path = deleted_sessions_file()
    with files.locked(path.with_suffix(".lock")):
        files.write_atomic(path, msgspec.json.encode({**_turns_of_deleted_projects(), **turns}))


def _turns_of_deleted_projects() -> TurnsBySession:
    path = deleted_sessions_file()
    try:
        status = path.stat()
    except OSError:
        return {}
    return _read_turns(path, (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=1)
def _read_turns(path: Path, stamp: tuple[int, int, int]) -> TurnsBySession:
    """Read the file of deleted turns. `stamp` is only the cache's key: each session that is read asks."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=dict[str, list[DeletedTurns]])
    except ValueError as error:
        raise EarmarkError(
            f"{path} is damaged ({error})", way_out="Fix it, or delete it to have those sessions read again"
        ) from error
