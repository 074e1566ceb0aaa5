"""Running the wakes that are due, while the user is away, and cancelling them."""

import os
from collections.abc import Container, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from earmark.holds import hold, wake_permissions
from earmark.holds.relay import WakeResult, retry_time, run_relay
from earmark.holds.wake_permissions import WakePermission
from earmark.model.errors import EarmarkError, Warn
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.system import processes
from earmark.system.notify import notify


def wake_due(only: Container[str] | None = None, *, warn: Warn = lambda _: None) -> list[WakeResult]:
    """Run the wakes that are due, in every project, and make sure that the others have a waiter.

    `only` limits this to the permissions with these ids.
    """
    due = []
    for permission in wake_permissions.read_all(warn):
        if only is not None and permission.id not in only:
            continue
        if permission.due <= datetime.now(UTC).timestamp():
            due.append(permission)
        else:
            wake_permissions.start_waiter(permission.id)

    results = []
    for permission in due:
        try:
            with _saved_environment(permission):
                result = _wake(Project(Path(permission.folder), warn=warn), permission)
        except (EarmarkError, OSError) as error:
            result = _retry_without_project(permission.id, str(error), warn)
        if result:
            results.append(result)
            is_first_wait = result.outcome == "postponed" and not permission.obstacle
            if is_first_wait or result.outcome in ("woke", "gave-up", "stood-down"):
                notify(f"earmark: {result.thread}", result.detail)
    return results


def cancel_wakes(project: Project, threads: list[Thread]) -> list[WakeResult]:
    """Cancel the threads' wakes, and stop any agent that was woken. The waiters end within a second."""
    results = []
    for thread in threads:
        permissions = hold.wakes_of(project, thread)
        for permission in permissions:
            hold.end_wake(project, thread, permission, "The wake was cancelled.")
        # Its waiter would stop it, but may have been killed, or have lost the wake to a new hold.
        if run := hold.live_run(project, thread):
            processes.stop_group_of(run.pid, run.process_created)
        if permissions or run:
            detail = "The wake is cancelled. Its hold and queue stay."
            results.append(WakeResult(thread.name, "cancelled", detail))
    return results


def _wake(project: Project, permission: WakePermission) -> WakeResult | None:
    if not project.store.local.is_dir():
        raise EarmarkError(
            f"There is no store at {project.store.path} any more", way_out="Hold the work again"
        )
    return run_relay(project, permission)


def _retry_without_project(permission_id: str, error: str, warn: Warn) -> WakeResult | None:
    """Schedule a retry, or give up, when the project cannot be opened or written."""
    # It is read again, since the relay may have got further before the error, or have been cancelled.
    if not (permission := wake_permissions.read(permission_id, warn)):
        return None
    attempts = permission.attempts + 1
    if not (retry_at := retry_time(datetime.now(UTC), attempts)):
        wake_permissions.remove(permission.id)
        return WakeResult(permission.folder, "gave-up", error)
    due = retry_at.timestamp()
    wake_permissions.write(replace(permission, attempts=attempts, due=due, started=None, obstacle=""))
    return WakeResult(permission.folder, "retrying", error)


@contextmanager
def _saved_environment(permission: WakePermission) -> Iterator[None]:
    """Set the environment variables as they were when the user asked for the wake."""
    original = dict(os.environ)
    for name, value in permission.environment.items():
        if name == "PATH":
            folders = value.split(os.pathsep) + original.get("PATH", "").split(os.pathsep)
            # An empty entry would stand for the project's folder.
            value = os.pathsep.join(folder for folder in dict.fromkeys(folders) if folder)
        if value:
            os.environ[name] = value
        else:
            os.environ.pop(name, None)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(original)
