"""Saving what is new in a session."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from earmark.capture.reducer import VERSION
from earmark.git import repository
from earmark.model.records import Commit, GitState, Snapshot, Trigger
from earmark.model.sessions import Session, Transcript
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.redact import redact
from earmark.sessions import cursor
from earmark.sessions.cursor import ReadPosition
from earmark.sessions.find import FarRewindError, read_batches, refreshed
from earmark.sessions.replay import replay
from earmark.sessions.snapshot_writer import SnapshotWriter
from earmark.sessions.status import advance
from earmark.store.location import Location, locate, real

_OUTSIDERS = "outside-sessions"
_SEARCHED = 10  # sessions of a thread, newest first, that are looked for beyond their last known file


def save_session(
    project: Project, transcript: Transcript, trigger: Trigger, *, last_reply: str = ""
) -> Snapshot | None:
    """Save to the session's thread. `last_reply` is one that may not have reached the transcript yet."""
    with project.writing(), saving(project, transcript, trigger, last_reply=last_reply) as draft:
        pass
    return draft.last


def catch_up(project: Project, thread: Thread) -> None:
    """Save what the thread's sessions have done since their last snapshots."""
    with project.writing():
        threads = project.threads
        lasts = {key: threads.heads_of_session(key)[-1:] for key in threads.by_id(thread.id).joined}
        newest_first = sorted(lasts, key=lambda key: lasts[key][0].id if lasts[key] else "~", reverse=True)
        for rank, key in enumerate(newest_first):
            last = lasts[key][0] if lasts[key] else None
            agent, _, session_id = key.partition(":")
            known = (
                last.session.transcript
                if last and last.session
                else Transcript(agent=agent, id=session_id, path="")
            )
            if last and last.author not in project.own_authors:
                continue
            transcript = refreshed(known, search=rank < _SEARCHED)
            if transcript and not _may_read(project, transcript, _place_of(project, transcript)):
                continue
            if (last and last.capture < VERSION) or (transcript and transcript != known):
                save_session(project, transcript or known, "catch-up")


@contextmanager
def saving(
    project: Project,
    transcript: Transcript,
    trigger: Trigger,
    *,
    thread_id: str = "",
    last_reply: str = "",
) -> Iterator[SnapshotWriter]:
    """Read the session into a draft, let the caller add to it, and write it. Call it while `writing`."""
    draft = SnapshotWriter(project, thread_id or project.threads.of_session(transcript.key).id, trigger)
    draft.capture = VERSION
    place = _place_of(project, transcript)
    draft.worktree = place.worktree
    with _asking_git(draft, place) as git_answer:
        bookmark = _read(draft, transcript, last_reply)
        yield draft
        is_noted = any(item.noted for item in draft.items.values())
        if draft.session and not draft.session.did_work and not is_noted:
            return
        if not draft.is_empty:
            draft.git = git_answer()
            if not _may_read(project, transcript, place):
                project.store.write_local(_OUTSIDERS, [*_outsiders(project), transcript.key])
    draft.write()
    if bookmark:
        cursor.keep(project, transcript, bookmark)


def session_status(
    project: Project, transcript: Transcript, *, enough: Callable[[Session], bool] = lambda _: False
) -> Session:
    """A session as it stands now, or as soon as that is `enough`, without capturing or saving anything."""
    heads = project.threads.heads_of_session(transcript.key)
    if heads and heads[-1].session and heads[-1].session.transcript == transcript:
        return heads[-1].session

    def read(bookmark: ReadPosition, *, replay: bool) -> Session:
        for batch in read_batches(project, transcript, bookmark.cursor, replay=replay):
            advance(bookmark.progress, batch.events)
            if enough(bookmark.progress.session):
                break
        return bookmark.progress.session

    with suppress(FarRewindError):
        return read(cursor.recall(project, transcript) or cursor.at_start(transcript), replay=False)
    return read(cursor.at_start(transcript), replay=True)


def git_state(place: Location, unpaused: Session | None = None) -> GitState | None:
    """Now; or, for a session that nobody paused, as it was when that ended."""
    if not place.git_folder:
        return None
    if unpaused and unpaused.updated:
        return _redacted(repository.git_state_at(place.root, unpaused.branch, unpaused.updated))
    with repository.asking_state(place.root) as answer:
        return _redacted(answer())


@contextmanager
def _asking_git(draft: SnapshotWriter, place: Location) -> Iterator[Callable[[], GitState | None]]:
    """A pause nearly always needs the answer, so git works on it while the session is read."""
    if draft.trigger == "pause" and place.git_folder:
        with repository.asking_state(place.root) as answer:
            yield lambda: _redacted(answer())
    else:
        yield lambda: git_state(place, draft.session if draft.trigger == "catch-up" else None)


def _redacted(state: GitState) -> GitState:
    return replace(
        state,
        branch=redact(state.branch),
        staged=tuple(map(redact, state.staged)),
        modified=tuple(map(redact, state.modified)),
        untracked=tuple(map(redact, state.untracked)),
        commits=tuple(Commit(commit.hash, redact(commit.subject)[:200]) for commit in state.commits),
    )


def _read(draft: SnapshotWriter, transcript: Transcript, last_reply: str) -> ReadPosition | None:
    """Returns where the next save can go on from, if that has changed and can be trusted."""
    project = draft.project
    heads = project.threads.heads_of_session(transcript.key)
    saved = heads[-1].session if heads and heads[-1].capture >= VERSION else None
    if saved and (saved.transcript == transcript or not Path(transcript.path).is_file()):
        draft.session = saved
        if not (last_reply and saved.ending == "cut-off"):
            return None
    bookmark = cursor.recall(project, transcript) if heads else cursor.at_start(transcript)
    try:
        if bookmark:
            for batch in read_batches(project, transcript, bookmark.cursor):
                changes = bookmark.take(batch)
                draft.session = bookmark.partial_session
                draft.add(changes.items, changes.removed)
                draft.add_events(batch.events)
            draft.session = bookmark.progress.session
            if not (last_reply and draft.session.ending == "cut-off"):
                return bookmark
    except FarRewindError:
        pass
    draft.discard()
    return replay(draft, transcript, last_reply)


def _may_read(project: Project, transcript: Transcript, its_place: Location) -> bool:
    """A fetched record could name any session on this machine, and so carry another project's away."""
    started = real(Path(transcript.cwd))
    if transcript.cwd and started.is_relative_to(project.location.root):
        return True
    return its_place is not project.location or transcript.key in _outsiders(project)


def _outsiders(project: Project) -> list[str]:
    """Sessions from other folders that were saved here on purpose."""
    return project.store.read_local_or_none(_OUTSIDERS, list[str]) or []


def _place_of(project: Project, transcript: Transcript) -> Location:
    """A session that was named by its id may be another worktree's."""
    here, started = project.location, Path(transcript.cwd)
    if not here.git_folder or not transcript.cwd or not started.is_dir() or here.owns(transcript.cwd):
        return here
    there = locate(started, project.warn)
    return there if there.git_folder == here.git_folder else here
