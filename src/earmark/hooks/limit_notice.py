"""What the user is told when a usage limit stops a session."""

from datetime import datetime

from msgspec.structs import replace

from earmark.agents import AGENTS, launching
from earmark.agents.limits import usage_limit
from earmark.model.sessions import Session, Transcript
from earmark.model.times import local_time
from earmark.project import Project
from earmark.sessions import state
from earmark.sessions.save import session_status
from earmark.threads import names
from earmark.threads.describe import agent_of, short_id


def limited(
    project: Project, transcript: Transcript, message: str, retry_at: datetime | None
) -> Session | None:
    """The session, if a limit is why it failed. The transcript may not say so yet, but the `message` does."""
    session, limit = session_status(project, transcript), usage_limit(message, id="", at=project.now())
    if session.ending != "limit" and not limit:
        return None
    return replace(session, ending="limit", resets=session.resets or (limit and limit.resets) or retry_at)


def limit_notice(project: Project, session: Session) -> str:
    thread = project.threads.of_session(session.key)
    if thread.heads:
        with project.writing():
            thread = names.ensure_name(project, thread)
    name = thread.name or short_id(session)
    saved = " Your work is saved." if thread.heads else ""
    until = f" until {local_time(session.resets, project.now())}" if session.resets else ""
    return f"{agent_of(session)} is at its usage limit{until}.{saved} {_way_on(session, name)}"


def _way_on(session: Session, name: str) -> str:
    """Names the other agent that was used last."""
    others = [agent for agent in launching.installed() if agent != session.transcript.agent]
    if not others:
        return f"To go on later: earmark resume {name}"
    other = max(others, key=lambda agent: state.last_seen(agent) or 0)
    return f"To go on in {AGENTS[other]}: earmark resume {name} --in {other}"
