"""What a hold means to a live session, as its hooks see it."""

import re
from contextlib import AbstractContextManager, nullcontext
from datetime import timedelta
from pathlib import Path

from earmark.agents import AGENTS
from earmark.agents.hooking import hooks_of
from earmark.agents.prompts import prompts_in
from earmark.model.errors import EarmarkError
from earmark.model.sessions import Session
from earmark.model.threads import Thread
from earmark.store import holds as stored_holds
from earmark.store import queue
from earmark.workflows import naming
from earmark.workflows.holding import delivery, holds, queues
from earmark.workflows.workspace import Workspace

_RESET_GUESS = timedelta(minutes=30)
# A harness speaks in elements such as <task-notification>; HTML that a user pastes has plain names.
_FROM_HARNESS = r"\s*<[a-z]+[-_][a-z_-]+[ >]"


def hold_files(workspace: Workspace) -> list[Path]:
    """The folders that change when a hold or a message comes or goes."""
    return [stored_holds.folder(workspace.store), queue.folder(workspace.store, "waiting")]


def intercept(workspace: Workspace, thread: Thread, prompt: str) -> str | None:
    """Queue a prompt that is typed into a held thread, and say so. None lets it through."""
    state = holds.waiting(workspace, thread)
    if not state.held or _gets_through(workspace, prompt):
        return None
    # Claude Code leaves a blocked prompt in the input box, where Enter sends it again.
    last = queue.read(workspace.store, queue.entries(workspace.store, thread.ids)[-1:])
    try:
        repeated = bool(last) and last[0].text == queues.as_queued(prompt)
        outcome = (
            f"is queued ({state.queued if repeated else queues.send(workspace, thread, prompt):,} in all)"
        )
    except EarmarkError as error:
        outcome = f"was not sent, and not queued: {error.cause}"
    return (
        f"earmark: {thread.name} is held {holds.until_when(state.until, workspace.now())}. "
        f"Your message {outcome}. To lift the hold now, type {_resume_command(workspace)}"
    )


def due_queue(workspace: Workspace, thread: Thread, *, max_characters: int) -> AbstractContextManager[str]:
    """For a prompt that got through: the queue, unless the thread is still held. See `taking_up`."""
    if holds.waiting(workspace, thread).held:
        return nullcontext("")
    return delivery.taking_up(workspace, thread, max_characters=max_characters)


def at_limit(workspace: Workspace, thread: Thread, session: Session) -> str:
    """Hold until the reset and then wake, if the user has asked for that. Returns a sentence about it."""
    if holds.is_woken() or session.ending != "limit" or not holds.settings().wake_at_limit:
        return ""
    now, agent = workspace.now(), session.transcript.agent
    until = session.resets if session.resets and session.resets > now else now + _RESET_GUESS
    with workspace.writing():
        thread = naming.ensure_name(workspace, thread)
        if not holds.hold(workspace, thread, holds.Terms(until, agent)):
            return ""
    return (
        f"Held {holds.until_when(until, now)}, then {AGENTS[agent]} carries on. "
        f"To stop that: earmark wake --cancel {thread.name}"
    )


def _gets_through(workspace: Workspace, prompt: str) -> bool:
    typed = prompts_in(prompt, "", workspace.now())
    return not typed or typed[0].command.startswith("earmark-") or bool(re.match(_FROM_HARNESS, prompt))


def _resume_command(workspace: Workspace) -> str:
    return (
        hooks_of(workspace.caller.agent).resume_command
        if workspace.caller
        else "`earmark resume` in a terminal"
    )
