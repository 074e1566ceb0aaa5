"""Starting an agent on a thread when its hold ends, while the user is away."""

import os
import subprocess
import tempfile
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import IO, Literal

from msgspec import Struct
from msgspec.structs import replace

from earmark.agents import agent_title, launching
from earmark.git import repository
from earmark.holds import hold, wake_permissions
from earmark.holds.deliver import delivery_lock
from earmark.holds.hold import Hold
from earmark.holds.launch import Launch, may_be_open, resumable_session
from earmark.holds.wake_permissions import SessionProgress, WakePermission
from earmark.model.errors import EarmarkError, Warn
from earmark.model.limits import MIB
from earmark.model.records import record_id
from earmark.model.sessions import Session
from earmark.model.text import one_line, strip_control_chars
from earmark.model.threads import Thread
from earmark.model.times import local_time
from earmark.project import Project
from earmark.redact import redact
from earmark.sessions.find import refreshed
from earmark.sessions.save import catch_up, save_session
from earmark.sessions.status import session_status
from earmark.system import files, processes
from earmark.system.notify import notify

RETRY_MINUTES = (2, 5, 15, 30, 60, 60, 120, 120)
"""The waits between attempts. Together they outlast a five-hour usage limit."""
_INSTRUCTION = (
    "The hold on this work has ended, and the user is away. Carry on from where it stopped. "
    "What was waiting for the user's approval or answer must go on waiting."
)

Outcome = Literal["woke", "postponed", "retrying", "gave-up", "stood-down", "running", "cancelled"]


class WakeResult(Struct, frozen=True):
    thread: str
    outcome: Outcome
    detail: str
    log: str = ""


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
            result = _retry_without_project(permission, str(error))
        if result:
            results.append(result)
            is_first_wait = result.outcome == "postponed" and not permission.obstacle
            if is_first_wait or result.outcome in ("woke", "gave-up", "stood-down"):
                notify(f"earmark: {result.thread}", result.detail)
    return results


def cancel_wakes(project: Project, threads: list[Thread]) -> list[WakeResult]:
    """Cancel the threads' wakes. Their waiters, and any agent that was woken, end within a second."""
    results = []
    for thread in threads:
        for permission in hold.wakes_of(project, thread):
            with project.writing():
                wake_permissions.remove(permission.id)
            detail = "The wake is cancelled. Its hold and queue stay."
            results.append(WakeResult(thread.name, "cancelled", detail))
    return results


def _wake(project: Project, permission: WakePermission) -> WakeResult | None:
    """Make one attempt. Return None if the wake turns out to be over already."""
    if not project.store.local.is_dir():
        raise EarmarkError(
            f"There is no store at {project.store.path} any more", way_out="Hold the work again"
        )
    thread = project.threads.by_id(permission.thread)
    # A wake that waits looks again and again. With the lock, it would get in the way of a user's resume.
    if permission.obstacle and not isinstance(checked := _check(project, permission), _Attempt):
        return checked
    with delivery_lock(project, thread) as acquired:
        if not acquired:
            return WakeResult(thread.name, "running", "Another process is on it already.")
        with project.writing():
            checked = _check(project, permission)
            if not isinstance(checked, _Attempt):
                return checked
            checked.count()
        return checked.run()


def _check(project: Project, permission: WakePermission) -> "_Attempt | WakeResult | None":
    """Return the attempt if it may run now, else why not, or None if the wake is over."""
    with project.writing():
        # Another process may have run this wake since the permission was read.
        if wake_permissions.read(permission.id, project.warn) != permission:
            return None
        ended_hold = _hold_of(project, permission)
        if not ended_hold:
            wake_permissions.remove(permission.id)
            return None
        catch_up(project, project.threads.by_id(permission.thread))
        attempt = _Attempt(project, permission, ended_hold)
        result = attempt.skip_if_unwanted() or attempt.postpone_if_early() or attempt.wait_if_blocked()
        return result or attempt


