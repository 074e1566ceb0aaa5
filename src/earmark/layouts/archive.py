"""Putting old snapshots away. They can still be resumed and searched."""

from datetime import timedelta
from pathlib import Path

from msgspec import Struct

from earmark.layouts.aisdlc import history
from earmark.layouts.settings import settings_of
from earmark.layouts.sources import folder_at
from earmark.layouts.tracked import Ledger
from earmark.model.records import Archive
from earmark.model.text import counted
from earmark.project import Project

_PER_RECORD = 10_000


class Archived(Struct, frozen=True):
    days: int
    snapshots: int
    """How many were flagged in the store."""
    moved: list[Path]
    """AI SDLC's files, where they were."""

    def describe(self, *, dry_run: bool) -> str:
        flagged = f"{counted(self.snapshots, 'snapshot')} older than {counted(self.days, 'day')}"
        moved = f"{counted(len(self.moved), 'AI SDLC file')} to {history.HISTORY}/archive"
        if dry_run:
            return f"Would archive {flagged}{f', and move {moved}' * bool(self.moved)}."
        return f"Archived {flagged}{f', and moved {moved}' * bool(self.moved)}."


def archive(project: Project, days: int | None = None) -> Archived:
    """For a dry run, give it a rehearsal."""
    folder = folder_at(project)
    chosen = (days, settings_of(project).retention_days, history.settings(folder).retention_days)
    days = next(number for number in chosen if number is not None)
    if not project.store.path.is_dir() and not history.find(folder):
        return Archived(days, 0, [])
    with project.writing():
        before, flagged = project.now() - timedelta(days=days), 0
        for thread in list(project.threads):
            old = [
                head.id for head in thread.heads if head.worked < before and head.id not in thread.archived
            ]
            for start in range(0, len(old), _PER_RECORD):
                at = project.after(thread.latest)
                project.record(Archive, thread.id, at=at, snapshots=tuple(old[start : start + _PER_RECORD]))
            flagged += len(old)
        due = history.due(folder, days)
        if not project.is_dry_run and (moved := history.put_away(folder, due)):
            ledger = Ledger(project)
            for path, target in moved.items():
                ledger.moved(path, target)
            ledger.save()
    return Archived(days, flagged, due)
