"""The hold that a pause asks for: checking the request, and starting the hold."""

from collections.abc import Callable, Sequence
from datetime import datetime

from msgspec import Struct

from earmark.agents import agent_title, has
from earmark.holds import hold
from earmark.holds.hold import Terms
from earmark.holds.status import status_of
from earmark.holds.times import is_duration, parse_duration, parse_time
from earmark.holds.wake_permissions import is_woken, wake_settings
from earmark.model.errors import EarmarkError
from earmark.model.sessions import Session
from earmark.model.text import counted
from earmark.model.threads import Thread
from earmark.model.times import local_time
from earmark.project import Project


class HoldOptions(Struct, frozen=True, kw_only=True):
    """A hold as the user typed it: `--for`, `--until`, `--wake` and `--in`."""

    length: str | None = None
    until: str | None = None
    wake: bool = False
    agents: tuple[str, ...] = ()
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
    if len(options.agents) > 1:
        wake_settings()  # A relay reads them when nobody is there to fix a mistake.
    if options.agents:
        return Terms(until, wake_in=options.agents)
    if not sessions:
        raise EarmarkError("No agent has worked on this thread yet", way_out="Name the one to wake with --in")
    last_agent = sessions[-1].transcript.agent
    if not has(last_agent, "launch"):
        raise EarmarkError(
            f"earmark cannot start {agent_title(last_agent)}", way_out="Name the agent to wake with --in"
        )
    return Terms(until, wake_in=(last_agent,))


def start_hold(project: Project, thread: Thread, terms: Terms) -> str:
    """Hold the thread, unless it is held already, and return the lines to show the user."""
    name, now = thread.name, project.now()
    if not hold.place(project, thread, terms):
        when = hold.until_when(status_of(project, thread).until, now)
        return f"{name} is already held {when}, and that hold stays. To lift it: earmark resume {name}"
    lines = []
    starts_now = terms.until is not None and terms.until <= now and bool(terms.wake_in)
    if not starts_now:
        verb = "Would hold" if project.is_dry_run else "Holding"
        lines.append(f"{verb} {name} {hold.until_when(terms.until, now)}.")
    if terms.wake_in:
        who, verb = hold.either(terms.wake_in), "would carry" if project.is_dry_run else "carries"
        sentence = f"{who} {verb} on with {name} now" if starts_now else f"Then {who} carries on"
        lines.append(f"{sentence}. To cancel that: earmark wake --cancel {name}")
        if len(terms.wake_in) > 1:
            most = counted(wake_settings().max_handovers, "time")
            lines.append(f"The first that is free starts. At a limit the next takes over, at most {most}.")
        when = "" if starts_now else " before then"
        lines.append(f"Close the agents in this worktree{when}: a wake waits for them.")
    if starts_now:
        return "\n".join(lines)
    lines.append(f"To queue a message: earmark send {name} TEXT. To lift the hold: earmark resume {name}")
    return "\n".join(lines)


def _end_of_hold(project: Project, options: HoldOptions, sessions: Sequence[Session]) -> datetime | None:
    if options.until is not None:
        if options.until.strip().lower() == "reset":
            return _reset_time(project, sessions, options.ask)
        return parse_time(options.until, project.now())
    if options.length is None and options.wake:
        return project.now()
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
