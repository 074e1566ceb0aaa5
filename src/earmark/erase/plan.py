"""Working out all that belongs to some threads, as the record of their deletion."""

from collections.abc import Collection
from datetime import datetime
from itertools import groupby

from msgspec.structs import replace

from earmark.layouts.tracked import TrackedFiles
from earmark.model.records import PROJECT, DeletedTurns, Deletion, Refile, Retraction, SavedWork, ThreadRecord
from earmark.model.threads import SnapshotInfo
from earmark.project import Project
from earmark.sessions.find import refreshed, transcript_by_key
from earmark.store.codec import RECORD_SUFFIX
from earmark.store.deletions import Deletions


def deletion_of(project: Project, thread_ids: Collection[str], joined: Collection[str]) -> Deletion:
    """Return the deletion of whole threads. The `joined` sessions lose their unsaved turns too."""
    threads, catalog = project.threads, project.store.catalog()
    heads = {head.id: head for thread_id in thread_ids for head in threads.by_id(thread_id).heads}
    marks = [mark for mark in catalog.marks if mark.thread in thread_ids]
    unreadable = [problem.path for problem in catalog.problems if problem.path.parent.name in thread_ids]
    return _deletion(
        project,
        thread_ids,
        list(heads.values()),
        marks,
        joined=joined,
        until=project.now(),
        unreadable=[path.name.removesuffix(RECORD_SUFFIX) for path in unreadable],
    )


def what_was_missed(project: Project, earlier: Deletion) -> Deletion | None:
    """Return the deletion of the user's own earlier records, which the deleting machine had not seen.

    What a colleague added, and what was done after the deletion, was not the user's to foresee, and stays.
    """
    catalog, own = project.store.catalog(), project.own_authors
    if earlier.author not in own:
        return None
    gone = Deletions(catalog.marks).records
    refiles = (mark for mark in catalog.marks if isinstance(mark, Refile))
    moved_away = {one for mark in refiles if mark.thread not in earlier.threads for one in mark.snapshots}

    thread_ids, threads = set(earlier.threads), project.threads

    def is_missed(record: SnapshotInfo | ThreadRecord) -> bool:
        if record.thread not in thread_ids or record.author not in own:
            return False
        if record.id in gone or record.id in moved_away:
            return False
        if isinstance(record, SnapshotInfo) and record.trigger in ("checkpoint", "catch-up"):
            # Earlier turns may have been saved since. But a session that went on may have made a new
            # thread under its old id, and that one can take in old sessions.
            return (record.at if threads.by_id(record.thread).name else record.worked) <= earlier.at
        return record.at <= earlier.at

    heads, marks = list(filter(is_missed, catalog.heads)), list(filter(is_missed, catalog.marks))
    if not heads and not marks:
        return None
    keys = {head.session_key for head in heads if head.session_key}
    joined = {key for key in keys if not threads.of_session(key).ids.isdisjoint(earlier.threads)}
    missed = _deletion(project, earlier.threads, heads, marks, joined=joined, until=earlier.at)
    return missed if missed.records else None


def _deletion(
    project: Project,
    thread_ids: Collection[str],
    heads: list[SnapshotInfo],
    marks: list[ThreadRecord],
    *,
    joined: Collection[str],
    until: datetime,
    unreadable: Collection[str] = (),
) -> Deletion:
    catalog = project.store.catalog()
    gone = Deletions(catalog.marks).records
    snapshots = {head.id for head in heads}
    kept = [head for head in catalog.heads if head.id not in snapshots and head.id not in gone]
    kept_ids, kept_folders = {head.id for head in kept}, {head.thread for head in kept}
    kept_sessions = {head.session_key for head in kept if head.session_key}

    def is_still_needed(mark: ThreadRecord) -> bool:
        """A session that was moved to another thread keeps its saved work, and what was retracted."""
        if isinstance(mark, Retraction):
            return mark.thread in kept_folders or mark.session in kept_sessions
        return isinstance(mark, SavedWork) and mark.snapshot in kept_ids

    marks = [mark for mark in marks if not is_still_needed(mark)]
    marks += [mark for mark in catalog.marks if isinstance(mark, SavedWork) and mark.snapshot in snapshots]
    sessions = {head.session_key for head in heads if head.session_key}.union(joined)
    tracked = [entry for entry in TrackedFiles(project).entries.values() if entry.thread in thread_ids]
    return project.make(
        Deletion,
        PROJECT,
        at=until,
        threads=tuple(sorted(thread_ids)),
        records=tuple(sorted({*snapshots, *unreadable, *(mark.id for mark in marks)} - gone)),
        turns=tuple(
            turns
            for key in sorted(sessions)
            for turns in _deleted_turns(project, key, snapshots, until if key in joined else None)
        ),
        work=tuple(sorted({ref for mark in marks if isinstance(mark, SavedWork) for ref in mark.refs})),
        exports=tuple(sorted({version.digest for entry in tracked for version in entry.versions})),
    )


def _deleted_turns(
    project: Project, session_key: str, snapshots: set[str], unsaved_until: datetime | None
) -> list[DeletedTurns]:
    """Return the spans of a session that these snapshots hold. Its other turns may be on other threads."""
    heads = project.threads.heads_of_session(session_key)
    if heads and heads[-1].author not in project.own_authors:
        unsaved_until = None  # A colleague's unsaved turns are theirs.
    spans: list[DeletedTurns] = []
    after, is_last_deleted = None, False
    for is_last_deleted, group in groupby(heads, key=lambda head: head.id in snapshots):
        until, size = _saved_until(project, list(group)[-1])
        if is_last_deleted:
            spans.append(DeletedTurns(session=session_key, after=after, until=until, size=size))
        after = until
    if unsaved_until:
        unsaved = DeletedTurns(session=session_key, after=after, until=unsaved_until)
        last = spans.pop() if is_last_deleted else unsaved
        saved = heads[-1].session if heads else None
        transcript = refreshed(saved.transcript) if saved else transcript_by_key(session_key)
        size = max(last.size, transcript.size if transcript else 0)
        spans.append(replace(last, until=max(last.until, unsaved_until), size=size))
    return spans


def _saved_until(project: Project, head: SnapshotInfo) -> tuple[datetime, int]:
    """Return the time of the session's last event in a snapshot, and its transcript's size."""
    snapshot = next(project.store.snapshots([head]), None)
    if not snapshot or not snapshot.session:
        return head.worked, 0
    return snapshot.session.updated or head.worked, snapshot.session.transcript.size
