"""Capturing a session again from its start, and saving how that differs from what is stored."""

from collections.abc import Iterable
from pathlib import Path

from earmark.capture.foresight import Batch
from earmark.model.events import Context, Event, Reply, Rewind
from earmark.model.items import Item, random_id
from earmark.model.sessions import Transcript
from earmark.model.threads import SnapshotInfo
from earmark.project import Project
from earmark.sessions import cursor
from earmark.sessions.clean import clean_events
from earmark.sessions.cursor import ReadPosition
from earmark.sessions.find import read_batches
from earmark.sessions.snapshot_writer import SnapshotWriter


def replay(draft: SnapshotWriter, transcript: Transcript, last_reply: str) -> ReadPosition | None:
    """From the transcript or, if that is gone, the stored events. Returns a bookmark that can be trusted."""
    project, bookmark = draft.project, cursor.at_start(transcript)
    heads = project.threads.heads_of_session(transcript.key)
    unseen = {event.id: event for event in stored_events(project, heads)}
    if Path(transcript.path).is_file():
        batches = read_batches(project, transcript, bookmark.cursor, replay=True)
    elif unseen:
        batches = iter([Batch(list(unseen.values()))])
    else:
        return None
    stored_ids = set(unseen)
    found: dict[str, Item] = {}

    def take(batch: Batch) -> None:
        changes = bookmark.take(batch)
        draft.session = bookmark.partial_session
        for item_id in changes.removed:
            found.pop(item_id, None)
        found.update((item.id, item) for item in changes.items)

    for batch in batches:
        take(batch)
        draft.add_events([event for event in batch.events if event.id not in stored_ids])
        for event in batch.events:
            unseen.pop(event.id, None)
    if gone := tuple(event.id for event in unseen.values() if not isinstance(event, Context)):
        draft.add_events([Rewind(random_id(), project.now(), gone[0], gone)])
    session = draft.session = bookmark.progress.session
    # The transcript will soon hold this reply under an id of its own, so no bookmark may include it.
    if unwritten := bool(last_reply and session.updated and session.ending == "cut-off"):
        reply = Reply("unwritten", session.updated or project.now(), last_reply)
        take(Batch(list(clean_events([reply]))))
    _save_difference(draft, heads, found)
    return None if unwritten else bookmark


def _save_difference(draft: SnapshotWriter, heads: list[SnapshotInfo], found: dict[str, Item]) -> None:
    """A session may have moved between threads; each item stays on the one that it was saved to."""
    project = draft.project
    thread_of = {head.id: thread.id for thread in project.threads for head in thread.heads}
    stored: dict[str, tuple[Item, str]] = {}
    for snapshot in project.store.snapshots(heads):
        for item_id in snapshot.removed:
            stored.pop(item_id, None)
        stored.update((item.id, (item, thread_of[snapshot.id])) for item in snapshot.items if not item.noted)

    own = project.threads.by_id(draft.thread_id).id
    drafts = {own: draft}
    for thread_id in {thread_of[head.id] for head in heads} - {own}:
        other = drafts[thread_id] = SnapshotWriter(project, thread_id, "catch-up")
        last = [head for head in heads if thread_of[head.id] == thread_id][-1]
        other.session = next((snapshot.session for snapshot in project.store.snapshots([last])), None)
        other.capture, other.worktree = draft.capture, draft.worktree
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


def stored_events(project: Project, heads: Iterable[SnapshotInfo]) -> list[Event]:
    """The events of one session's snapshots, without those that were undone later."""
    standing: dict[str, Event] = {}
    for event in (event for head in heads for event in project.store.events(head)):
        if isinstance(event, Rewind):
            for undone in event.events:
                standing.pop(undone, None)
        else:
            standing[event.id] = event
    return list(standing.values())
