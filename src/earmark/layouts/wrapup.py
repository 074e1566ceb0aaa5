"""Merge a thread into one log, and close it."""

from datetime import date
from pathlib import Path

from msgspec import Struct

from earmark.layouts import LOG_LAYOUT, load_layout
from earmark.layouts.auto_export import export_all, plan_exports
from earmark.layouts.settings import ExportOptions
from earmark.model.records import Status
from earmark.model.text import counted
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.threads import names


class WrapupResult(Struct, frozen=True, kw_only=True):
    thread: str
    status: Status
    log: str
    path: Path | None
    """Where the log was written, if it was."""
    snapshots: int
    first: date
    last: date
    removed: list[Path]

    def describe(self) -> str:
        days = f"{self.first}" if self.first == self.last else f"{self.first} to {self.last}"
        outcome = f"Closed {self.thread}" if self.status == "done" else f"{self.thread} stays open"
        lines = [f"{outcome}: {counted(self.snapshots, 'snapshot')}, {days}."]
        if self.path:
            lines.append(f"The log is {self.path}; removed {counted(len(self.removed), 'merged file')}.")
        return "\n".join(lines)


def date_range(project: Project, thread: Thread) -> tuple[date, date]:
    days = [head.worked.astimezone().date() for head in thread.heads] or [project.now().astimezone().date()]
    return min(days), max(days)


def wrapup(project: Project, thread: Thread, *, close: bool, layouts: tuple[str, ...] = ()) -> WrapupResult:
    """Log the whole thread and `close` it, or else log only its latest session."""
    with project.writing():
        plan = plan_exports(project, ExportOptions(layouts=layouts))
        others = [planned for planned in plan if planned.layout != LOG_LAYOUT]
        log = load_layout(LOG_LAYOUT).make_log(project, thread, close=close, write=others != plan)
        thread = project.threads.by_id(thread.id)
        status: Status = "done" if close else thread.status
        names.set_status(project, thread, status)
        export_all(project, thread, others)
    first, last = date_range(project, thread)
    return WrapupResult(
        thread=thread.name,
        status=status,
        log=log.text,
        path=log.path,
        snapshots=len(thread.heads),
        first=first,
        last=last,
        removed=log.removed,
    )
