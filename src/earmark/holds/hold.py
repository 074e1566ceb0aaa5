"""Holding a thread, and lifting the hold."""

import os
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from earmark.agents import AGENTS
from earmark.config import read_settings, user_file
from earmark.holds import hold_files, queue_files, wake_permissions
from earmark.holds.hold_files import Hold
from earmark.holds.wake_permissions import Consent, Progress
from earmark.model.errors import EarmarkError
from earmark.model.items import random_id
from earmark.model.text import ago, one_line
from earmark.model.threads import Thread
from earmark.model.times import local_time, time_left
from earmark.project import Project
from earmark.store.location import real
from earmark.system.detach import detach

WOKEN = "EARMARK_WAKE"
"""Set for an agent that a wake started, and so for its hooks and its shell."""


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """`[holds]` in the user's own file. A project has no say in what is started, or how."""

    wake_at_limit: bool = False
    arguments: dict[str, list[str]] = {}
    """For a woken agent, by its name."""


class Terms(Struct, frozen=True):
    until: datetime | None
    wake_in: str = ""
    """The agent to start when the hold ends, if any."""


class Waiting(Struct, frozen=True, kw_only=True):
    held: bool = False
    until: datetime | None = None
    """None unless it is held until a time."""
    queued: int = 0
    wake: Consent | None = None
    fault: str = ""

    def report(self) -> dict[str, object]:
        return {"held": self.held, "held_until": self.until, "queued": self.queued}


def is_woken() -> bool:
    return bool(os.environ.get(WOKEN))


def settings() -> Settings:
    found = read_settings(Settings, "holds")
    if unknown := [name for name in found.arguments if name not in AGENTS]:
        raise EarmarkError(
            f"[holds.arguments] of {user_file()} has {one_line(unknown[0], 40)!r}, which is no agent",
            way_out=f"Keep only {', '.join(AGENTS)} there; other settings go above it",
        )
    return found


def hold(project: Project, thread: Thread, terms: Terms) -> bool:
    """False if the thread is held already: that hold stays as it is."""
    with project.writing():
        thread = project.threads.by_id(thread.id)
        if waiting(project, thread).held:
            return False
        if project.is_dry_run:
            return True
        lift(project, thread)
        new = Hold(id=random_id(), thread=thread.id, until=terms.until)
        # The consent comes first: without its hold it starts nothing, and a second run can finish the job.
        if terms.wake_in and terms.until:
            _consent(project, thread, new, terms.wake_in, terms.until)
        hold_files.write(project.store, new)
    return True


def lift(project: Project, thread: Thread) -> None:
    """End the hold and its wake, and leave the queue."""
    with project.writing():
        for lifted in [] if project.is_dry_run else hold_files.read(project.store, thread.ids):
            wake_permissions.remove(wake_permissions.id_for(project.store, lifted))
            hold_files.remove(project.store, lifted)


def waiting(project: Project, thread: Thread) -> Waiting:
    found = hold_files.read(project.store, thread.ids)
    ends = [one.until for one in found if one.lasts(project.now())]
    return Waiting(
        held=bool(ends),
        until=max(filter(None, ends)) if ends and all(ends) else None,
        queued=queue_files.length(project.store, thread.ids),
        wake=next(iter(wakes_of(project, thread)), None),
        fault=next((one.fault for one in found if one.fault), ""),
    )


def wakes_of(project: Project, thread: Thread) -> list[Consent]:
    ids = [wake_permissions.id_for(project.store, one) for one in hold_files.read(project.store, thread.ids)]
    return [consent for one in ids if (consent := wake_permissions.read(one, project.warn))]


def waiting_threads(project: Project) -> list[tuple[Thread, Waiting]]:
    """Those with a hold, a wake or a queue. If there is none, no record is read."""
    ids = {
        *hold_files.held_ids(project.store),
        *(entry.thread for entry in queue_files.entries(project.store, None)),
    }
    threads = {thread.id: thread for thread in map(project.threads.by_id, ids)} if ids else {}
    found = [(thread, waiting(project, thread)) for thread in threads.values()]
    return sorted((pair for pair in found if pair[1] != Waiting()), key=lambda pair: pair[0].name)


def badge(state: Waiting, now: datetime) -> str:
    """`1h30m left, then wakes Codex (2 queued)`; empty if nothing waits."""
    parts = [f"{time_left(state.until - now)} left"] if state.until else []
    parts += [one_line(state.fault)] if state.fault else []
    if wake := state.wake:
        agent, due = AGENTS[wake.agent], datetime.fromtimestamp(wake.due, now.tzinfo)
        if state.held:
            parts.append(f"then wakes {agent}")
        elif wake.started:
            parts = [f"woke {agent} {ago(now - wake.started)}"]
        else:
            parts.append(
                f"next try in {time_left(due - now)}" if due > now else f"due to wake {agent}: earmark wake"
            )
    return " ".join(filter(None, [", ".join(parts), f"({state.queued:,} queued)" if state.queued else ""]))


def until_when(until: datetime | None, now: datetime) -> str:
    return (
        f"until {local_time(until, now)} ({time_left(until - now)} from now)"
        if until
        else "until you resume it"
    )


def progress_of(thread: Thread) -> dict[str, Progress]:
    return {s.key: Progress(s.prompts, s.calls, s.ending == "limit") for s in thread.sessions}


def home_of(project: Project, thread: Thread) -> Path:
    """The folder where the thread's last session started, if that is in this worktree."""
    started_in = session.transcript.cwd if (session := thread.last_session) else ""
    return real(Path(started_in)) if project.location.owns(started_in) else project.location.root


def start_waiter(consent_id: str) -> None:
    """Harmless if one is waiting already: the second ends at once."""
    file = wake_permissions.path(consent_id)
    detach("earmark.holds.waiter", str(file), folder=file.parent)


def _consent(project: Project, thread: Thread, held: Hold, agent: str, due: datetime) -> None:
    from earmark.agents.launching import launcher, program

    try:
        program(agent)
    except EarmarkError as error:
        project.warn(f"{error.cause}, so the wake will fail. {error.way_out}")
    kept = ["PATH", "EARMARK_DIR", "XDG_CONFIG_HOME"]
    kept += [name for other in AGENTS for name in launcher(other).HOME_VARIABLES]
    consent = Consent(
        id=wake_permissions.id_for(project.store, held),
        thread=thread.id,
        agent=agent,
        folder=str(home_of(project, thread)),
        due=due.timestamp(),
        sessions=progress_of(thread),
        environment={name: os.environ.get(name, "") for name in kept}
        | ({"EARMARK_DIR": str(project.store.path)} if os.environ.get("EARMARK_DIR") else {}),
    )
    wake_permissions.write(consent)
    start_waiter(consent.id)
