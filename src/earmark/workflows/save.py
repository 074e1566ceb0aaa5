"""Saving what is new in a session."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from earmark import agents
from earmark.capture.clean import clean_events
from earmark.capture.progress import Progress, advance
from earmark.capture.redact import redact
from earmark.capture.reducer import VERSION, CaptureState, capture
from earmark.model.events import Context, Event, Reply, Rewind
from earmark.model.items import Item, random_id
from earmark.model.records import Commit, GitState, Snapshot, Trigger
from earmark.model.sessions import Cursor, Session, Transcript
from earmark.model.threads import Head, Thread, automatic_id
from earmark.store import repository
from earmark.store.place import Place, locate, real
from earmark.workflows.draft import Draft
from earmark.workflows.transcripts import FarRewindError, read_batches, refreshed
from earmark.workflows.workspace import Workspace

_OUTSIDERS = "outside-sessions"
_SEARCHED = 10  # sessions of a thread, newest first, that are looked for beyond their last known file


class Bookmark(Struct):
    """Lets the next save read only what is new. A cache, good while `snapshot` is the session's last."""

    cursor: Cursor
    state: CaptureState
    progress: Progress
    version: int = VERSION
    snapshot: str = ""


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
            if transcript and not _may_read(workspace, transcript):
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
    bookmark = _read(draft, transcript, last_reply)
    yield draft
    if draft.session and not draft.session.did_work and not any(item.noted for item in draft.items.values()):
        return
    if not draft.is_empty:
        draft.git = git_state(place, draft.session if trigger == "catch-up" else None)
        if not _may_read(workspace, transcript):
            workspace.store.write_local(_OUTSIDERS, [*_outsiders(workspace), transcript.key])
    draft.write()
    if bookmark and (heads := workspace.threads.heads_of_session(transcript.key)):
        bookmark.snapshot = heads[-1].id
        workspace.store.write_cache(_cache_name(transcript), bookmark)


def glance(workspace: Workspace, transcript: Transcript) -> Session:
    """A session as it stands now, without capturing or saving anything."""
    heads = workspace.threads.heads_of_session(transcript.key)
    if heads and heads[-1].session and heads[-1].session.transcript == transcript:
        return heads[-1].session
    with suppress(FarRewindError):
        return _progress(
            workspace, transcript, _bookmark(workspace, transcript) or _start(transcript), replay=False
        )
    return _progress(workspace, transcript, _start(transcript), replay=True)


def git_state(place: Place, unpaused: Session | None = None) -> GitState | None:
    """Now; or, for a session that nobody paused, as it was when that ended."""
    if not place.git_folder:
        return None
    if unpaused and unpaused.updated:
        state = repository.git_state_at(place.root, unpaused.branch, unpaused.updated)
    else:
        state = repository.git_state(place.root)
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
    bookmark = _bookmark(workspace, transcript) if heads else _start(transcript)
    try:
        if bookmark:
            for batch in read_batches(workspace, transcript, bookmark.cursor):
                draft.add(*_digest(draft, bookmark, batch))
                draft.add_events(batch)
            draft.session = bookmark.progress.session
            if not (last_reply and draft.session.ending == "cut-off"):
                return bookmark
    except FarRewindError:
        pass
    draft.discard()
    return _replay(draft, transcript, last_reply)


def _replay(draft: Draft, transcript: Transcript, last_reply: str) -> Bookmark | None:
    """Capture the session from its start, and save how that differs from what is stored."""
    workspace, bookmark = draft.workspace, _start(transcript)
    heads = workspace.threads.heads_of_session(transcript.key)
    unseen = {event.id: event for event in stored_events(workspace, heads)}
    if Path(transcript.path).is_file():
        batches = read_batches(workspace, transcript, bookmark.cursor, replay=True)
    elif unseen:
        batches = iter([list(unseen.values())])
    else:
        return None
    stored_ids = set(unseen)
    found: dict[str, Item] = {}

    def take(events: list[Event]) -> None:
        items, removed = _digest(draft, bookmark, events)
        for item_id in removed:
            found.pop(item_id, None)
        found.update((item.id, item) for item in items)

    for batch in batches:
        take(batch)
        draft.add_events([event for event in batch if event.id not in stored_ids])
        for event in batch:
            unseen.pop(event.id, None)
    if gone := tuple(event.id for event in unseen.values() if not isinstance(event, Context)):
        draft.add_events([Rewind(random_id(), workspace.now(), gone[0], gone)])
    session = draft.session = bookmark.progress.session
    # The transcript will soon hold this reply under an id of its own, so no bookmark may include it.
    if unwritten := bool(last_reply and session.updated and session.ending == "cut-off"):
        take(list(clean_events([Reply("unwritten", session.updated or workspace.now(), last_reply)])))
    _save_difference(draft, heads, found)
    return None if unwritten else bookmark


