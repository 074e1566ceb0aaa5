"""Saving what is new in a session, for hooks and before a thread is read."""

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
from earmark.sessions.cursor import save_position
from earmark.sessions.find import refreshed
from earmark.sessions.new_work import NewWork, parts_of, read_new_work
from earmark.sessions.snapshot_writer import SnapshotWriter
from earmark.store import purged_texts
from earmark.store.location import Location, locate, real

_OUTSIDERS = "outside-sessions"
_SEARCHED = 10  # sessions of a thread, newest first, that are looked for beyond their last known file


def save_session(
    project: Project, transcript: Transcript, trigger: Trigger, *, last_reply: str = ""
) -> Snapshot | None:
    """Save to the session's thread. `last_reply` is one that may not have reached the transcript yet."""
    with project.writing():
        work = read_new_work(project, transcript, last_reply)
        if not work.session.did_work:
            return None
        writer = SnapshotWriter(project, project.threads.of_session(transcript.key).id, trigger)
        if work.parts:
            location = location_of(project, transcript)
            writer.worktree = location.worktree
            writer.git = git_state(location, work.session if trigger == "catch-up" else None)
            writer.add_parts(work.parts)
        snapshot = writer.write()
        remember_read(project, work)
    return snapshot


def remember_read(project: Project, work: NewWork) -> None:
    """Note on this machine how far the session was read, once that is written."""
    transcript = work.session.transcript
    if work.position:
        save_position(project, work.position)
    if work.parts and not _may_read(project, transcript):
        project.store.write_local(_OUTSIDERS, [*_outsiders(project), transcript.key])


def catch_up(project: Project, thread: Thread) -> None:
    """Save what the thread's sessions have done since their last snapshots."""
    with project.writing():
        threads = project.threads
        lasts = {key: threads.heads_of_session(key)[-1:] for key in threads.by_id(thread.id).joined}
        newest_first = sorted(lasts, key=lambda key: lasts[key][0].id if lasts[key] else "~", reverse=True)
        for rank, key in enumerate(newest_first):
            agent, _, session_id = key.partition(":")
            known = Transcript(agent=agent, id=session_id, path="")
            for last in lasts[key]:
                known = last.session.transcript if last.session else known
            if any(last.author not in project.own_authors for last in lasts[key]):
                continue
            if rank == 0 and any(last.session and last.session.not_understood for last in lasts[key]):
                project.warn(NotUnderstood(agent, "records in a saved session"))
            transcript = refreshed(known, search=rank < _SEARCHED)
            if transcript and transcript != known and _may_read(project, transcript):
                save_session(project, transcript, "catch-up")


def save_prompts(project: Project, thread: Thread, prompts: list[Prompt]) -> list[str]:
    """Save words of the user's that no transcript shows as prompts. Return the snapshots' ids."""
    if not prompts:
        return []
    with project.writing():
        earlier = Contents(project, thread).last_message_of("")
        reader = MessageReader(turn=earlier.turn, number=earlier.number) if earlier else MessageReader()
        writer = SnapshotWriter(project, thread.id, "note")
        purged = purged_texts.load(project.store)
        writer.add_parts(parts_of((purged_texts.hide(one, purged) for one in clean_events(prompts)), reader))
        writer.write()
    return [snapshot.id for snapshot in writer.written]


def git_state(location: Location, unpaused: Session | None = None) -> GitState | None:
    """Return the state of the worktree now; or, for a session that nobody paused, when that ended."""
    if not location.git_folder:
        return None
    if unpaused and unpaused.updated:
        return redacted_state(repository.git_state_at(location.root, unpaused.branch, unpaused.updated))
    with repository.asking_state(location.root) as answer:
        return redacted_state(answer())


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
    """A fetched record could name any session on this machine, and so carry another project's away."""
    if transcript.cwd and real(Path(transcript.cwd)).is_relative_to(project.location.root):
        return True
    return location_of(project, transcript) is not project.location or transcript.key in _outsiders(project)


def _outsiders(project: Project) -> list[str]:
    """Return the sessions from other folders that were saved here on purpose."""
    return project.store.read_local_or_none(_OUTSIDERS, list[str]) or []
