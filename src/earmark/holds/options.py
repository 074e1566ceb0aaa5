"""The hold that a pause asks for: checking the request, and starting the hold."""

from collections.abc import Callable, Sequence
from datetime import datetime

from msgspec import Struct

from earmark.agents import agent_title, has
from earmark.holds import hold
from earmark.holds.hold import Terms
from earmark.holds.times import is_duration, parse_duration, parse_time
from earmark.holds.wake_permissions import is_woken
from earmark.model.errors import EarmarkError
from earmark.model.sessions import Session
from earmark.model.threads import Thread
from earmark.model.times import local_time
from earmark.project import Project


class HoldOptions(Struct, frozen=True, kw_only=True):
    """A hold as the user typed it: `--for`, `--until`, `--wake` and `--in`."""

    length: str | None = None
    until: str | None = None
    wake: bool = False
    agent: str | None = None
    ask: Callable[[str], str] | None = None
    """Asks the user a question. None if nobody is there to answer."""

    @classmethod
    def from_text(cls, text: str) -> "HoldOptions":
        """Return the options for a text that may be either a length or a time."""
        if is_duration(text) or _is_indefinite(text):
            return cls(length=text)
        return cls(until=text)


def hold_terms(project: Project, options: HoldOptions, sessions: Sequence[Session]) -> Terms:
    """Work out when the hold ends and which agent it wakes, or refuse the request. Nothing is written.

    `sessions` are the thread's, oldest first, with the one that is about to be saved last.
    """
    if options.wake and is_woken():
        raise EarmarkError("An agent that was woken cannot order another wake", way_out="Leave out --wake")
    until = _end_of_hold(project, options, sessions)
    if not options.wake:
        return Terms(until)
    if until is None:
        raise EarmarkError(
            "An indefinite hold has no end to wake at", way_out="Give a time, or leave out --wake"
        )
    last_agent = sessions[-1].transcript.agent if sessions else ""
    agent = options.agent or last_agent
    if not has(agent, "launch"):
        raise EarmarkError("No agent has worked on this thread yet", way_out="Name the one to wake with --in")
    return Terms(until, wake_in=agent)


def start_hold(project: Project, thread: Thread, terms: Terms) -> str:
    """Hold the thread, unless it is held already, and return the lines to show the user."""
    name, now = thread.name, project.now()
    if not hold.place(project, thread, terms):
        when = hold.until_when(hold.status_of(project, thread).until, now)
        return f"{name} is already held {when}, and that hold stays. To lift it: earmark resume {name}"
    verb = "Would hold" if project.is_dry_run else "Holding"
    lines = [f"{verb} {name} {hold.until_when(terms.until, now)}."]
    if terms.wake_in:
        lines.append(
            f"Then {agent_title(terms.wake_in)} carries on. To cancel that: earmark wake --cancel {name}"
        )
        lines.append("Close the agents in this worktree before then: a wake waits for them.")
    lines.append(f"To queue a message: earmark send {name} TEXT. To lift the hold: earmark resume {name}")
    return "\n".join(lines)


def _end_of_hold(project: Project, options: HoldOptions, sessions: Sequence[Session]) -> datetime | None:
    if options.until is not None:
        if options.until.strip().lower() == "reset":
            return _reset_time(project, sessions, options.ask)
        return parse_time(options.until, project.now())
    if options.length is None or _is_indefinite(options.length):
        return None
    return project.now() + parse_duration(options.length)


def _reset_time(project: Project, sessions: Sequence[Session], ask: Callable[[str], str] | None) -> datetime:
    """Return when the latest usage limit resets. Ask the user if no session says."""
    now = project.now()
    limited = [session for session in sessions if session.ending == "limit"]
    resets = limited[-1].resets if limited else None
    if resets and resets <= now:
        raise EarmarkError(
            f"The limit has reset already, at {local_time(resets, now)}", way_out="Run `earmark resume`"
        )
    if resets:
        return resets
    cause = (
        "The agent did not record when its limit resets" if limited else "The session records no usage limit"
    )
    if ask is None:
        raise EarmarkError(cause, way_out="Give the time, as in --until 15:30 or --for 2h")
    return parse_time(ask(f"{cause}. Hold until when?"), project.now())


def _is_indefinite(length: str) -> bool:
    return length.strip().lower() in ("indefinite", "indefinitely")
