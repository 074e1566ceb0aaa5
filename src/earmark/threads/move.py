"""Renaming a thread, merging two, and refiling a session."""

from earmark.model.errors import EarmarkError
from earmark.model.records import Merge, Refile
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.sessions.find import transcript_called
from earmark.sessions.save import save_session
from earmark.threads.names import create, find_named, named


def move(
    project: Project, source: str, target: str, *, merge: bool = False, session: str | None = None
) -> Thread:
    """Rename a thread, merge it into another, or refile one of its sessions."""
    # A dry run first, so that a refusal leaves the store as it is.
    _move(project.dry_run(), source, target, merge, session)
    with project.writing():
        thread_id = _move(project, source, target, merge, session)
    return project.threads.by_id(thread_id)


def _move(project: Project, source: str, target: str, merge: bool, session: str | None) -> str:
    old, new = named(project, source), find_named(project, target)
    if session:
        return _refile(project, old, new, target, session)
    if merge:
        new = new or named(project, target)
        if new.id != old.id:
            project.record(Merge, old.id, into=new.id)
        return new.id
    if new and new.id != old.id:
        raise EarmarkError(f"A thread is, or was, named {target!r}", way_out="Add --merge to merge the two")
    return create(project, target, old.id).id


def _refile(project: Project, old: Thread, new: Thread | None, target: str, session: str) -> str:
    transcript = transcript_called(project, session)
    if transcript.key not in old.joined and all(
        info.session_key != transcript.key for info in old.snapshot_infos
    ):
        raise EarmarkError(f"Session {session} is not on {old.name}", way_out=f"See `earmark log {old.name}`")
    if transcript.key in old.joined:
        save_session(project, transcript, "catch-up")
    old, new = project.threads.by_id(old.id), new or create(project, target)
    snapshots = tuple(info.id for info in old.snapshot_infos if info.session_key == transcript.key)
    at = project.after(old.latest, new.latest)
    return project.record(Refile, new.id, at=at, session=transcript.key, snapshots=snapshots).thread
