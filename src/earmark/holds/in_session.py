"""What the hooks of a live session do about holds and queues."""

import re
from contextlib import AbstractContextManager, nullcontext
from datetime import timedelta
from pathlib import Path

from earmark.agents import agent_title
from earmark.agents.hooking import hooks_of
from earmark.agents.prompts import prompts_in
from earmark.brief import wake_report
from earmark.holds import hold, queue
from earmark.holds.deliver import deliver_queue, is_being_delivered
from earmark.holds.status import HoldStatus, status_of
from earmark.holds.wake_permissions import is_woken, wake_settings
from earmark.model.errors import EarmarkError
from earmark.model.sessions import Session
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.threads import names

_WAIT_IF_RESET_UNKNOWN = timedelta(minutes=30)
# An open Claude Code continues at its reset, and has the permissions that the user gave it there.
_TIME_TO_GO_ON_BY_ITSELF = timedelta(minutes=3)
# A harness writes elements such as <task-notification>. HTML that a user pastes has one-word names.
_HARNESS_ELEMENT = r"\s*<[a-z]+[-_][a-z_-]+[ >]"


def folders_to_watch(project: Project) -> list[Path]:
    """Return the folders that change when a hold or a message comes or goes."""
    return [hold.folder(project.store), queue.folder(project.store, "waiting")]


def intercept(project: Project, thread: Thread, prompt: str) -> str | None:
    """Queue a prompt for a thread that is held, or that a woken agent is on. Return what to tell the user.

    None lets the prompt through.
    """
    status = status_of(project, thread)
    agent = project.caller.agent if project.caller else ""
    if working := _woken_agent(project, thread, status, prompt):
        state = f"{agent_title(working)} is working on {thread.name} now"
        way_out = f"To stop it, run `earmark wake --cancel {thread.name}` in a terminal"
    elif status.held and not _passes_hold(project, prompt):
        resume = hooks_of(agent).resume_command if agent else "`earmark resume` in a terminal"
        state = f"{thread.name} is held {hold.until_when(status.until, project.now())}"
        way_out = f"To lift the hold now, type {resume}"
    else:
        return None
    is_agents_own = bool(agent) and hooks_of(agent).goes_on_by_itself(prompt)
    if is_agents_own or _passes_hold(project, prompt):
        return f"earmark: {state}, so this session waits. {way_out}"
    try:
        # Claude Code leaves a blocked prompt in the input box, where Enter sends it again.
        last = queue.last_message(project, thread)
        is_repeat = last is not None and last.text == queue.clean(prompt)
        length = status.queued if is_repeat else queue.add(project, thread, prompt, typed_for=agent)
        outcome = f"is queued ({length:,} in all)"
    except EarmarkError as error:
        outcome = f"was not sent, and not queued: {error.cause}"
    return f"earmark: {state}. Your message {outcome}. {way_out}"


def due_queue(
    project: Project, thread: Thread, *, max_bytes: int, garbled: str = ""
) -> AbstractContextManager[str]:
    """Deliver the queue as `deliver_queue` does, unless the thread is still held."""
    if status_of(project, thread).held:
        return nullcontext("")
    return deliver_queue(project, thread, max_bytes=max_bytes, garbled=garbled)


def at_limit(project: Project, thread: Thread, session: Session, *, holds_prompts: bool = False) -> str:
    """Order a wake for when an agent is free, if the user opted in. Return what to tell them.

    `holds_prompts` says that the session's hooks call `intercept`.
    """
    if is_woken() or session.ending != "limit" or not (settings := wake_settings()).wake_at_limit:
        return ""
    now, agent = project.now(), session.transcript.agent
    resets = session.resets if session.resets and session.resets > now else None
    named = tuple(dict.fromkeys(settings.relay)) or (agent,)
    if named == (agent,):
        first, until = agent, resets or now + _WAIT_IF_RESET_UNKNOWN
        terms = hold.Terms(until, wake_in=named)
    else:
        from earmark.holds.limits import ASSUMED_LENGTH, first_free

        limits = {agent: (resets or now + ASSUMED_LENGTH) + _TIME_TO_GO_ON_BY_ITSELF}
        first, until = first_free(named, now, limits)
        terms = hold.Terms(
            until, wake_in=named, limits=limits, left_open=session.key if holds_prompts else ""
        )
    with project.writing():
        thread = names.ensure_name(project, thread)
        if _was_dealt_with(project, thread, session) or not hold.place(project, thread, terms):
            return ""
    sentence = f"{agent_title(first)} carries on"
    sentence = f"Held {hold.until_when(until, now)}, then {sentence}" if until > now else f"{sentence} now"
    return f"{sentence}. To stop that: earmark wake --cancel {thread.name}"


def _was_dealt_with(project: Project, thread: Thread, session: Session) -> bool:
    """Return whether a wake was ordered, run or cancelled since the session stopped.

    One limit can fire several hooks, the last when the user closes the agent.
    """
    if hold.wakes_of(project, thread):
        return True
    times = [found.until for found in hold.read(project.store, thread.ids)]
    if report := wake_report.read(project, thread):
        times.append(report.updated)
    return any(time and session.updated and time >= session.updated for time in times)


def _woken_agent(project: Project, thread: Thread, status: HoldStatus, prompt: str) -> str:
    """Return the agent that a wake has on the thread or is about to start, unless this is its prompt."""
    if not (wake := status.wake) or is_woken() or "<earmark launch=" in prompt:
        return ""
    is_due = wake.started or wake.due <= project.now().timestamp()
    is_running = (is_due and is_being_delivered(project, thread)) or hold.live_run(project, thread)
    return wake.agent if is_running else ""


def _passes_hold(project: Project, prompt: str) -> bool:
    """Return whether the prompt is one of earmark's own commands, or was not typed by the user."""
    typed = prompts_in(prompt, "", project.now())
    return not typed or typed[0].command.startswith("earmark-") or bool(re.match(_HARNESS_ELEMENT, prompt))