def _save_difference(draft: Draft, heads: list[Head], found: dict[str, Item]) -> None:
    """A session may have moved between threads; each item stays on the one that it was saved to."""
    workspace = draft.workspace
    thread_of = {head.id: thread.id for thread in workspace.threads for head in thread.heads}
    stored: dict[str, tuple[Item, str]] = {}
    for snapshot in workspace.store.snapshots(heads):
        for item_id in snapshot.removed:
            stored.pop(item_id, None)
        stored.update((item.id, (item, thread_of[snapshot.id])) for item in snapshot.items if not item.noted)

    own = workspace.threads.by_id(draft.thread_id).id
    drafts = {own: draft}
    for thread_id in {thread_of[head.id] for head in heads} - {own}:
        other = drafts[thread_id] = Draft(workspace, thread_id, "catch-up")
        last = [head for head in heads if thread_of[head.id] == thread_id][-1]
        other.session = next((snapshot.session for snapshot in workspace.store.snapshots([last])), None)
        other.capture, other.worktree = VERSION, draft.worktree
    for item_id, (_, thread_id) in stored.items():
        if item_id not in found:
            drafts[thread_id].add(removed=[item_id])
    for item in found.values():
        if item.id not in stored:
            drafts[next((thread_of[head.id] for head in heads if item.at < head.worked), own)].add([item])
        elif stored[item.id][0] != item:
            drafts[stored[item.id][1]].add([item])
    for other in drafts.values():
        if other is not draft:
            other.write()


def stored_events(workspace: Workspace, heads: Iterable[Head]) -> list[Event]:
    """The events of one session's snapshots, without those that were undone later."""
    standing: dict[str, Event] = {}
    for event in (event for head in heads for event in workspace.store.events(head)):
        if isinstance(event, Rewind):
            for undone in event.events:
                standing.pop(undone, None)
        else:
            standing[event.id] = event
    return list(standing.values())


def _digest(draft: Draft, bookmark: Bookmark, events: list[Event]) -> tuple[list[Item], list[str]]:
    advance(bookmark.progress, events)
    # A snapshot that is written on the way must not pass for the whole of the transcript.
    session = bookmark.progress.session
    draft.session = replace(session, transcript=replace(session.transcript, modified=0.0))
    changes = capture(bookmark.state, events)
    return changes.items, changes.removed


def _progress(workspace: Workspace, transcript: Transcript, bookmark: Bookmark, *, replay: bool) -> Session:
    for batch in read_batches(workspace, transcript, bookmark.cursor, replay=replay):
        advance(bookmark.progress, batch)
    return bookmark.progress.session


def _start(transcript: Transcript) -> Bookmark:
    return Bookmark(Cursor(), CaptureState(session=transcript.key), Progress(Session(transcript=transcript)))


def _bookmark(workspace: Workspace, transcript: Transcript) -> Bookmark | None:
    heads = workspace.threads.heads_of_session(transcript.key)
    bookmark = workspace.store.read_cache(_cache_name(transcript), Bookmark)
    if not bookmark or not heads or (bookmark.version, bookmark.snapshot) != (VERSION, heads[-1].id):
        return None
    if not Path(transcript.path).is_file() or not agents.reader(transcript.agent).continues(
        transcript, bookmark.cursor
    ):
        return None
    bookmark.progress.session = replace(bookmark.progress.session, transcript=transcript)
    return bookmark


def _may_read(workspace: Workspace, transcript: Transcript) -> bool:
    """A fetched record could name any session on this machine, and so carry another project's away."""
    started = real(Path(transcript.cwd))
    if transcript.cwd and started.is_relative_to(workspace.place.root):
        return True
    return _place_of(workspace, transcript) is not workspace.place or transcript.key in _outsiders(workspace)


def _outsiders(workspace: Workspace) -> list[str]:
    """Sessions from other folders that were saved here on purpose."""
    return workspace.store.recall(_OUTSIDERS, list[str]) or []


def _cache_name(transcript: Transcript) -> str:
    return f"sessions/{automatic_id(transcript.key)}"


def _place_of(workspace: Workspace, transcript: Transcript) -> Place:
    """A session that was named by its id may be another worktree's."""
    here, started = workspace.place, Path(transcript.cwd)
    if not here.git_folder or not transcript.cwd or not started.is_dir() or here.owns(transcript.cwd):
        return here
    there = locate(started, workspace.warn)
    return there if there.git_folder == here.git_folder else here
