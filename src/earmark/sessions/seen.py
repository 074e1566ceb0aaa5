"""What each session has been told, and where it was last paused. Local to this machine."""

from collections.abc import Collection, Iterable

from msgspec import Struct

from earmark.model.records import Join
from earmark.model.sessions import Session
from earmark.model.threads import SnapshotInfo, Thread, automatic_id
from earmark.project import Project


class Seen(Struct):
    records: set[str] = set()
    paused_at: tuple[int, int] | None = None
    """The session's prompts and calls at its last pause."""
    given: dict[str, str] = {}
    """By session, the last snapshot that it was briefed on. Its full notes cover these."""
    lacks_prompts: bool = False
    """A brief that it was given had to cut the user's words."""
    compaction: str = ""
    """The last compaction after which it got the user's words back."""


def seen_by(project: Project, session_key: str) -> Seen:
    return project.store.read_local_or_none(_file_name(session_key), Seen) or Seen()


def news_ids(project: Project, session_key: str, thread: Thread) -> set[str]:
    """Return the thread's snapshots and retractions that the session neither made nor has been told of."""
    joins = project.store.catalog().records_of(Join)
    # A session that joins has just read the brief, or else has brought work of its own.
    joined = max((join.id for join in joins if join.session == session_key), default="")
    ids = {info.id for info in thread.snapshot_infos if info.session_key != session_key}
    ids |= {retraction.id for retraction in project.retractions if retraction.thread in thread.ids}
    return {record for record in ids - seen_by(project, session_key).records if record > joined}


def mark_all_news_seen(project: Project, session_key: str, thread: Thread) -> None:
    """Note that nothing on the thread is news to the session any more."""
    mark_news_seen(project, session_key, news_ids(project, session_key, thread))


def mark_news_seen(project: Project, session_key: str, record_ids: Collection[str]) -> None:
    if record_ids:
        seen = seen_by(project, session_key)
        seen.records.update(record_ids)
        _write(project, session_key, seen)


def mark_briefed_on(
    project: Project, session_key: str, snapshots: dict[str, str], *, lacks_prompts: bool
) -> None:
    """Note that the session was briefed on other sessions, each up to a snapshot."""
    seen = seen_by(project, session_key)
    later = {
        key: last for key, last in snapshots.items() if key != session_key and last > seen.given.get(key, "")
    }
    if later:
        seen.given |= later
        seen.lacks_prompts |= lacks_prompts
        _write(project, session_key, seen)


def mark_prompts_resent(project: Project, session_key: str, compaction: str) -> None:
    """Note that the session has all of the user's words again, as of that compaction."""
    seen = seen_by(project, session_key)
    seen.lacks_prompts, seen.compaction = False, compaction
    _write(project, session_key, seen)


def remember_pause(project: Project, session: Session) -> None:
    """Remember on this machine where the session was paused. If hooks saved it all, no snapshot tells."""
    seen = seen_by(project, session.key)
    if seen.paused_at != (session.prompts, session.calls):
        seen.paused_at = session.prompts, session.calls
        _write(project, session.key, seen)


def is_paused(project: Project, session: Session) -> bool:
    """Return whether it has done no work since a pause."""
    return seen_by(project, session.key).paused_at == (session.prompts, session.calls)


def last_snapshots(infos: Iterable[SnapshotInfo]) -> dict[str, str]:
    """Return by session the id of its last snapshot among these, which come oldest first."""
    return {info.session_key: info.id for info in infos}


def forget(project: Project, session_key: str) -> None:
    (project.store.local / f"{_file_name(session_key)}.json").unlink(missing_ok=True)


def _write(project: Project, session_key: str, seen: Seen) -> None:
    project.store.write_local(_file_name(session_key), seen)


def _file_name(session_key: str) -> str:
    return f"told/{automatic_id(session_key)}"