class _Attempt:
    def __init__(self, project: Project, permission: WakePermission, ended_hold: Hold) -> None:
        self._project = project
        self._permission = permission
        self._hold = ended_hold
        self._log_path = ""
        self._worktree: Path | None = None
        """Where the thread's branch is, if it has moved to another worktree."""

    @property
    def _thread(self) -> Thread:
        return self._project.threads.by_id(self._permission.thread)

    def skip_if_unwanted(self) -> WakeResult | None:
        if any(self._has_continued(session) for session in self._thread.sessions):
            return self._end("stood-down", "Not woken: its session has gone on by itself")
        if self._thread.status == "done":
            return self._end("stood-down", "Not woken: the thread is done")
        status = hold.status_of(self._project, self._thread)
        if status.held and not status.until:
            return self._end("stood-down", "Not woken: it was merged with a thread that is still held")
        return None

    def postpone_if_early(self) -> WakeResult | None:
        """Postpone the wake while a merged thread's hold lasts."""
        due = hold.status_of(self._project, self._thread).until
        if not due:
            return None
        _reschedule(self._permission, due)
        return self._result("postponed", f"Postponed to {local_time(due, self._project.now())}.")

    def wait_if_blocked(self) -> WakeResult | None:
        """Leave the wake due while something is in its way. Its waiter keeps trying."""
        obstacle = self._find_worktree() or self._live_session()
        if not obstacle:
            return None
        if obstacle != self._permission.obstacle:
            wake_permissions.write(replace(self._permission, obstacle=obstacle, started=None))
        return self._result("postponed", f"The wake waits: {obstacle}.")

    def _find_worktree(self) -> str:
        """Find the worktree that has the thread's branch. If none has, return that as the obstacle."""
        project = self._project
        root, branch = project.location.root, self._permission.branch or self._thread.branch
        # An agent records a detached head as `HEAD`, and earmark stores the name of a branch redacted.
        if not project.location.git_folder or branch in ("", "HEAD", redact(repository.current_branch(root))):
            return ""
        for folder, checked_out in repository.worktrees(root).items():
            if redact(checked_out) == branch and folder.is_dir():
                self._worktree = folder
                return ""
        return f"branch {branch} is not checked out"

    def _live_session(self) -> str:
        """Return a sentence on an agent that is open in the worktree or on the thread, if there is one."""
        location = Project(self._worktree).location if self._worktree else self._project.location
        live = [agent for agent, folder in launching.running() if location.owns(folder)]
        live += [session.transcript.agent for session in self._thread.sessions if may_be_open(session)]
        return f"a session of {agent_title(live[0])} is still open" if live else ""

    def count(self) -> None:
        """Record the attempt before it runs, so that one which kills this process cannot repeat for ever."""
        now = self._project.now()
        attempts = self._permission.attempts + 1
        retry_at = _retry_time(now, attempts) or now + timedelta(minutes=RETRY_MINUTES[-1])
        self._permission = replace(
            self._permission, attempts=attempts, due=retry_at.timestamp(), started=now, obstacle=""
        )
        wake_permissions.write(self._permission)

    def run(self) -> WakeResult:
        """Run the agent, save what it did, and schedule a retry if it failed."""
        if self._permission.attempts > len(RETRY_MINUTES) + 1:
            return self._retry("The wake was cut short again and again")
        if self._worktree:
            self._project = Project(self._worktree, warn=self._project.warn)
        with tempfile.TemporaryFile() as output:
            try:
                reopened = resumable_session(self._project, self._thread, self._permission.agent)
                launch, process = self._start_agent(reopened, output)
                was_stopped = self._wait_for_agent(launch, process)
                if not was_stopped and launch.failed_to_reopen(process):
                    launch.delivery.mark_unsent()
                    launch, process = self._start_agent(None, output)
                    was_stopped = self._wait_for_agent(launch, process)
            except EarmarkError as error:
                return self._retry(error.cause)
            last_line = self._write_log(output)
        session = self._save_session(launch)
        if process.returncode and not launch.transcript:
            launch.delivery.mark_unsent()

        agent = agent_title(self._permission.agent)
        if was_stopped:
            return self._end("cancelled", f"{agent} was stopped by `wake --cancel`")
        if session and session.ending == "limit":
            return self._retry(f"{agent} is at its usage limit", not_before=session.resets)
        if process.returncode:
            reason = last_line or f"exit {process.returncode}"
            return self._retry(f"{agent} failed: {reason}")
        with self._project.writing():
            launch.delivery.mark_delivered()
            if _hold_of(self._project, self._permission):
                hold.lift(self._project, self._thread)
        return self._result(
            "woke", f"{agent} carried on. `earmark resume {self._thread.name}` tells what it did."
        )

    def _has_continued(self, session: Session) -> bool:
        """Whether the session has done more work since the hold was placed."""
        if session.ending == "limit":
            return False
        before = self._permission.sessions.get(session.key, SessionProgress())
        if before.limited or session.prompts > before.prompts:
            return True
        # The turn that placed the hold may call more tools, but it does so before the hold ends.
        updated_after_hold = self._hold.until and session.updated and session.updated > self._hold.until
        return bool(updated_after_hold) and session.calls > before.calls

    def _start_agent(
        self, session: Session | None, output: IO[bytes]
    ) -> tuple[Launch, subprocess.Popen[bytes]]:
        agent = self._permission.agent
        launch = Launch(self._project, self._thread, agent, session, headless=True, instruction=_INSTRUCTION)
        arguments = wake_permissions.wake_settings().arguments.get(agent, [])
        return launch, launch.start(arguments, output=output, is_wake=True)

    def _wait_for_agent(self, launch: Launch, process: subprocess.Popen[bytes]) -> bool:
        """Wait until the agent ends, or stop it if the wake is cancelled. Return whether it was stopped."""
        try:
            launch.wait_for_session(process, self._is_cancelled)
            while process.poll() is None and not self._is_cancelled():
                with suppress(subprocess.TimeoutExpired):
                    process.wait(1)
            return process.poll() is None
        finally:
            processes.stop_group(process)

    def _is_cancelled(self) -> bool:
        if wake_permissions.path(self._permission.id).exists():
            return False
        # A cancellation leaves the hold. A new hold replaces it too, and is no reason to stop.
        with self._project.writing():
            return _hold_of(self._project, self._permission) is not None

    def _write_log(self, output: IO[bytes]) -> str:
        """Save the end of the agent's output, redacted, and return its last line."""
        size = output.seek(0, os.SEEK_END)
        output.seek(max(0, size - MIB))
        text = redact(strip_control_chars(output.read().decode(errors="replace")))
        name = f"{record_id(self._project.now())}-{self._permission.thread}.log"
        path = self._project.store.local / "wakes" / name
        files.write_atomic(path, text.encode())
        self._log_path = str(path)
        return one_line(text.strip().rpartition("\n")[2], 100)

    def _save_session(self, launch: Launch) -> Session | None:
        if not launch.transcript:
            return None
        transcript = refreshed(launch.transcript) or launch.transcript
        save_session(self._project, transcript, "wake")
        return session_status(self._project, transcript)

    def _retry(self, error: str, not_before: datetime | None = None) -> WakeResult:
        """Schedule the next attempt, or give up if this was the last."""
        now = self._project.now()
        retry_at = _retry_time(now, self._permission.attempts)
        if not retry_at:
            return self._end("gave-up", f"Gave up waking it: {error}")
        if not_before:
            retry_at = max(retry_at, not_before)
        with self._project.writing():
            self._record_error(error)
            if wake_permissions.path(self._permission.id).exists():
                progress = wake_permissions.session_progress(self._thread)
                branch = self._thread.branch  # The agent may have begun another.
                _reschedule(replace(self._permission, sessions=progress, branch=branch), retry_at)
        return self._result("retrying", f"{error}. Next try: {local_time(retry_at, now)}.")

    def _end(self, outcome: Outcome, reason: str) -> WakeResult:
        with self._project.writing():
            self._record_error(reason)
            wake_permissions.remove(self._permission.id)
        return self._result(outcome, f"{reason}.")

    def _record_error(self, error: str) -> None:
        """Write the error on the hold, where `list` and `status` show it."""
        if _hold_of(self._project, self._permission):
            hold.write(self._project.store, replace(self._hold, error=error))

    def _result(self, outcome: Outcome, detail: str) -> WakeResult:
        return WakeResult(self._thread.name, outcome, detail, self._log_path)


def _retry_without_project(permission: WakePermission, error: str) -> WakeResult:
    """Schedule a retry, or give up, when the project cannot be opened or written."""
    attempts = permission.attempts + 1
    retry_at = _retry_time(datetime.now(UTC), attempts)
    if not retry_at:
        wake_permissions.remove(permission.id)
        return WakeResult(permission.folder, "gave-up", error)
    _reschedule(replace(permission, attempts=attempts), retry_at)
    return WakeResult(permission.folder, "retrying", error)


def _retry_time(now: datetime, attempts: int) -> datetime | None:
    """Return when to try again after this many attempts, or None to give up."""
    if attempts > len(RETRY_MINUTES):
        return None
    return now + timedelta(minutes=RETRY_MINUTES[attempts - 1])


def _reschedule(permission: WakePermission, due: datetime) -> None:
    wake_permissions.write(replace(permission, due=due.timestamp(), started=None, obstacle=""))


def _hold_of(project: Project, permission: WakePermission) -> Hold | None:
    """Return the hold that the permission was granted for, unless it has been lifted or replaced."""
    for found in hold.read(project.store, [permission.thread]):
        if wake_permissions.id_for(project.store, found.id) == permission.id:
            return found
    return None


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
