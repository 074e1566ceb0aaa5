"""Placing a hold on a thread, and lifting it.

A hold is one file, named for the id that its thread had when it was placed.
"""

import os
from collections.abc import Container, Sequence
from datetime import datetime
from pathlib import Path

from msgspec import Struct, field

from earmark.agents import agent_title
from earmark.brief import wake_report
from earmark.holds import wake_permissions
from earmark.holds.wake_permissions import WakePermission
from earmark.model.errors import EarmarkError
from earmark.model.items import random_id
from earmark.model.threads import Thread
from earmark.model.times import local_time, time_left
from earmark.project import Project
from earmark.store.store import Store
from earmark.system import files, processes


class Hold(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A stored hold. It stays on disk after its time is up, until the thread is resumed."""

    id: str
    thread: str
    until: datetime | None = None
    """None means until the thread is resumed."""
    error: str = field(default="", name="fault")
    """Why the last wake did not continue the work."""

    def lasts_beyond(self, moment: datetime) -> bool:
        return self.until is None or self.until > moment


class Terms(Struct, frozen=True):
    """When a new hold ends, and what happens then."""

    until: datetime | None
    wake_in: tuple[str, ...] = ()
    """The agents of which one is started when the hold ends."""
    limits: dict[str, datetime] = {}
    left_open: str = ""
    """See `WakePermission` for these two."""


def place(project: Project, thread: Thread, terms: Terms) -> bool:
    """Hold the thread. If it is held already, leave that hold as it is and return False."""
    with project.writing():
        thread = project.threads.by_id(thread.id)
        if any(hold.lasts_beyond(project.now()) for hold in read(project.store, thread.ids)):
            return False
        if project.is_dry_run:
            return True
        lift(project, thread)
        new_hold = Hold(id=random_id(), thread=thread.id, until=terms.until)
        # The permission comes first: without its hold it starts nothing, and a second run can finish the job.
        if terms.wake_in and terms.until:
            wake_permissions.grant(
                project,
                thread,
                new_hold.id,
                terms.wake_in,
                terms.until,
                limits=terms.limits,
                left_open=terms.left_open,
            )
        write(project.store, new_hold)
    return True


def lift(project: Project, thread: Thread) -> None:
    """End the hold and its wake. The queue stays."""
    if project.is_dry_run:
        return
    with project.writing():
        store = project.store
        for lifted in read(store, thread.ids):
            wake_permissions.remove(wake_permissions.id_for(store, lifted.id))
            (folder(store) / f"{lifted.thread}.json").unlink(missing_ok=True)
            files.sync_folder(folder(store))


def wakes_of(project: Project, thread: Thread) -> list[WakePermission]:
    found = []
    for hold in read(project.store, thread.ids):
        if permission := wake_permissions.read(wake_permissions.id_for(project.store, hold.id), project.warn):
            found.append(permission)
    return found


def hold_of(project: Project, permission: WakePermission) -> Hold | None:
    """Return the hold that the permission was granted for, unless it has been lifted or replaced."""
    for found in read(project.store, [permission.thread]):
        if wake_permissions.id_for(project.store, found.id) == permission.id:
            return found
    return None


def end_wake(project: Project, thread: Thread, permission: WakePermission, why: str) -> None:
    """End a wake and leave its hold. If an agent has run for it, the next brief says `why`."""
    with project.writing():
        report = wake_report.read(project, thread)
        if report and report.wake == permission.id:
            report.ending = why
            wake_report.write(project, thread, report)
        wake_permissions.remove(permission.id)


def live_run(project: Project, thread: Thread) -> wake_report.Run | None:
    """Return the run of a woken agent whose process is still there. Its waiter may be gone."""
    report = wake_report.read(project, thread)
    last = report.runs[-1] if report and report.runs else None
    is_live = last and not last.outcome and processes.is_running(last.pid, last.process_created)
    return last if is_live else None


def either(agents: Sequence[str]) -> str:
    """Return words such as `Claude Code, Codex or Pi`."""
    *others, last = map(agent_title, agents)
    return f"{', '.join(others)} or {last}" if others else last


def until_when(until: datetime | None, now: datetime) -> str:
    """Return the words that follow "held", such as `until 15:30 CET (2h from now)`."""
    if until is None:
        return "until you resume it"
    return f"until {local_time(until, now)} ({time_left(until - now)} from now)"


def folder(store: Store) -> Path:
    return store.local / "holds"


def thread_ids(store: Store) -> list[str]:
    """Return the ids of the threads that have a hold, whether or not its time is up."""
    names = os.listdir(folder(store)) if folder(store).is_dir() else []
    return sorted(name.removesuffix(".json") for name in names if name.endswith(".json"))


def read(store: Store, ids: Container[str]) -> list[Hold]:
    """Return the holds under these thread ids. A thread has several if held threads were merged."""
    holds = [_read_one(store, thread_id) for thread_id in thread_ids(store) if thread_id in ids]
    return [hold for hold in holds if hold]


def write(store: Store, hold: Hold) -> None:
    store.write_local(f"holds/{hold.thread}", hold)


def _read_one(store: Store, thread_id: str) -> Hold | None:
    try:
        hold = store.read_local(f"holds/{thread_id}", Hold)
        if hold and (hold.thread != thread_id or (hold.until and not hold.until.tzinfo)):
            raise EarmarkError(f"A hold in {folder(store)} is damaged", way_out="Resume its thread")
    except EarmarkError as error:
        store.warn(f"{error.cause}. The thread counts as held until it is resumed")
        return Hold(id="", thread=thread_id)
    return hold
