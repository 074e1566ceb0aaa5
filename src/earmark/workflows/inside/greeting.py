"""What a new session is told: after a clear, or at a fresh start."""

from datetime import datetime, timedelta

from earmark.brief.render import render
from earmark.model.briefs import DEFAULT_BUDGET
from earmark.model.sessions import Transcript
from earmark.model.text import ago, one_line
from earmark.model.threads import IDLE, Thread
from earmark.store import presence, repository
from earmark.workflows import naming
from earmark.workflows.describe import agent_of, short_id, title_of
from earmark.workflows.inside import told
from earmark.workflows.save import catch_up, glance
from earmark.workflows.subject import subject_of
from earmark.workflows.workspace import Workspace

_BETWEEN_REMINDERS = timedelta(days=1)


def paused_thread(workspace: Workspace, cleared: Transcript) -> Thread | None:
    """The thread to carry on with, if the session was paused just before it was cleared."""
    thread = workspace.threads.of_session(cleared.key)
    is_paused = thread.status == "active" and told.is_paused(workspace, glance(workspace, cleared))
    return thread if is_paused else None


def way_back(workspace: Workspace, cleared: Transcript, resume_command: str) -> str:
    session, thread = glance(workspace, cleared), workspace.threads.of_session(cleared.key)
    if not thread.name and not session.did_work:
        return ""
    name = thread.name or short_id(session)
    return f"earmark: this is a new thread. To get the last one back: {resume_command} {name}"


def carry_on(workspace: Workspace, session_key: str, thread_id: str, *, max_characters: int) -> str:
    """Put the session on the thread, and return the brief."""
    with workspace.writing():
        catch_up(workspace, workspace.threads.by_id(thread_id))
        naming.join(workspace, session_key, workspace.threads.by_id(thread_id), merge=False)
    subject = subject_of(workspace, workspace.threads.by_id(thread_id))
    return render(subject, DEFAULT_BUDGET, max_characters=max_characters).text


def reminder(workspace: Workspace, resume_command: str) -> str:
    """One line on the newest work that could be taken up here, at most once a day in a worktree."""
    place, now = workspace.place, workspace.now()
    reminded = workspace.store.read_cache("reminded", dict[str, datetime]) or {}
    if place.worktree in reminded and abs(now - reminded[place.worktree]) < _BETWEEN_REMINDERS:
        return ""
    branch = repository.current_branch(place.root) if place.git_folder else ""
    lasts = [(thread.last, thread) for thread in workspace.threads if thread.last]
    for last, thread in sorted(lasts, key=lambda pair: pair[0].worked, reverse=True):
        if now - last.worked >= IDLE:
            break
        is_here = last.worktree == place.worktree or (branch and thread.branch == branch)
        if is_here and _is_waiting(workspace, thread):
            workspace.store.write_cache("reminded", reminded | {place.worktree: now})
            session = thread.last_session
            title, name = (
                (thread.name,) * 2
                if thread.name or not session
                else (f'"{title_of(session)}"', short_id(session))
            )
            where = f" in {agent_of(session)}" if session else ""
            return one_line(
                f"earmark: {title} stopped {ago(now - last.worked)}{where}. To go on: {resume_command} {name}"
            )
    return ""


def _is_waiting(workspace: Workspace, thread: Thread) -> bool:
    place = workspace.place
    scripted = not thread.name and all(session.transcript.headless for session in thread.sessions)
    if scripted or thread.status != "active" or not workspace.is_own(thread):
        return False
    if any(presence.read(key).is_open(workspace.now().timestamp()) for key in thread.joined):
        return False
    return not (
        place.git_folder
        and repository.is_merged(place.root, thread.branch, repository.default_branch(place.root))
    )
