"""What waits on a thread: its hold, its wake and its queue."""

from datetime import datetime

from msgspec import Struct

from earmark.agents import agent_title
from earmark.holds import queue, wake_permissions
from earmark.holds.hold import either, read, thread_ids, wakes_of
from earmark.holds.wake_permissions import WakePermission
from earmark.model.text import ago, one_line
from earmark.model.threads import Thread
from earmark.model.times import time_left
from earmark.project import Project


class HoldStatus(Struct, frozen=True, kw_only=True):
    """A thread's hold, wake and queue at one moment."""

    held: bool = False
    until: datetime | None = None
    """None unless it is held until a time."""
    queued: int = 0
    wake: WakePermission | None = None
    error: str = ""

    def report(self) -> dict[str, object]:
        return {"held": self.held, "held_until": self.until, "queued": self.queued}


def status_of(project: Project, thread: Thread) -> HoldStatus:
    holds = read(project.store, thread.ids)
    ends = [hold.until for hold in holds if hold.lasts_beyond(project.now())]
    return HoldStatus(
        held=bool(ends),
        until=None if None in ends else max(filter(None, ends), default=None),
        queued=queue.length(project, thread),
        wake=next(iter(wakes_of(project, thread)), None),
        error=next((hold.error for hold in holds if hold.error), ""),
    )


def all_statuses(project: Project) -> list[tuple[Thread, HoldStatus]]:
    """Return the threads that have a hold, a wake or a queue, by name. With none, no record is read."""
    threads = {}
    for thread_id in {*thread_ids(project.store), *queue.thread_ids(project)}:
        thread = project.threads.by_id(thread_id)
        threads[thread.id] = thread  # Merged threads have several ids.
    found = []
    for thread in sorted(threads.values(), key=lambda thread: thread.name):
        status = status_of(project, thread)
        if status != HoldStatus():
            found.append((thread, status))
    return found


def badge(status: HoldStatus, now: datetime) -> str:
    """Return a summary such as `1h30m left, then wakes Codex (2 queued)`, or nothing if nothing waits."""
    parts = []
    if status.until:
        parts.append(f"{time_left(status.until - now)} left")
    if status.error:
        parts.append(one_line(status.error))
    if wake := status.wake:
        agent = either(wake.agents)
        due = datetime.fromtimestamp(wake.due, now.tzinfo)
        if not status.error and not wake.started and (reason := wake_permissions.why_it_cannot_run(wake)):
            parts.append(f"cannot wake {agent}: {reason}")
        elif status.held:
            parts.append(f"then wakes {agent}")
        elif wake.obstacle and due > now:
            parts = [f"wakes {agent_title(wake.agent)} in {time_left(due - now)}: {one_line(wake.obstacle)}"]
        elif wake.obstacle:
            parts = [f"waits to wake {agent}: {one_line(wake.obstacle)}"]
        elif wake.started:
            parts = [f"woke {agent_title(wake.agent)} {ago(now - wake.started)}"]
        elif due > now:
            parts.append(f"next try in {time_left(due - now)}")
        else:
            parts.append(f"due to wake {agent}: earmark wake")
    queued = f"({status.queued:,} queued)" if status.queued else ""
    return f"{', '.join(parts)} {queued}".strip()


def status_line(thread: Thread, status: HoldStatus, now: datetime) -> str:
    return one_line(f"{'⏸' if status.held else ''} {thread.name} {badge(status, now)}")
