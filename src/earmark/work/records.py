"""Finding and describing the records of saved work. Nothing here runs git."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from earmark.model.limits import MIB
from earmark.model.records import Purge, SavedWork
from earmark.model.text import counted, one_line
from earmark.model.threads import SnapshotInfo
from earmark.project import Project
from earmark.store.deletions import Deletions
from earmark.store.store import Store

DROPPED = "work-dropped"
"""The local file that lists the refs which `archive` dropped."""
_NAMED = 5


def this_machine() -> str:
    return os.environ.get("COMPUTERNAME", "") if sys.platform == "win32" else os.uname().nodename


def place_of(work: SavedWork) -> str:
    clone = ", in the clone that saved it" if work.machine == this_machine() else ""
    return f"machine {one_line(work.machine, 60)}{clone}"


def repository_path(store: Store) -> Path:
    return store.path / "work.git"


def is_stored(store: Store, ref: str) -> bool:
    """Return whether earmark's repository has the ref. Its refs are never packed, so each is a file."""
    return (repository_path(store) / "refs" / ref).is_file()


def all_work(project: Project) -> list[SavedWork]:
    """Return the project's records of saved work, oldest first."""
    found = project.store.catalog().records_of(SavedWork)
    return sorted(found, key=lambda work: work.id)


def work_of(project: Project, infos: Iterable[SnapshotInfo]) -> list[SavedWork]:
    """Return what was saved with these snapshots, oldest first."""
    ids = {info.id for info in infos}
    return [work for work in all_work(project) if work.snapshot in ids]


def dropped_refs(store: Store) -> set[str]:
    return store.read_local_or_none(DROPPED, set[str]) or set()


def purged_refs(store: Store) -> set[str]:
    return {ref for record in store.catalog().records_of(Purge) for ref in record.work}


def deleted_refs(store: Store) -> set[str]:
    """Return the refs of deleted threads, except those that another thread has saved too."""
    records = store.catalog().thread_records
    deletions = Deletions(records)
    saves = (
        record for record in records if isinstance(record, SavedWork) and record.id not in deletions.records
    )
    needed = {ref for work in saves for ref in work.refs}
    return {ref for deletion in deletions.all for ref in deletion.work} - needed


def summary(work: SavedWork) -> str:
    """Return words such as "3 changed files and 1 unpushed commit"."""
    parts = {"changed file": work.files, "unpushed commit": work.commits}
    return " and ".join(counted(number, noun) for noun, number in parts.items() if number)


def size_in_words(size: int) -> str:
    return f"{size / MIB:,.1f} MiB" if size >= MIB else f"{size / 1024:,.1f} KiB"


def some(names: Iterable[str]) -> str:
    listed = [one_line(name, 160) for name in names]
    return ", ".join(listed[:_NAMED]) + (f" and {len(listed) - _NAMED:,} more" if listed[_NAMED:] else "")
