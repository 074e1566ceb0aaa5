"""What the hooks of a live session do about holds and queues."""

import re
from contextlib import AbstractContextManager, nullcontext
from datetime import timedelta
from pathlib import Path

from earmark.agents import agent_title
from earmark.agents.hooking import hooks_of
from earmark.agents.prompts import prompts_in
from earmark.holds import hold, queue
from earmark.holds.deliver import deliver_queue
from earmark.holds.wake_permissions import is_woken, wake_settings
from earmark.model.errors import EarmarkError
from earmark.model.sessions import Session
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.threads import names

_WAIT_IF_RESET_UNKNOWN = timedelta(minutes=30)
# A harness writes elements such as <task-notification>. HTML that a user pastes has one-word names.
_HARNESS_ELEMENT = r"\s*<[a-z]+[-_][a-z_-]+[ >]"


def folders_to_watch(project: Project) -> list[Path]:
    """Return the folders that change when a hold or a message comes or goes."""
    return [hold.folder(project.store), queue.folder(project.store, "waiting")]


def intercept(project: Project, thread: Thread, prompt: str) -> str | None:
    """Queue a prompt typed into a held thread, and return what to tell the user. None lets it through."""
    status = hold.status_of(project, thread)
    if not status.held or _passes_hold(project, prompt):
        return None
    agent = project.caller.agent if project.caller else ""
    try:
        # Claude Code leaves a blocked prompt in the input box, where Enter sends it again.
        last = queue.last_message(project, thread)
        is_repeat = last is not None and last.text == queue.clean(prompt)
        length = status.queued if is_repeat else queue.send(project, thread, prompt, typed_for=agent)
        outcome = f"is queued ({length:,} in all)"
    except EarmarkError as error:
        outcome = f"was not sent, and not queued: {error.cause}"
    resume = hooks_of(agent).resume_command if agent else "`earmark resume` in a terminal"
    return (
        f"earmark: {thread.name} is held {hold.until_when(status.until, project.now())}. "
        f"Your message {outcome}. To lift the hold now, type {resume}"
    )


def due_queue(
    project: Project, thread: Thread, *, max_bytes: int, garbled: str = ""
) -> AbstractContextManager[str]:
    """Deliver the queue as `deliver_queue` does, unless the thread is still held."""
    if hold.status_of(project, thread).held:
        return nullcontext("")
    return deliver_queue(project, thread, max_bytes=max_bytes, garbled=garbled)


def at_limit(project: Project, thread: Thread, session: Session) -> str:
    """Hold until the usage limit resets and then wake, if the user opted in. Return what to tell them."""
    if is_woken() or session.ending != "limit" or not wake_settings().wake_at_limit:
        return ""
    now, agent = project.now(), session.transcript.agent
    until = session.resets if session.resets and session.resets > now else now + _WAIT_IF_RESET_UNKNOWN
    with project.writing():
        thread = names.ensure_name(project, thread)
        if not hold.place(project, thread, hold.Terms(until, wake_in=agent)):
            return ""
    return (
        f"Held {hold.until_when(until, now)}, then {agent_title(agent)} carries on. "
        f"To stop that: earmark wake --cancel {thread.name}"
    )


def _passes_hold(project: Project, prompt: str) -> bool:
    """Whether the prompt is one of earmark's own commands, or was not typed by the user."""
    typed = prompts_in(prompt, "", project.now())
    return not typed or typed[0].command.startswith("earmark-") or bool(re.match(_HARNESS_ELEMENT, prompt))
