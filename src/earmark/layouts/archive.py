"""Archive old snapshots. They can still be resumed and searched."""

from datetime import datetime, timedelta
from pathlib import Path

from msgspec import Struct

from earmark.layouts import layouts_in
from earmark.layouts.base import Layout
from earmark.layouts.folder import folder_at
from earmark.layouts.settings import load_settings
from earmark.layouts.tracked import TrackedFiles
from earmark.model.records import Archive
from earmark.model.text import counted
from earmark.project import Project
from earmark.work.cleanup import drop_committed
from earmark.work.records import size_in_words

_DEFAULT_DAYS = 30
_SNAPSHOTS_PER_RECORD = 10_000


class ArchiveResult(Struct, frozen=True):
    days: int
    snapshots: int
    """How many were flagged in the store."""
    moved: dict[Layout, list[Path]]
    """Where the moved files were before."""
    work_dropped: int = 0
    """How many saves of work were dropped, as git has it now."""
    bytes_freed: int = 0

    def report(self) -> dict[str, object]:
        moved = [path for paths in self.moved.values() for path in paths]
        work = {"work_dropped": self.work_dropped, "bytes_freed": self.bytes_freed}
        return {"days": self.days, "snapshots": self.snapshots, "moved": moved} | work

    def describe(self, *, dry_run: bool) -> str:
        archived, moved = ("Would archive", "move") if dry_run else ("Archived", "moved")
        text = f"{archived} {counted(self.snapshots, 'snapshot')} older than {counted(self.days, 'day')}"
        for layout, paths in self.moved.items():
            if paths:
                text += (
                    f", and {moved} {counted(len(paths), f'{layout.title} file')} to {layout.archive_folder}"
                )
        if self.work_dropped:
            saves = f"{counted(self.work_dropped, 'save')} of work that is committed now"
            freed = size_in_words(self.bytes_freed)
            text += f".\nWould drop {saves}" if dry_run else f".\nDropped {saves}, which freed {freed}"
        return f"{text}."


def archive(project: Project, days: int | None = None) -> ArchiveResult:
    """Flag old snapshots in the store, and move the old files of each layout that has an archive."""
    folder = folder_at(project)
    layouts = [layout for layout in layouts_in(folder.root) if layout.archive_folder]
    choices = [days, load_settings(project).retention_days]
    choices += [layout.retention_days(folder) for layout in layouts]
    days = next((choice for choice in choices if choice is not None), _DEFAULT_DAYS)
    if not project.store.path.is_dir() and not any(layout.find(folder) for layout in layouts):
        return ArchiveResult(days, 0, {})
    with project.writing():
        flagged = _flag_snapshots(project, before=project.now() - timedelta(days=days))
        old_files = {layout: layout.old_files(folder, days) for layout in layouts}
        for layout, paths in old_files.items():
            if not project.is_dry_run and (moves := layout.move_to_archive(folder, paths)):
                TrackedFiles(project).save_moves(moves)
    return ArchiveResult(days, flagged, old_files, *drop_committed(project))


def _flag_snapshots(project: Project, before: datetime) -> int:
    count = 0
    for thread in list(project.threads):
        old = [
            info.id
            for info in thread.snapshot_infos
            if info.worked < before and info.id not in thread.archived
        ]
        for start in range(0, len(old), _SNAPSHOTS_PER_RECORD):
            ids = tuple(old[start : start + _SNAPSHOTS_PER_RECORD])
            project.record(Archive, thread.id, at=project.after(thread.latest), snapshots=ids)
        count += len(old)
    return count
