"""What there is to resume. Here are the named threads; `list_.py` has the whole view."""

from datetime import datetime

from earmark.holds.status import HoldStatus, all_statuses
from earmark.layouts import auto_export
from earmark.model.errors import EarmarkError
from earmark.model.reports import ThreadReport
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.sync import auto
from earmark.threads.choose import choose


def named_threads(project: Project, *, everything: bool = False) -> list[Thread]:
    """Return the user's active threads, newest first. `everything` adds all the other named ones."""
    found = project.threads.named()
    if not everything:
        found = [thread for thread in found if thread.status == "active" and project.is_own(thread)]
    return sorted(found, key=lambda thread: (_updated(thread), thread.id), reverse=True)


def _updated(thread: Thread) -> datetime | None:
    return thread.last.worked if thread.last else thread.latest


def thread_reports(project: Project, threads: list[Thread]) -> list[ThreadReport]:
    active = project.active
    waiting = {thread.id: state for thread, state in all_statuses(project)}
    reports = []
    for thread in threads:
        state = waiting.get(thread.id) or HoldStatus()
        report = ThreadReport(
            thread=thread.name,
            status=thread.status,
            active=active is not None and active.id == thread.id,
            snapshots=len(thread.snapshot_infos),
            updated=_updated(thread),
            held=state.held,
            held_until=state.until,
            queued=state.queued,
            branch=thread.branch,
            title=thread.title,
        )
        reports.append(report)
    return reports


def notices(project: Project) -> list[str]:
    """Return lines that say what may be missing from the list, and how to get it."""
    return auto_export.notices(project) + auto.notices(project)


def likely_command(project: Project) -> str:
    try:
        choice = choose(project, None)
    except EarmarkError:
        return "earmark resume THREAD"
    if project.caller and choice.unsaved == project.caller:
        return "earmark pause"
    return f"earmark resume {choice.thread.name}".strip()
