"""What there is to resume."""

from functools import cache
from itertools import islice

from msgspec import Struct

from earmark.model.errors import EarmarkError
from earmark.model.reports import SessionReport, ThreadReport
from earmark.model.sessions import Session
from earmark.model.threads import IDLE, Thread
from earmark.store import repository
from earmark.workflows import auto_sync
from earmark.workflows.choose import choose
from earmark.workflows.describe import title_of
from earmark.workflows.holding import holds
from earmark.workflows.layouts import keeping
from earmark.workflows.save import glance
from earmark.workflows.transcripts import transcripts_here
from earmark.workflows.workspace import Workspace

_UNNAMED_SHOWN = 5


class Unnamed(Struct, frozen=True):
    newest: list[Session]
    merged: int
    idle: int
    others: int
    """Not looked at, since the list was full."""


def named_threads(workspace: Workspace, *, everything: bool = False) -> list[Thread]:
    """Newest first. `everything` adds the parked, the done and other people's."""
    found = [thread for thread in workspace.threads if thread.name]
    if not everything:
        found = [thread for thread in found if thread.status == "active" and workspace.is_own(thread)]
    return sorted(
        found, key=lambda thread: (thread.last.worked if thread.last else thread.latest, thread.id)
    )[::-1]


def unnamed_sessions(workspace: Workspace) -> Unnamed:
    """This worktree's sessions that did real work and are on no named thread."""
    root, threads, horizon = workspace.place.root, workspace.threads, workspace.now() - IDLE
    known = {
        session.key: session.transcript
        for thread in threads
        if not thread.name and thread.last and thread.last.worktree == workspace.place.worktree
        for session in thread.sessions
        if workspace.is_own(thread)
    } | {transcript.key: transcript for transcript in transcripts_here(workspace)}
    unnamed = sorted(
        (transcript for transcript in known.values() if not threads.of_session(transcript.key).name),
        key=lambda transcript: (not transcript.headless, transcript.modified),
        reverse=True,
    )

    @cache
    def is_merged(branch: str) -> bool:
        return bool(workspace.place.git_folder) and repository.is_merged(
            root, branch, repository.default_branch(root)
        )

    newest: list[Session] = []
    merged = idle = others = 0
    for transcript in unnamed:
        if transcript.modified < horizon.timestamp():
            idle += 1
        elif len(newest) == _UNNAMED_SHOWN or (
            transcript.headless and newest and not newest[0].transcript.headless
        ):
            others += 1
        elif (session := glance(workspace, transcript)).did_work and session.updated:
            if session.updated < horizon:
                idle += 1
            elif is_merged(session.branch):
                merged += 1
            else:
                newest.append(session)
    return Unnamed(
        sorted(newest, key=lambda session: session.updated or horizon, reverse=True), merged, idle, others
    )


def sessions(workspace: Workspace, limit: int | None) -> list[SessionReport]:
    """This worktree's sessions, newest first."""
    found = (glance(workspace, transcript) for transcript in transcripts_here(workspace))
    worked = islice((session for session in found if session.did_work), limit)
    return [session_report(workspace, session) for session in worked]


def session_report(workspace: Workspace, session: Session) -> SessionReport:
    return SessionReport(
        session=session.transcript.id,
        agent=session.transcript.agent,
        title=title_of(session),
        branch=session.branch,
        updated=session.updated,
        stopped=session.ending,
        thread=workspace.threads.of_session(session.key).name or None,
        path=session.transcript.path,
    )


def thread_reports(workspace: Workspace, threads: list[Thread]) -> list[ThreadReport]:
    active = workspace.active
    waiting = {thread.id: state for thread, state in holds.waiting_threads(workspace)}
    return [
        ThreadReport(
            thread=thread.name,
            status=thread.status,
            active=active is not None and active.id == thread.id,
            snapshots=len(thread.heads),
            updated=thread.last.worked if thread.last else thread.latest,
            held=state.held,
            held_until=state.until,
            queued=state.queued,
            branch=thread.branch,
        )
        for thread in threads
        for state in [waiting.get(thread.id) or holds.Waiting()]
    ]


def notices(workspace: Workspace) -> list[str]:
    """What may be missing from the list, and how to get it."""
    return keeping.notices(workspace) + auto_sync.notices(workspace)


def likely_command(workspace: Workspace) -> str:
    try:
        choice = choose(workspace, None)
    except EarmarkError:
        return "earmark resume THREAD"
    if workspace.caller and choice.unsaved == workspace.caller:
        return "earmark pause"
    return f"earmark resume {choice.thread.name}".strip()
