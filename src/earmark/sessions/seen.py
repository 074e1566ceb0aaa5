"""What each session is known to know, and where it was last paused. Local to this machine."""

from collections.abc import Collection

from msgspec import Struct

from earmark.model.records import Join
from earmark.model.sessions import Session
from earmark.model.threads import Thread, automatic_id
from earmark.project import Project


class _Told(Struct):
    records: set[str] = set()
    paused_at: tuple[int, int] | None = None
    """The session's prompts and calls at its last pause."""


def news_ids(project: Project, session_key: str, thread: Thread) -> set[str]:
    """The thread's snapshots and retractions that the session neither made nor has been told of."""
    marks = project.store.catalog().marks
    # A session that joins has just read the brief, or else has brought work of its own.
    joined = max(
        (mark.id for mark in marks if isinstance(mark, Join) and mark.session == session_key), default=""
    )
    ids = {head.id for head in thread.heads if head.session_key != session_key}
    ids |= {retraction.id for retraction in project.retractions if retraction.thread in thread.ids}
    return {record for record in ids - _read(project, session_key).records if record > joined}


def mark_told(project: Project, session_key: str, thread: Thread) -> None:
    """The session now knows all that `thread` holds."""
    mark_known(project, session_key, news_ids(project, session_key, thread))


def mark_known(project: Project, session_key: str, record_ids: Collection[str]) -> None:
    if record_ids:
        told = _read(project, session_key)
        told.records.update(record_ids)
        project.store.write_local(_name(session_key), told)


def mark_paused(project: Project, session: Session) -> None:
    """A pause leaves no snapshot if a checkpoint has saved everything already."""
    told = _read(project, session.key)
    if told.paused_at != (session.prompts, session.calls):
        told.paused_at = session.prompts, session.calls
        project.store.write_local(_name(session.key), told)


def is_paused(project: Project, session: Session) -> bool:
    """Whether it has done no work since a pause."""
    return _read(project, session.key).paused_at == (session.prompts, session.calls)


def _read(project: Project, session_key: str) -> _Told:
    return project.store.read_local_or_none(_name(session_key), _Told) or _Told()


def _name(session_key: str) -> str:
    return f"told/{automatic_id(session_key)}"
