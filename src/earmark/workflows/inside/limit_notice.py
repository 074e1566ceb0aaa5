"""What the user is told when a usage limit stops a session."""

from datetime import datetime

from msgspec.structs import replace

from earmark.agents import AGENTS, launching
from earmark.agents.limits import usage_limit
from earmark.model.sessions import Session, Transcript
from earmark.model.times import local_time
from earmark.store import presence
from earmark.workflows import naming
from earmark.workflows.describe import agent_of, short_id
from earmark.workflows.save import glance
from earmark.workflows.workspace import Workspace


def limited(
    workspace: Workspace, transcript: Transcript, message: str, retry_at: datetime | None
) -> Session | None:
    """The session, if a limit is why it failed. The transcript may not say so yet, but the `message` does."""
    session, limit = glance(workspace, transcript), usage_limit(message, id="", at=workspace.now())
    if session.ending != "limit" and not limit:
        return None
    return replace(session, ending="limit", resets=session.resets or (limit and limit.resets) or retry_at)


def limit_notice(workspace: Workspace, session: Session) -> str:
    thread = workspace.threads.of_session(session.key)
    if thread.heads:
        with workspace.writing():
            thread = naming.ensure_name(workspace, thread)
    name = thread.name or short_id(session)
    saved = " Your work is saved." if thread.heads else ""
    until = f" until {local_time(session.resets, workspace.now())}" if session.resets else ""
    return f"{agent_of(session)} is at its usage limit{until}.{saved} {_way_on(session, name)}"


def _way_on(session: Session, name: str) -> str:
    """Names the other agent that was used last."""
    others = [agent for agent in launching.installed() if agent != session.transcript.agent]
    if not others:
        return f"To go on later: earmark resume {name}"
    other = max(others, key=lambda agent: presence.last_seen(agent) or 0)
    return f"To go on in {AGENTS[other]}: earmark resume {name} --in {other}"
