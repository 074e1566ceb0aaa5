"""Erasing what the deletion records name. Each step may be repeated, so a later run ends a killed one."""

from collections.abc import Collection
from contextlib import suppress

import msgspec

from earmark.erase.plan import what_was_missed
from earmark.holds import hold, queue
from earmark.layouts.tracked import TrackedFiles
from earmark.model.items import random_id
from earmark.model.records import Deletion, Name
from earmark.model.threads import SnapshotInfo, Thread
from earmark.project import Project
from earmark.sessions import seen, state
from earmark.store import codec, purge
from earmark.store.deletions import Deletions
from earmark.store.search_indexes import erase_indexes
from earmark.system import files, hook_log
from earmark.threads.names import ensure_name
from earmark.work.records import deleted_refs
from earmark.work.repository import WorkRepository

_OPENING = ("title", "first_prompt", "last_prompt")


def finish_deletions(project: Project) -> list[str] | None:
    """Carry out the deletions that are new, fetched or cut short. Call it while `writing`.

    Return the names of the threads that were erased, or None if there was nothing to erase.
    """
    store = project.store
    in_store = set(store.thread_folders())
    for earlier in Deletions(store.catalog().thread_records).all:
        if not in_store.isdisjoint(earlier.threads) and (missed := what_was_missed(project, earlier)):
            project.add(missed)
    catalog = store.catalog()
    deletions = Deletions(catalog.thread_records)
    applied = purge.applied_ids(store)
    folders = {
        record.thread
        for record in (*catalog.thread_records, *catalog.snapshot_infos)
        if record.id in deletions.records
    }
    due = [one for one in deletions.all if one.id not in applied or not folders.isdisjoint(one.threads)]
    quoting = [info for info in catalog.snapshot_infos if _quotes_deleted_turns(info, deletions)]
    erased = None
    if due or folders or quoting:
        names = [
            one for one in catalog.thread_records if isinstance(one, Name) and one.id in deletions.records
        ]
        names.sort(key=lambda name: name.id)
        erased = sorted(set({name.thread: name.name for name in names}.values()))
        sessions = {turns.session for deletion in due for turns in deletion.turns}
        _erase_local_state(project, due, sessions)
        hook_log.remove_entries([name.name for name in names] + [key.partition(":")[2] for key in sessions])
        _erase_work(project, due)
        _erase_records(project, deletions)
        purge.drop_copies(store)
        erase_indexes(store.path, sessions, store.warn)
        # With an id that it has not seen, the second copy drops all that the store no longer has.
        purge.mark_applied(store, [random_id(), *(deletion.id for deletion in due)])
        store.reload(trust_cache=False)
    _name_what_is_left(project, deletions)
    return erased


def _erase_local_state(project: Project, due: list[Deletion], sessions: Collection[str]) -> None:
    store = project.store
    ids = frozenset(thread_id for deletion in due for thread_id in deletion.threads)
    deleted = Thread(id="", ids=ids)
    hold.lift(project, deleted)
    queue.clear(project, deleted, ["waiting", "sent", "delivered"])
    project.deactivate(ids)
    TrackedFiles(project).mark_deleted(ids)

    leftovers = [store.local / "sync-fault.json"]  # It may name a thread.
    for thread_id in filter(codec.is_id, ids):
        for pattern in (
            f"queue/progress/{thread_id}.json",
            f"damaged/{thread_id}-*",
            f"wakes/*-{thread_id}.log",
            f"wakes/{thread_id}.json",
        ):
            leftovers += store.local.glob(pattern)
    # Older logs have only a record's id for a name, and so may be of any thread.
    leftovers += store.local.glob("wakes/????????-??????-??????-??????????.log")
    for key in sessions:
        if not project.threads.infos_of_session(key):
            seen.forget(project, key)
            with suppress(OSError):  # It holds nothing that was said, and a sandbox may protect it.
                state.remove(key)
    for file in leftovers:
        file.unlink(missing_ok=True)


def _erase_work(project: Project, due: list[Deletion]) -> None:
    stored = WorkRepository(project.store)
    if (stored.path / "HEAD").exists() and any(deletion.work for deletion in due):
        stored.drop(deleted_refs(project.store))


def _erase_records(project: Project, deletions: Deletions) -> None:
    store = project.store
    for info in store.catalog().snapshot_infos:
        if info.id not in deletions.records and deletions.covers_start(info.session_key):
            _remove_opening(project, info, deletions)
    for thread_id in store.thread_folders():
        folder = store.records / thread_id
        found = [file for file in folder.iterdir() if file.name.partition(".")[0] in deletions.records]
        for file in found:
            file.unlink()
        if not any(folder.iterdir()):
            folder.rmdir()
        elif found:
            files.sync_folder(folder)


def _quotes_deleted_turns(info: SnapshotInfo, deletions: Deletions) -> bool:
    session = info.session
    if not session or not session.started or not deletions.covers(session.key, session.started):
        return False
    return deletions.covers_start(session.key) and any(getattr(session, name) for name in _OPENING)


def _remove_opening(project: Project, info: SnapshotInfo, deletions: Deletions) -> None:
    """Take a deleted session's title and first prompt out of a snapshot.

    Every snapshot repeats them, even on another thread.
    """
    snapshot = next(project.store.snapshots([info]), None)
    if snapshot and _quotes_deleted_turns(msgspec.structs.replace(info, session=snapshot.session), deletions):
        path = project.store.path_of(info)
        document = msgspec.json.decode(path.read_bytes())
        del document["checksum"]
        for name in _OPENING:
            document["session"].pop(name, None)
        files.write_atomic(path, codec.encode_record(document))


def _name_what_is_left(project: Project, deletions: Deletions) -> None:
    """Name the work that was added to a thread elsewhere, or it could not be found without that thread."""
    for thread_id in sorted(deletions.threads.intersection(project.store.thread_folders())):
        thread = project.threads.by_id(thread_id)
        # A deleted session that goes on is an unpaused session like any other.
        is_own_session = project.is_own(thread) and thread.sessions and not thread.was_paused
        if thread.snapshot_infos and not thread.name and not is_own_session:
            name = ensure_name(project, thread).name
            project.warn(f"A thread was deleted while work was added to it elsewhere. That is kept as {name}")
