"""Carrying a thread on when its hold ends, with nobody there."""

import os
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from earmark.holds import hold as holds
from earmark.holds import wake_permissions
from earmark.holds.deliver import delivering
from earmark.holds.wake_attempt import Attempt, Woken, hold_of, reschedule, retry_time
from earmark.holds.wake_permissions import Consent
from earmark.model.errors import EarmarkError, Warn
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.sessions.save import catch_up
from earmark.system.notify import notify


def wake_due(
    only: Container[str] | None = None,
    *,
    warn: Warn = lambda _: None,
    now: Callable[[], datetime] = lambda: datetime.now(UTC),
) -> list[Woken]:
    """Run the wakes that are due, in every project, and see that the others have a waiter."""
    wanted = [consent for consent in wake_permissions.every(warn) if only is None or consent.id in only]
    due = [consent for consent in wanted if consent.due <= now().timestamp()]
    for consent in wanted:
        if consent not in due:
            holds.start_waiter(consent.id)
    done = []
    for consent in due:
        try:
            with _environment_of(consent):
                woken = _wake(Project(Path(consent.folder), warn=warn, now=now), consent)
        except (EarmarkError, OSError) as error:
            # The project cannot be opened or written, so the reason cannot be left there.
            again = retry_time(now(), consent.attempts + 1)
            reschedule(replace(consent, attempts=consent.attempts + 1), again)
            woken = Woken(consent.folder, "retrying" if again else "gave-up", str(error))
        if woken and woken.outcome in ("woke", "gave-up", "stood-down"):
            notify(f"earmark: {woken.thread}", woken.detail)
        done += [woken] if woken else []
    return done


def cancel(project: Project, threads: list[Thread]) -> list[Woken]:
    """Holds and queues stay. The waiters, and any agent that was woken, end within a second."""
    cancelled = []
    for thread in threads:
        for consent in holds.wakes_of(project, thread):
            with project.writing():
                wake_permissions.remove(consent.id)
            cancelled.append(
                Woken(thread.name, "cancelled", "The wake is cancelled. Its hold and queue stay.")
            )
    return cancelled


def _wake(project: Project, consent: Consent) -> Woken | None:
    if not project.store.local.is_dir():
        raise EarmarkError(
            f"There is no store at {project.store.path} any more", way_out="Hold the work again"
        )
    thread = project.threads.by_id(consent.thread)
    with delivering(project, thread) as alone:
        if not alone:
            return Woken(thread.name, "running", "Another process is on it already.")
        with project.writing():
            # Another waker may have finished since the consent was read.
            if wake_permissions.read(consent.id, project.warn) != consent:
                return None
            if not (hold := hold_of(project, consent)):
                wake_permissions.remove(consent.id)
                return None
            catch_up(project, thread)
            attempt = Attempt(project, consent, hold)
            if obstacle := attempt.obstacle():
                return obstacle
            attempt.begin()
        return attempt.run()


@contextmanager
def _environment_of(consent: Consent) -> Iterator[None]:
    before = dict(os.environ)
    for name, value in consent.environment.items():
        os.environ.pop(name, None)
        if name == "PATH":
            # An empty entry would stand for the project's folder.
            folders = os.pathsep.join([value, before.get(name, "")]).split(os.pathsep)
            value = os.pathsep.join(dict.fromkeys(filter(None, folders)))
        if value:
            os.environ[name] = value
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
