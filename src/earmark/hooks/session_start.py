"""What a new session is told: after a clear, or at a fresh start."""

from datetime import datetime, timedelta

from earmark.brief.build import subject_of
from earmark.brief.render import render
from earmark.git import repository
from earmark.model.briefs import DEFAULT_BUDGET
from earmark.model.sessions import Transcript
from earmark.model.text import ago, one_line
from earmark.model.threads import IDLE, Thread
from earmark.project import Project
from earmark.sessions import seen, state
from earmark.sessions.save import catch_up, session_status
from earmark.threads import names
from earmark.threads.describe import agent_of, short_id, title_of

_BETWEEN_REMINDERS = timedelta(days=1)


def paused_thread(project: Project, cleared: Transcript) -> Thread | None:
    """The thread to carry on with, if the session was paused just before it was cleared."""
    thread = project.threads.of_session(cleared.key)
    is_paused = thread.status == "active" and seen.is_paused(project, session_status(project, cleared))
    return thread if is_paused else None


def way_back(project: Project, cleared: Transcript, resume_command: str) -> str:
    session, thread = session_status(project, cleared), project.threads.of_session(cleared.key)
    if not thread.name and not session.did_work:
        return ""
    name = thread.name or short_id(session)
    return f"earmark: this is a new thread. To get the last one back: {resume_command} {name}"


def carry_on(project: Project, session_key: str, thread_id: str, *, max_characters: int) -> str:
    """Put the session on the thread, and return the brief."""
    with project.writing():
        catch_up(project, project.threads.by_id(thread_id))
        names.join(project, session_key, project.threads.by_id(thread_id), merge=False)
    subject = subject_of(project, project.threads.by_id(thread_id))
    return render(subject, DEFAULT_BUDGET, max_characters=max_characters).text


def reminder(project: Project, resume_command: str) -> str:
    """One line on the newest work that could be taken up here, at most once a day in a worktree."""
    place, now = project.location, project.now()
    reminded = project.store.read_cache("reminded", dict[str, datetime]) or {}
    if place.worktree in reminded and abs(now - reminded[place.worktree]) < _BETWEEN_REMINDERS:
        return ""
    branch = repository.current_branch(place.root) if place.git_folder else ""
    lasts = [(thread.last, thread) for thread in project.threads if thread.last]
    for last, thread in sorted(lasts, key=lambda pair: pair[0].worked, reverse=True):
        if now - last.worked >= IDLE:
            break
        is_here = last.worktree == place.worktree or (branch and thread.branch == branch)
        if is_here and _is_waiting(project, thread):
            project.store.write_cache("reminded", reminded | {place.worktree: now})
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


def _is_waiting(project: Project, thread: Thread) -> bool:
    place = project.location
    scripted = not thread.name and all(session.transcript.headless for session in thread.sessions)
    if scripted or thread.status != "active" or not project.is_own(thread):
        return False
    if any(state.read(key).is_open(project.now().timestamp()) for key in thread.joined):
        return False
    return not (
        place.git_folder
        and repository.is_merged(place.root, thread.branch, repository.default_branch(place.root))
    )
