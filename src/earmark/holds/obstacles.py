"""Why a wake that is due must wait, or is no longer wanted."""

from pathlib import Path

from earmark.agents import agent_title, launching
from earmark.git import repository
from earmark.holds.hold import Hold
from earmark.holds.launch import may_be_open
from earmark.holds.status import status_of
from earmark.holds.wake_permissions import SessionProgress, WakePermission
from earmark.model.sessions import Session
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.redact import redact
from earmark.sessions import state


def why_unwanted(project: Project, thread: Thread, permission: WakePermission, ended_hold: Hold) -> str:
    """Return why the wake should stand down, or "" if it should not."""
    if any(_has_continued(session, permission, ended_hold) for session in thread.sessions):
        return "its session has gone on by itself"
    if thread.status == "done":
        return "the thread is done"
    status = status_of(project, thread)
    if status.held and not status.until:
        return "it was merged with a thread that is still held"
    return ""


def worktree_with(project: Project, branch: str) -> Path | None:
    """Return the root of the worktree that has the branch checked out, if one has."""
    root = project.location.root
    # An agent records a detached head as `HEAD`, and earmark stores the name of a branch redacted.
    if not project.location.git_folder or branch in ("", "HEAD", redact(repository.current_branch(root))):
        return root
    for folder, checked_out in repository.worktrees(root).items():
        if redact(checked_out) == branch and folder.is_dir():
            return folder
    return None


def open_agent(project: Project, thread: Thread, permission: WakePermission) -> str:
    """Return a sentence on an agent that is open in the worktree or on the thread, if there is one."""
    live = [agent for agent, folder in launching.running() if project.location.owns(folder)]
    live += [session.transcript.agent for session in thread.sessions if may_be_open(session)]
    if live and (harmless := _agent_left_at_limit(project, thread, permission)):
        live = [agent for agent in live if agent != harmless]
    return f"a session of {agent_title(live[0])} is still open" if live else ""


def _agent_left_at_limit(project: Project, thread: Thread, permission: WakePermission) -> str:
    """Return the agent whose limit began this relay, if that session is still all that it has open here.

    The session cannot work beside the relay: its hook refuses prompts for as long as that runs.
    """
    session = next((session for session in thread.sessions if session.key == permission.left_open), None)
    if not session or session.ending != "limit":
        return ""
    agent, now = session.transcript.agent, project.now().timestamp()
    for other in state.read_all():
        is_another = other.agent == agent and other.key != session.key
        if is_another and other.is_open(now) and project.location.owns(other.folder):
            return ""
    return agent


def _has_continued(session: Session, permission: WakePermission, ended_hold: Hold) -> bool:
    """Return whether the session has done more work since the hold was placed, or since the wake last ran."""
    if session.ending == "limit":
        return False
    before = permission.sessions.get(session.key, SessionProgress())
    if before.limited or session.prompts > before.prompts:
        return True
    # The turn that placed the hold may call more tools, but it does so before the hold ends.
    updated_after_hold = ended_hold.until and session.updated and session.updated > ended_hold.until
    return bool(updated_after_hold) and session.calls > before.calls
