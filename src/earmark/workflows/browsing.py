"""What the browser lists on its left."""

from msgspec import Struct

from earmark.model.sessions import Session
from earmark.model.text import ago
from earmark.model.threads import Thread
from earmark.workflows import listing
from earmark.workflows.describe import ENDINGS, agent_of, title_of
from earmark.workflows.holding import holds
from earmark.workflows.workspace import Workspace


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


def work_here(workspace: Workspace) -> list[Work]:
    """The user's active threads, then the sessions that have none, then all other threads."""
    threads = listing.named_threads(workspace, everything=True)
    waiting = {thread.id: state for thread, state in holds.waiting_threads(workspace)}
    found = [_thread(workspace, thread, waiting.get(thread.id, holds.Waiting())) for thread in threads]
    found += [_session(workspace, session) for session in listing.unnamed_sessions(workspace).newest]
    return sorted(found, key=lambda work: work.put_away)


def _thread(workspace: Workspace, thread: Thread, waiting: holds.Waiting) -> Work:
    now, active, last = workspace.now(), workspace.active, thread.last
    session = thread.last_session
    state: str = thread.status
    if not workspace.is_own(thread):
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
        put_away=thread.status != "active" or not workspace.is_own(thread),
        waiting=f"{held} {holds.badge(waiting, now)}".strip(),
    )


def _session(workspace: Workspace, session: Session) -> Work:
    return Work(
        wanted=session.key,
        title=title_of(session),
        state="not paused",
        age=ago(workspace.now() - session.updated) if session.updated else "",
        agent=agent_of(session),
    )
