"""Saving what is new in a session."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from earmark.capture.progress import advance
from earmark.capture.redact import redact
from earmark.capture.reducer import VERSION
from earmark.model.records import Commit, GitState, Snapshot, Trigger
from earmark.model.sessions import Session, Transcript
from earmark.model.threads import Thread
from earmark.store import repository
from earmark.store.place import Place, locate, real
from earmark.workflows import bookmarks
from earmark.workflows.bookmarks import Bookmark
from earmark.workflows.draft import Draft
from earmark.workflows.replay import replay
from earmark.workflows.transcripts import FarRewindError, read_batches, refreshed
from earmark.workflows.workspace import Workspace

_OUTSIDERS = "outside-sessions"
_SEARCHED = 10  # sessions of a thread, newest first, that are looked for beyond their last known file


def save_session(
    workspace: Workspace, transcript: Transcript, trigger: Trigger, *, last_reply: str = ""
) -> Snapshot | None:
    """Save to the session's thread. `last_reply` is one that may not have reached the transcript yet."""
    with workspace.writing(), saving(workspace, transcript, trigger, last_reply=last_reply) as draft:
        pass
    return draft.last


def catch_up(workspace: Workspace, thread: Thread) -> None:
    """Save what the thread's sessions have done since their last snapshots."""
    with workspace.writing():
        threads = workspace.threads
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
            if last and last.author not in workspace.own_authors:
                continue
            transcript = refreshed(known, search=rank < _SEARCHED)
            if transcript and not _may_read(workspace, transcript, _place_of(workspace, transcript)):
                continue
            if (last and last.capture < VERSION) or (transcript and transcript != known):
                save_session(workspace, transcript or known, "catch-up")


@contextmanager
def saving(
    workspace: Workspace,
    transcript: Transcript,
    trigger: Trigger,
    *,
    thread_id: str = "",
    last_reply: str = "",
) -> Iterator[Draft]:
    """Read the session into a draft, let the caller add to it, and write it. Call it while `writing`."""
    draft = Draft(workspace, thread_id or workspace.threads.of_session(transcript.key).id, trigger)
    draft.capture = VERSION
    place = _place_of(workspace, transcript)
    draft.worktree = place.worktree
    with _asking_git(draft, place) as git_answer:
        bookmark = _read(draft, transcript, last_reply)
        yield draft
        is_noted = any(item.noted for item in draft.items.values())
        if draft.session and not draft.session.did_work and not is_noted:
            return
        if not draft.is_empty:
            draft.git = git_answer()
            if not _may_read(workspace, transcript, place):
                workspace.store.write_local(_OUTSIDERS, [*_outsiders(workspace), transcript.key])
    draft.write()
    if bookmark:
        bookmarks.keep(workspace, transcript, bookmark)


def glance(
    workspace: Workspace, transcript: Transcript, *, enough: Callable[[Session], bool] = lambda _: False
) -> Session:
    """A session as it stands now, or as soon as that is `enough`, without capturing or saving anything."""
    heads = workspace.threads.heads_of_session(transcript.key)
    if heads and heads[-1].session and heads[-1].session.transcript == transcript:
        return heads[-1].session

    def read(bookmark: Bookmark, *, replay: bool) -> Session:
        for batch in read_batches(workspace, transcript, bookmark.cursor, replay=replay):
            advance(bookmark.progress, batch.events)
            if enough(bookmark.progress.session):
                break
        return bookmark.progress.session

    with suppress(FarRewindError):
        return read(bookmarks.recall(workspace, transcript) or bookmarks.at_start(transcript), replay=False)
    return read(bookmarks.at_start(transcript), replay=True)


def git_state(place: Place, unpaused: Session | None = None) -> GitState | None:
    """Now; or, for a session that nobody paused, as it was when that ended."""
    if not place.git_folder:
        return None
    if unpaused and unpaused.updated:
        return _redacted(repository.git_state_at(place.root, unpaused.branch, unpaused.updated))
    with repository.asking_state(place.root) as answer:
        return _redacted(answer())


@contextmanager
def _asking_git(draft: Draft, place: Place) -> Iterator[Callable[[], GitState | None]]:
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


def _read(draft: Draft, transcript: Transcript, last_reply: str) -> Bookmark | None:
    """Returns where the next save can go on from, if that has changed and can be trusted."""
    workspace = draft.workspace
    heads = workspace.threads.heads_of_session(transcript.key)
    saved = heads[-1].session if heads and heads[-1].capture >= VERSION else None
    if saved and (saved.transcript == transcript or not Path(transcript.path).is_file()):
        draft.session = saved
        if not (last_reply and saved.ending == "cut-off"):
            return None
    bookmark = bookmarks.recall(workspace, transcript) if heads else bookmarks.at_start(transcript)
    try:
        if bookmark:
            for batch in read_batches(workspace, transcript, bookmark.cursor):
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


def _may_read(workspace: Workspace, transcript: Transcript, its_place: Place) -> bool:
    """A fetched record could name any session on this machine, and so carry another project's away."""
    started = real(Path(transcript.cwd))
    if transcript.cwd and started.is_relative_to(workspace.place.root):
        return True
    return its_place is not workspace.place or transcript.key in _outsiders(workspace)


def _outsiders(workspace: Workspace) -> list[str]:
    """Sessions from other folders that were saved here on purpose."""
    return workspace.store.recall(_OUTSIDERS, list[str]) or []


def _place_of(workspace: Workspace, transcript: Transcript) -> Place:
    """A session that was named by its id may be another worktree's."""
    here, started = workspace.place, Path(transcript.cwd)
    if not here.git_folder or not transcript.cwd or not started.is_dir() or here.owns(transcript.cwd):
        return here
    there = locate(started, workspace.warn)
    return there if there.git_folder == here.git_folder else here
