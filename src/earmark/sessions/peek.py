"""How a session stands now, without saving anything."""

from collections.abc import Callable
from contextlib import suppress

from earmark.model.sessions import Session, Transcript
from earmark.project import Project
from earmark.sessions.clean import clean_dialogue
from earmark.sessions.cursor import ReadPosition, at_start, load_position
from earmark.sessions.progress import Progress, advance
from earmark.sessions.read import FarRewindError, from_start, read_batches


def session_status(
    project: Project, transcript: Transcript, *, enough: Callable[[Session], bool] = lambda _: False
) -> Session:
    """Return the session's title, counts and ending. Reading stops early once what is known is `enough`."""
    infos = project.threads.infos_of_session(transcript.key)
    if infos and infos[-1].session and infos[-1].session.transcript == transcript:
        return infos[-1].session
    return read_progress(project, transcript, enough=enough).session


def read_progress(
    project: Project, transcript: Transcript, *, enough: Callable[[Session], bool] = lambda _: False
) -> Progress:
    """Read the transcript, from where its last save ended if possible."""

    def read(position: ReadPosition, rewinds_first: bool) -> Progress:
        for batch in read_batches(
            project, transcript, position.cursor, find_rewinds_first=rewinds_first, clean=clean_dialogue
        ):
            advance(position.progress, batch)
            if enough(position.progress.session):
                break
        return position.progress

    if position := load_position(project, transcript):
        with suppress(FarRewindError):
            return read(position, False)
    return from_start(lambda rewinds_first: read(at_start(transcript), rewinds_first))
