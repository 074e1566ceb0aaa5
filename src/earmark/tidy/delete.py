"""Deleting threads for good. No session is read."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from earmark.erase.finish import finish_deletions
from earmark.erase.plan import deletion_of
from earmark.holds import hold
from earmark.holds.status import status_of
from earmark.layouts.leftovers import exported_files
from earmark.model.errors import EarmarkError
from earmark.model.records import Deletion
from earmark.model.text import counted, one_line
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.store.codec import EVENTS_SUFFIX, RECORD_SUFFIX
from earmark.sync import auto, remote
from earmark.system.locks import is_locked
from earmark.tidy.park import Target, find_targets
from earmark.work import records
from earmark.work.repository import WorkRepository


class Deleted(Struct, frozen=True):
    """What a deletion takes, or would."""

    threads: dict[str, str]
    """What each holds, in words, by its name."""
    size: int
    """The bytes that it frees in the store. Saved work counts only once it is erased."""
    exported: list[Path]
    """The layouts' files of these threads. They are the user's, and stay."""
    is_on_remote: bool

    def report(self) -> dict[str, object]:
        return {"threads": list(self.threads), "bytes_freed": self.size, "exported": self.exported}

    def what_stays(self) -> list[str]:
        lines = ["The agents' own transcripts are not touched."]
        if self.exported:
            lines.append("Nor are these files, which may still hold the text:")
            lines += [f"  {path}" for path in self.exported]
        return lines


def preview(project: Project, wanted: Sequence[str]) -> Deleted:
    """Return what `delete` would take, and change nothing."""
    return _plan(project, wanted)[1]


def delete(project: Project, wanted: Sequence[str]) -> Deleted:
    """Erase the threads. If one of the names is wrong, none is touched."""
    if not find_targets(project, wanted):  # Before the lock, which would create a store.
        raise EarmarkError("There is nothing to delete", way_out="Name a thread")
    with project.writing():
        deletion, deleted = _plan(project, wanted)
        work = WorkRepository(project.store)
        work_before = work.size()
        # The holds go first, so that a kill leaves no wake for a thread that is gone.
        hold.lift(project, Thread(id="", ids=frozenset(deletion.threads)))
        project.add(deletion)
        finish_deletions(project)
        deleted = replace(deleted, size=deleted.size + max(0, work_before - work.size()))
    auto.push_soon(project)
    return deleted


def refuse_if_busy(project: Project, thread: Thread) -> None:
    """Raise if an agent is at work on the thread.

    An agent that earmark started would write to the thread again when it ends.
    """
    local = project.store.local
    locks = [local / folder / f"{one}.lock" for folder in ("queue", "writer") for one in thread.ids]
    if any(is_locked(str(lock)) for lock in locks):
        raise EarmarkError(
            f"An agent that earmark started is working on {thread.name}",
            way_out=f"Wait for it to end, or stop a wake with `earmark wake --cancel {thread.name}`",
        )


def describe_thread(project: Project, thread: Thread) -> str:
    """Return words such as "3 snapshots, 1 session, 2 queued messages"."""
    sessions = {info.session_key for info in thread.snapshot_infos if info.session_key} | thread.joined
    status = status_of(project, thread)
    counts = {
        "snapshot": len(thread.snapshot_infos),
        "session": len(sessions),
        "queued message": status.queued,
    }
    parts = [counted(number, noun) for noun, number in counts.items() if number]
    if status.wake or status.held:
        parts.append("a wake" if status.wake else "a hold")
    saves = records.work_of(project, thread.snapshot_infos)
    if stored := [one for one in saves if any(records.is_stored(project.store, ref) for ref in one.refs)]:
        parts.append(f"saved work ({records.summary(stored[-1])})")
    if others := sorted(thread.authors - project.own_authors):
        parts.append(f"the work of {one_line(', '.join(others), 120)}")
    return ", ".join(parts) or "nothing saved"


def _plan(project: Project, wanted: Sequence[str]) -> tuple[Deletion, Deleted]:
    targets = find_targets(project, wanted)
    for target in targets:
        refuse_if_busy(project, target.thread)
    ids = {thread_id for target in targets for thread_id in target.thread.ids}
    joined = {key for target in targets for key in target.thread.joined}
    joined |= {target.transcript.key for target in targets if target.transcript}
    deletion = deletion_of(project, ids, joined)

    store, doomed = project.store, set(deletion.records)
    catalog = store.catalog()
    found = [record for record in (*catalog.thread_records, *catalog.snapshot_infos) if record.id in doomed]
    paths = [store.path_of(record, suffix) for record in found for suffix in (RECORD_SUFFIX, EVENTS_SUFFIX)]
    target_remote = remote.load(store)
    pushed = remote.load_state(store, target_remote).paths if target_remote else frozenset()
    return deletion, Deleted(
        threads={target.name: _describe(project, target) for target in targets},
        size=sum(path.stat().st_size for path in paths if path.is_file()),
        exported=exported_files(project, ids),
        is_on_remote=any(f"{record.thread}/{record.id}{RECORD_SUFFIX}" in pushed for record in found),
    )


def _describe(project: Project, target: Target) -> str:
    if target.transcript and not target.thread.snapshot_infos:
        return "a session that was never saved, and leaves lists and search"
    return describe_thread(project, target.thread)
