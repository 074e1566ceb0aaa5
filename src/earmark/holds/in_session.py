"""What a hold means to a live session, as its hooks see it."""

import re
from contextlib import AbstractContextManager, nullcontext
from datetime import timedelta
from pathlib import Path

from earmark.agents import AGENTS
from earmark.agents.hooking import hooks_of
from earmark.agents.prompts import prompts_in
from earmark.holds import deliver, hold, queue_files
from earmark.holds import hold_files as stored_holds
from earmark.holds import queue as queues
from earmark.model.errors import EarmarkError
from earmark.model.sessions import Session
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.threads import names

_RESET_GUESS = timedelta(minutes=30)
# A harness speaks in elements such as <task-notification>; HTML that a user pastes has plain names.
_FROM_HARNESS = r"\s*<[a-z]+[-_][a-z_-]+[ >]"


def hold_files(project: Project) -> list[Path]:
    """The folders that change when a hold or a message comes or goes."""
    return [stored_holds.folder(project.store), queue_files.folder(project.store, "waiting")]


def intercept(project: Project, thread: Thread, prompt: str) -> str | None:
    """Queue a prompt that is typed into a held thread, and say so. None lets it through."""
    state = hold.waiting(project, thread)
    if not state.held or _gets_through(project, prompt):
        return None
    # Claude Code leaves a blocked prompt in the input box, where Enter sends it again.
    last = queue_files.read(project.store, queue_files.entries(project.store, thread.ids)[-1:])
    try:
        repeated = bool(last) and last[0].text == queues.as_queued(prompt)
        outcome = f"is queued ({state.queued if repeated else queues.send(project, thread, prompt):,} in all)"
    except EarmarkError as error:
        outcome = f"was not sent, and not queued: {error.cause}"
    return (
        f"earmark: {thread.name} is held {hold.until_when(state.until, project.now())}. "
        f"Your message {outcome}. To lift the hold now, type {_resume_command(project)}"
    )


def due_queue(project: Project, thread: Thread, *, max_characters: int) -> AbstractContextManager[str]:
    """For a prompt that got through: the queue, unless the thread is still held. See `deliver_queue`."""
    if hold.waiting(project, thread).held:
        return nullcontext("")
    return deliver.deliver_queue(project, thread, max_characters=max_characters)


def at_limit(project: Project, thread: Thread, session: Session) -> str:
    """Hold until the reset and then wake, if the user has asked for that. Returns a sentence about it."""
    if hold.is_woken() or session.ending != "limit" or not hold.settings().wake_at_limit:
        return ""
    now, agent = project.now(), session.transcript.agent
    until = session.resets if session.resets and session.resets > now else now + _RESET_GUESS
    with project.writing():
        thread = names.ensure_name(project, thread)
        if not hold.hold(project, thread, hold.Terms(until, agent)):
            return ""
    return (
        f"Held {hold.until_when(until, now)}, then {AGENTS[agent]} carries on. "
        f"To stop that: earmark wake --cancel {thread.name}"
    )


def _gets_through(project: Project, prompt: str) -> bool:
    typed = prompts_in(prompt, "", project.now())
    return not typed or typed[0].command.startswith("earmark-") or bool(re.match(_FROM_HARNESS, prompt))


def _resume_command(project: Project) -> str:
    return (
        hooks_of(project.caller.agent).resume_command if project.caller else "`earmark resume` in a terminal"
    )
