"""A pause that also holds: from what the user typed to a hold, and what to tell them."""

from collections.abc import Callable
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from earmark.agents import AGENTS
from earmark.holds import hold
from earmark.model.errors import EarmarkError
from earmark.model.threads import Thread
from earmark.model.times import local_time, parse_duration, parse_time
from earmark.pause import Paused, Request, pause
from earmark.project import Project


class Wish(Struct, frozen=True, kw_only=True):
    """A hold as the user typed it."""

    length: str | None = None
    until: str | None = None
    wake: bool = False
    agent: str | None = None
    ask: Callable[[str], str] | None = None
    """Puts a question to the user, if one is there."""


def pause_and_hold(project: Project, request: Request, wish: Wish) -> tuple[Paused, str]:
    """With the lines that tell of the hold. A bad wish is refused before anything is saved."""
    request = replace(request, make_thread=True)
    terms = _terms(project, request, wish)
    paused = pause(project, request)
    thread = paused.thread or project.active
    if not thread:
        raise EarmarkError(
            "There is no work here to hold", way_out="Start a thread with `earmark pause NAME -m TEXT`"
        )
    name, now = thread.name, project.now()
    if not hold.hold(project, thread, terms):
        when = hold.until_when(hold.waiting(project, thread).until, now)
        return (
            paused,
            f"{name} is already held {when}, and that hold stays. To lift it: earmark resume {name}",
        )
    lines = [
        f"{'Would hold' if project.is_dry_run else 'Holding'} {name} {hold.until_when(terms.until, now)}."
    ]
    if terms.wake_in:
        lines.append(
            f"Then {AGENTS[terms.wake_in]} carries on. To call that off: earmark wake --cancel {name}"
        )
    lines.append(f"To queue a message: earmark send {name} TEXT. To lift the hold: earmark resume {name}")
    return paused, "\n".join(lines)


def is_indefinite(length: str) -> bool:
    return length.strip().lower() in ("indefinite", "indefinitely")


def _terms(project: Project, request: Request, wish: Wish) -> hold.Terms:
    at_reset = (wish.until or "").strip().lower() == "reset"
    until = None
    if wish.until is not None and not at_reset:
        until = parse_time(wish.until, project.now())
    elif wish.length is not None and not is_indefinite(wish.length):
        until = project.now() + parse_duration(wish.length)
    if wish.wake and not (until or at_reset):
        raise EarmarkError(
            "An indefinite hold has no end to wake at", way_out="Give a time, or leave out --wake"
        )
    if wish.wake and hold.is_woken():
        raise EarmarkError("An agent that was woken cannot order another wake", way_out="Leave out --wake")
    thread = pause(project.dry_run(), request).thread if at_reset or (wish.wake and not wish.agent) else None
    if at_reset:
        until = _reset(project, thread, wish.ask)
    last = thread.last_session if thread else None
    agent = wish.agent or (last.transcript.agent if last else "")
    if wish.wake and agent not in AGENTS:
        raise EarmarkError("No agent has worked on this thread yet", way_out="Name the one to wake with --in")
    return hold.Terms(until, agent if wish.wake else "")


def _reset(project: Project, thread: Thread | None, ask: Callable[[str], str] | None) -> datetime:
    now = project.now()
    limited = [session for session in (thread.sessions if thread else []) if session.ending == "limit"]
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
