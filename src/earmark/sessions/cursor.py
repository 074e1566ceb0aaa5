"""How far a session has been read and captured, so that the next save reads only what is new."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from earmark import agents
from earmark.capture.foresight import Batch
from earmark.capture.reducer import VERSION, CaptureState, Changes, capture
from earmark.model.sessions import Cursor, Session, Transcript
from earmark.model.threads import automatic_id
from earmark.project import Project
from earmark.sessions.status import Progress, advance


class ReadPosition(Struct):
    """A cache, good while `snapshot` is the session's last."""

    cursor: Cursor
    state: CaptureState
    progress: Progress
    version: int = VERSION
    snapshot: str = ""

    def take(self, batch: Batch) -> Changes:
        advance(self.progress, batch.events)
        return capture(self.state, batch.events, batch.foreseen)

    @property
    def partial_session(self) -> Session:
        """For a snapshot that is written on the way, which must not pass for the whole of the transcript."""
        session = self.progress.session
        return replace(session, transcript=replace(session.transcript, modified=0.0))


def at_start(transcript: Transcript) -> ReadPosition:
    return ReadPosition(
        Cursor(), CaptureState(session=transcript.key), Progress(Session(transcript=transcript))
    )


def recall(project: Project, transcript: Transcript) -> ReadPosition | None:
    """None unless it still fits the store, the transcript and this version of capture."""
    heads = project.threads.heads_of_session(transcript.key)
    bookmark = project.store.read_cache(_cache_name(transcript), ReadPosition)
    if not bookmark or not heads or (bookmark.version, bookmark.snapshot) != (VERSION, heads[-1].id):
        return None
    if not Path(transcript.path).is_file() or not agents.reader(transcript.agent).continues(
        transcript, bookmark.cursor
    ):
        return None
    bookmark.progress.session = replace(bookmark.progress.session, transcript=transcript)
    return bookmark


def keep(project: Project, transcript: Transcript, bookmark: ReadPosition) -> None:
    """Call it once all that the bookmark has taken is written."""
    if heads := project.threads.heads_of_session(transcript.key):
        bookmark.snapshot = heads[-1].id
        project.store.write_cache(_cache_name(transcript), bookmark)


def _cache_name(transcript: Transcript) -> str:
    return f"sessions/{automatic_id(transcript.key)}"
