"""What the browser lists on its left."""

from msgspec import Struct

from earmark.holds import hold
from earmark.model.sessions import Session
from earmark.model.text import ago
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.threads import listing
from earmark.threads.describe import ENDINGS, agent_of, title_of


class Work(Struct, frozen=True, kw_only=True):
    """A thread, or a session that was never paused."""

    wanted: str
    """What `resume` takes."""
    title: str
    state: str
    age: str
    agent: str = ""
    active: bool = False
    put_away: bool = False
    waiting: str = ""
    """Its hold, wake and queue."""


def work_here(project: Project) -> list[Work]:
    """The user's active threads, then the sessions that have none, then all other threads."""
    threads = listing.named_threads(project, everything=True)
    waiting = {thread.id: state for thread, state in hold.all_statuses(project)}
    found = [_thread(project, thread, waiting.get(thread.id, hold.HoldStatus())) for thread in threads]
    found += [_session(project, session) for session in listing.unnamed_sessions(project).newest]
    return sorted(found, key=lambda work: work.put_away)


def _thread(project: Project, thread: Thread, waiting: hold.HoldStatus) -> Work:
    now, active, last = project.now(), project.active, thread.last
    session = thread.last_session
    state: str = thread.status
    if not project.is_own(thread):
        state += f", by {min(thread.authors)}"
    elif thread.status == "active":
        state = ENDINGS[session.ending] if session and session.ending != "finished" else thread.phase or state
    held = "held," if waiting.until else "held" if waiting.held else ""
    return Work(
        wanted=thread.name,
        title=thread.name,
        state=state,
        age=ago(now - last.worked) if last else "nothing saved",
        agent=agent_of(session) if session else "",
        active=active is not None and active.id == thread.id,
        put_away=thread.status != "active" or not project.is_own(thread),
        waiting=f"{held} {hold.badge(waiting, now)}".strip(),
    )


def _session(project: Project, session: Session) -> Work:
    return Work(
        wanted=session.key,
        title=title_of(session),
        state="not paused",
        age=ago(project.now() - session.updated) if session.updated else "",
        agent=agent_of(session),
    )
