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
    infos = {info.id: info for thread_id in thread_ids for info in threads.by_id(thread_id).snapshot_infos}
    records = [record for record in catalog.thread_records if record.thread in thread_ids]
    unreadable = [problem.path for problem in catalog.problems if problem.path.parent.name in thread_ids]
    return _deletion(
        project,
        thread_ids,
        list(infos.values()),
        records,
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
    gone = Deletions(catalog.thread_records).records
    refiles = catalog.records_of(Refile)
    moved_away = {
        one for refile in refiles if refile.thread not in earlier.threads for one in refile.snapshots
    }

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

    infos = list(filter(is_missed, catalog.snapshot_infos))
    records = list(filter(is_missed, catalog.thread_records))
    if not infos and not records:
        return None
    keys = {info.session_key for info in infos if info.session_key}
    joined = {key for key in keys if not threads.of_session(key).ids.isdisjoint(earlier.threads)}
    missed = _deletion(project, earlier.threads, infos, records, joined=joined, until=earlier.at)
    return missed if missed.records else None


def _deletion(
    project: Project,
    thread_ids: Collection[str],
    infos: list[SnapshotInfo],
    records: list[ThreadRecord],
    *,
    joined: Collection[str],
    until: datetime,
    unreadable: Collection[str] = (),
) -> Deletion:
    catalog = project.store.catalog()
    gone = Deletions(catalog.thread_records).records
    snapshots = {info.id for info in infos}
    kept = [info for info in catalog.snapshot_infos if info.id not in snapshots and info.id not in gone]
    kept_ids, kept_folders = {info.id for info in kept}, {info.thread for info in kept}
    kept_sessions = {info.session_key for info in kept if info.session_key}

    def is_still_needed(record: ThreadRecord) -> bool:
        """Return whether the record must stay.

        A session that was moved to another thread keeps its saved work, and what was retracted.
        """
        if isinstance(record, Retraction):
            return record.thread in kept_folders or record.session in kept_sessions
        return isinstance(record, SavedWork) and record.snapshot in kept_ids

    records = [record for record in records if not is_still_needed(record)]
    records += [
        record
        for record in catalog.thread_records
        if isinstance(record, SavedWork) and record.snapshot in snapshots
    ]
    sessions = {info.session_key for info in infos if info.session_key}.union(joined)
    tracked = [entry for entry in TrackedFiles(project).entries.values() if entry.thread in thread_ids]
    return project.make(
        Deletion,
        PROJECT,
        at=until,
        threads=tuple(sorted(thread_ids)),
        records=tuple(sorted({*snapshots, *unreadable, *(record.id for record in records)} - gone)),
        turns=tuple(
            turns
            for key in sorted(sessions)
            for turns in _deleted_turns(project, key, snapshots, until if key in joined else None)
        ),
        work=tuple(
            sorted({ref for record in records if isinstance(record, SavedWork) for ref in record.refs})
        ),
        exports=tuple(sorted({version.digest for entry in tracked for version in entry.versions})),
    )


def _deleted_turns(
    project: Project, session_key: str, snapshots: set[str], unsaved_until: datetime | None
) -> list[DeletedTurns]:
    """Return the spans of a session that these snapshots hold. Its other turns may be on other threads."""
    infos = project.threads.infos_of_session(session_key)
    if infos and infos[-1].author not in project.own_authors:
        unsaved_until = None  # A colleague's unsaved turns are theirs.
    spans: list[DeletedTurns] = []
    after, is_last_deleted = None, False
    for is_last_deleted, group in groupby(infos, key=lambda info: info.id in snapshots):
        until, size = _saved_until(project, list(group)[-1])
        if is_last_deleted:
            spans.append(DeletedTurns(session=session_key, after=after, until=until, size=size))
        after = until
    if unsaved_until:
        unsaved = DeletedTurns(session=session_key, after=after, until=unsaved_until)
        last = spans.pop() if is_last_deleted else unsaved
        saved = infos[-1].session if infos else None
        transcript = refreshed(saved.transcript) if saved else transcript_by_key(session_key)
        size = max(last.size, transcript.size if transcript else 0)
        spans.append(replace(last, until=max(last.until, unsaved_until), size=size))
    return spans


def _saved_until(project: Project, info: SnapshotInfo) -> tuple[datetime, int]:
    """Return the time of the session's last event in a snapshot, and its transcript's size."""
    snapshot = next(project.store.snapshots([info]), None)
    if not snapshot or not snapshot.session:
        return info.worked, 0
    return snapshot.session.updated or info.worked, snapshot.session.transcript.size
