"""What there is to resume. Here are the reports for JSON; `overview.py` has the whole view."""

from datetime import datetime
from functools import lru_cache
from itertools import islice

from msgspec import Struct

from earmark.git import repository
from earmark.holds import hold
from earmark.layouts import auto_export
from earmark.model.errors import EarmarkError
from earmark.model.reports import SessionReport, ThreadReport
from earmark.model.sessions import Session
from earmark.model.threads import IDLE, Thread
from earmark.project import Project
from earmark.sessions.find import transcripts_here
from earmark.sessions.status import session_status
from earmark.sync import auto
from earmark.threads.choose import choose
from earmark.threads.describe import title_of

_UNNAMED_SHOWN = 5


class Unnamed(Struct, frozen=True):
    newest: list[Session]
    merged: int
    idle: int
    others: int
    """Not looked at, since the list was full."""


def named_threads(project: Project, *, everything: bool = False) -> list[Thread]:
    """Return the user's active threads, newest first. `everything` adds all the other named ones."""
    found = project.threads.named()
    if not everything:
        found = [thread for thread in found if thread.status == "active" and project.is_own(thread)]
    return sorted(found, key=lambda thread: (_updated(thread), thread.id), reverse=True)


def _updated(thread: Thread) -> datetime | None:
    return thread.last.worked if thread.last else thread.latest


def unnamed_sessions(project: Project) -> Unnamed:
    """Return this worktree's sessions that did real work and are on no named thread."""
    root, threads, idle_before = project.location.root, project.threads, project.now() - IDLE
    known = {
        session.key: session.transcript
        for thread in threads
        if not thread.name and thread.last and thread.last.worktree == project.location.worktree
        for session in thread.sessions
        if project.is_own(thread)
    } | {transcript.key: transcript for transcript in transcripts_here(project)}
    unnamed = sorted(
        (transcript for transcript in known.values() if not threads.of_session(transcript.key).name),
        key=lambda transcript: (not transcript.headless, transcript.modified),
        reverse=True,
    )

    @lru_cache
    def is_merged(branch: str) -> bool:
        return bool(project.location.git_folder) and repository.is_merged(
            root, branch, repository.default_branch(root)
        )

    newest: list[Session] = []
    merged = idle = others = 0
    for transcript in unnamed:
        is_crowded_out = transcript.headless and newest and not newest[0].transcript.headless
        if transcript.modified < idle_before.timestamp():
            idle += 1
        elif len(newest) == _UNNAMED_SHOWN or is_crowded_out:
            others += 1
        elif (session := session_status(project, transcript)).did_work and session.updated:
            if session.updated < idle_before:
                idle += 1
            elif is_merged(session.branch):
                merged += 1
            else:
                newest.append(session)
    return Unnamed(
        sorted(newest, key=lambda session: session.updated or idle_before, reverse=True), merged, idle, others
    )


def sessions(project: Project, limit: int | None) -> list[SessionReport]:
    """Return this worktree's sessions, newest first."""
    found = (session_status(project, transcript) for transcript in transcripts_here(project))
    worked = islice((session for session in found if session.did_work), limit)
    return [session_report(project, session) for session in worked]


def session_report(project: Project, session: Session) -> SessionReport:
    return SessionReport(
        session=session.transcript.id,
        agent=session.transcript.agent,
        title=title_of(session),
        branch=session.branch,
        updated=session.updated,
        stopped=session.ending,
        thread=project.threads.of_session(session.key).name or None,
        path=session.transcript.path,
    )


def thread_reports(project: Project, threads: list[Thread]) -> list[ThreadReport]:
    active = project.active
    waiting = {thread.id: state for thread, state in hold.all_statuses(project)}
    reports = []
    for thread in threads:
        state = waiting.get(thread.id) or hold.HoldStatus()
        report = ThreadReport(
            thread=thread.name,
            status=thread.status,
            active=active is not None and active.id == thread.id,
            snapshots=len(thread.heads),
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
