"""Sending a message to a thread."""

from earmark.holds import queue
from earmark.holds.hold import wakes_of
from earmark.model.threads import Thread
from earmark.project import Project


def send(project: Project, thread: Thread, text: str, *, is_piped: bool) -> int:
    """Queue a message, and return the queue's new length.

    Only what the user typed may attach a file or run a skill, and only in the agent that it was meant for.
    """
    is_typed = not is_piped and not project.caller
    return queue.add(project, thread, text, typed_for=_next_agent(project, thread) if is_typed else "")


def _next_agent(project: Project, thread: Thread) -> str:
    """Return the agent that is expected to carry on: the one to be woken, or else the last one."""
    if wakes := wakes_of(project, thread):
        return wakes[0].agent
    return thread.last_session.transcript.agent if thread.last_session else ""
