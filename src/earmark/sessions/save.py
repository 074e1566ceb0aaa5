"""Saving what is new in a session, for hooks and before a thread is read."""

from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from earmark.agents.not_understood import NotUnderstood
from earmark.conversation.contents import Contents
from earmark.conversation.messages import MessageReader
from earmark.git import repository
from earmark.model.events import Prompt
from earmark.model.records import Commit, GitState, Snapshot, Trigger
from earmark.model.sessions import Session, Transcript
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.redact import redact
from earmark.sessions.clean import clean_events
from earmark.sessions.cursor import has_position, save_position
from earmark.sessions.find import SAVED_HERE, refreshed, saved_here
from earmark.sessions.new_events import NewEvents, parts_of, read_new_events
from earmark.sessions.snapshot_writer import SnapshotWriter
from earmark.store import purged_texts
from earmark.store.location import Location, locate

_SEARCHED = 10  # sessions of a thread, newest first, that are looked for beyond their last known file


def save_session(
    project: Project, transcript: Transcript, trigger: Trigger, *, last_reply: str = ""
) -> Snapshot | None:
    """Save to the session's thread. `last_reply` is one that may not have reached the transcript yet."""
    with project.writing():
        new = read_new_events(project, transcript, last_reply)
        if not new.session.did_work:
            return None
        writer = SnapshotWriter(project, project.threads.of_session(transcript.key).id, trigger)
        if new.parts:
            location = location_of(project, transcript)
            writer.worktree = location.worktree
            writer.git = session_git_state(project, location, new.session, trigger)
            writer.add_parts(new.parts)
        snapshot = writer.write()
        remember_read(project, new)
    return snapshot


def remember_read(project: Project, new: NewEvents) -> None:
    """Note on this machine how far the session was read, once that is written."""
    transcript = new.session.transcript
    if new.position:
        save_position(project, new.position)
    if new.parts and transcript.key not in (known := saved_here(project.store)):
        project.store.write_local(SAVED_HERE, [*known, transcript.key])


def catch_up(project: Project, thread: Thread) -> list[Snapshot]:
    """Save what the thread's sessions have done since their last snapshots. Return the last of each."""
    saved = []
    with project.writing():
        threads = project.threads
        keys = threads.by_id(thread.id).joined
        last_saves = {key: next(reversed(threads.infos_of_session(key)), None) for key in keys}
        never_saved = [key for key, last in last_saves.items() if not last]
        by_age = sorted(filter(None, last_saves.values()), key=lambda last: last.id)
        newest_first = [*never_saved, *(last.session_key for last in reversed(by_age))]
        for rank, key in enumerate(newest_first):
            last = last_saves[key]
            if last and last.author not in project.own_authors:
                continue
            agent, _, session_id = key.partition(":")
            session = last.session if last else None
            if rank == 0 and session and session.not_understood:
                project.warn(NotUnderstood(agent, "records in a saved session"))
            known = session.transcript if session else Transcript(agent=agent, id=session_id, path="")
            transcript = refreshed(known, search=rank < _SEARCHED)
            if transcript and transcript != known and _may_read(project, transcript):
                saved.append(save_session(project, transcript, "catch-up"))
    return [snapshot for snapshot in saved if snapshot]


def save_prompts(project: Project, thread: Thread, prompts: Iterable[Prompt]) -> list[str]:
    """Save words of the user's that no transcript shows as prompts. Return the snapshots' ids."""
    with project.writing():
        earlier = Contents(project, thread).last_message_of("")
        reader = MessageReader(turn=earlier.turn, number=earlier.number) if earlier else MessageReader()
        writer = SnapshotWriter(project, thread.id, "note")
        purged = purged_texts.load(project.store)
        writer.add_parts(parts_of((purged_texts.hide(one, purged) for one in clean_events(prompts)), reader))
        writer.write()
    return [snapshot.id for snapshot in writer.written]


def git_state(location: Location, statuses: dict[Path, str] | None = None) -> GitState | None:
    if not location.git_folder:
        return None
    with repository.asking_state(location.root, {} if statuses is None else statuses) as answer:
        return redacted_state(answer())


def session_git_state(
    project: Project, location: Location, session: Session, trigger: Trigger
) -> GitState | None:
    """Return git's state now, or as the session left it, if it was on another branch or is only caught up."""
    if not location.git_folder or not session.updated:
        return git_state(location, project.git_statuses)
    is_live = project.caller is not None and project.caller.key == session.key
    now = None if trigger == "catch-up" else git_state(location, project.git_statuses)
    if now and (is_live or now.branch == session.branch):
        return now
    started = session.started or session.updated
    branch = repository.branch_during(location.root, started, session.updated, session.branch)
    if now and (not branch or now.branch == redact(branch)):
        return now
    return redacted_state(repository.git_state_at(location.root, branch, session.updated))


def redacted_state(state: GitState) -> GitState:
    return replace(
        state,
        branch=redact(state.branch),
        staged=tuple(map(redact, state.staged)),
        modified=tuple(map(redact, state.modified)),
        untracked=tuple(map(redact, state.untracked)),
        commits=tuple(Commit(commit.hash, redact(commit.subject)[:200]) for commit in state.commits),
    )


def location_of(project: Project, transcript: Transcript) -> Location:
    """Return the worktree that a session ran in. One that was named by its id may be another's."""
    here, started = project.location, Path(transcript.cwd)
    if not here.git_folder or not transcript.cwd or not started.is_dir() or here.owns(transcript.cwd):
        return here
    there = locate(started, project.warn)
    return there if there.git_folder == here.git_folder else here


def _may_read(project: Project, transcript: Transcript) -> bool:
    """Return whether it is this project's. A fetched record could name a session of any project here."""
    if transcript.cwd and project.path_now(transcript.cwd).is_relative_to(project.location.root):
        return True
    return location_of(project, transcript) is not project.location or was_saved_here(project, transcript)


def was_saved_here(project: Project, transcript: Transcript) -> bool:
    """Return whether this machine has saved the session. For older saves, only the cache can tell."""
    return transcript.key in saved_here(project.store) or has_position(project, transcript)
