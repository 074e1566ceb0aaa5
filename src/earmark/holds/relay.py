"""Running one wake: each of its agents in turn, for as long as they stop at usage limits.

A wake in one agent is a relay with nobody to hand over to. All that must outlive a kill is in the
wake's permission, so a new process goes on where the last one stopped.
"""

from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from earmark.agents import agent_title
from earmark.brief import wake_report
from earmark.holds import hold, obstacles, wake_permissions
from earmark.holds.deliver import delivery_lock
from earmark.holds.headless import HeadlessRun, RunResult
from earmark.holds.limits import ASSUMED_LENGTH, first_free
from earmark.holds.status import status_of
from earmark.holds.wake_permissions import WakePermission
from earmark.model.threads import Thread
from earmark.model.times import local_time
from earmark.project import Project
from earmark.sessions.save import catch_up

RETRY_MINUTES = (2, 5, 15, 30, 60, 60, 120, 120)
"""The waits between attempts. Together they outlast a five-hour usage limit."""

Outcome = Literal["woke", "postponed", "retrying", "gave-up", "stood-down", "running", "cancelled"]


class WakeResult(Struct, frozen=True):
    thread: str
    outcome: Outcome
    detail: str
    log: str = ""


def run_relay(project: Project, permission: WakePermission) -> WakeResult | None:
    """Run agents until the wake is over or has to wait. Return None if it was over already."""
    relay = _Relay(project, permission)
    # A wake that waits looks again and again. With the lock, it would get in the way of a user's resume.
    if permission.obstacle:
        with project.writing():
            if not relay.is_current():
                return None
            if result := relay.check():
                return result
    with delivery_lock(project, relay.thread) as acquired:
        if not acquired:
            return WakeResult(relay.thread.name, "running", "Another process is on it already.")
        while True:
            with project.writing():
                if not relay.is_current():
                    return None
                if result := relay.check():
                    return result
                relay.count_attempt()
            if result := relay.run_agent():
                return result


def retry_time(now: datetime, attempts: int) -> datetime | None:
    """Return when to try again after this many attempts, or None to give up."""
    if attempts > len(RETRY_MINUTES):
        return None
    return now + timedelta(minutes=RETRY_MINUTES[attempts - 1])


class _Relay:
    def __init__(self, project: Project, permission: WakePermission) -> None:
        self._project = project
        self._worktree = project
        """The project in the worktree that has the thread's branch."""
        self._permission = permission
        self._agent = permission.agent
        self._log = ""

    @property
    def thread(self) -> Thread:
        return self._project.threads.by_id(self._permission.thread)

    def is_current(self) -> bool:
        """Return whether the wake still stands as this process knows it.

        Another may have run or cancelled it.
        """
        if wake_permissions.read(self._permission.id, self._project.warn) != self._permission:
            return False
        if not hold.hold_of(self._project, self._permission):
            wake_permissions.remove(self._permission.id)
            return False
        return True

    def check(self) -> WakeResult | None:
        """Choose the agent and the worktree, or return why nothing may start now."""
        catch_up(self._project, self.thread)
        if run := hold.live_run(self._project, self.thread):
            return self._wait(f"{agent_title(run.agent)} is still working")
        self._close_unfinished_run()
        project, thread, permission = self._project, self.thread, self._permission
        ended_hold = hold.hold_of(project, permission)
        if ended_hold and (reason := obstacles.why_unwanted(project, thread, permission, ended_hold)):
            again = " again" if permission.attempts or permission.handovers else ""
            return self._end("stood-down", f"Not woken{again}: {reason}")
        if due := status_of(project, thread).until:
            return self._postpone(due, "a thread that it was merged with is still held")
        if permission.attempts > len(RETRY_MINUTES):
            return self._end("gave-up", "Gave up waking it: it was cut short again and again")

        self._agent, free_at = first_free(permission.agents, project.now(), permission.limits)
        if free_at > project.now():
            return self._postpone(free_at, "all its agents are at their limits")
        branch = permission.branch or thread.branch
        if not (worktree := obstacles.worktree_with(project, branch)):
            return self._wait(f"branch {branch} is not checked out")
        there = project if worktree == project.location.root else Project(worktree, warn=project.warn)
        if obstacle := obstacles.open_agent(there, thread, permission):
            return self._wait(obstacle)
        self._worktree = there
        return None

    def count_attempt(self) -> None:
        """Record the attempt before it runs, so that one which kills this process cannot repeat for ever."""
        now, attempts = self._project.now(), self._permission.attempts + 1
        retry_at = retry_time(now, attempts) or now + timedelta(minutes=RETRY_MINUTES[-1])
        self._update(agent=self._agent, attempts=attempts, due=retry_at.timestamp(), started=now, obstacle="")

    def run_agent(self) -> WakeResult | None:
        """Run the chosen agent, and return None if the work passes to the next."""
        permission = self._permission
        run = HeadlessRun(self._worktree, self.thread, self._agent, permission.id, self._is_cancelled).run()
        self._log = run.log
        what_happened = f"{agent_title(self._agent)} {run.outcome}"
        with self._project.writing():
            if run.kind == "answered":
                return self._finish(run)
            if run.kind == "cancelled":
                self._record_error(what_happened)
                return self._result("cancelled", f"{what_happened}.")
            if not wake_permissions.path(permission.id).exists():
                return self._end("stood-down", f"{what_happened}, and its hold has been lifted or replaced")
            # The agent may have begun another branch.
            self._update(sessions=wake_permissions.session_progress(self.thread), branch=self.thread.branch)
            if len(permission.agents) == 1 and run.kind != "unanswered":
                return self._retry(what_happened, not_before=run.resets)
            if run.kind == "limit":
                return self._hand_over(what_happened, run.resets)
            return self._end("gave-up", f"Gave up waking it: {what_happened}")

    def _finish(self, run: RunResult) -> WakeResult:
        if hold.hold_of(self._project, self._permission):
            hold.lift(self._project, self.thread)
        detail = f"{agent_title(self._agent)} carried on, and {run.outcome}."
        return self._result("woke", f"{detail} `earmark resume {self.thread.name}` tells what was done.")

    def _hand_over(self, what_happened: str, resets: datetime | None) -> WakeResult | None:
        permission, now = self._permission, self._project.now()
        if permission.handovers >= (most := wake_permissions.wake_settings().max_handovers):
            return self._end("gave-up", f"Gave up at `max_handovers`, which is {most}: {what_happened}")
        # A reset that has passed already must not send the work straight back.
        free_at = max(resets or now + ASSUMED_LENGTH, now + timedelta(minutes=RETRY_MINUTES[0]))
        limits = permission.limits | {self._agent: free_at}
        self._update(limits=limits, handovers=permission.handovers + 1, attempts=0, due=now.timestamp())
        return None

    def _retry(self, error: str, not_before: datetime | None) -> WakeResult:
        """Schedule the next attempt, or give up if this was the last."""
        now = self._project.now()
        if not (retry_at := retry_time(now, self._permission.attempts)):
            return self._end("gave-up", f"Gave up waking it: {error}")
        retry_at = max(retry_at, not_before or now)
        self._record_error(error)
        self._update(due=retry_at.timestamp(), started=None)
        return self._result("retrying", f"{error}. Next try: {local_time(retry_at, now)}.")

    def _postpone(self, due: datetime, obstacle: str) -> WakeResult:
        self._update(agent=self._agent, due=due.timestamp(), started=None, obstacle=obstacle)
        until = local_time(due, self._project.now())
        return self._result("postponed", f"The wake waits until {until}: {obstacle}.")

    def _wait(self, obstacle: str) -> WakeResult:
        """Leave the wake due while something is in its way. Its waiter keeps trying."""
        self._update(agent=self._agent, obstacle=obstacle, started=None)
        return self._result("postponed", f"The wake waits: {obstacle}.")

    def _end(self, outcome: Outcome, reason: str) -> WakeResult:
        self._record_error(reason)
        hold.end_wake(self._project, self.thread, self._permission, f"{reason}.")
        return self._result(outcome, f"{reason}.")

    def _close_unfinished_run(self) -> None:
        """Account for a run whose waiter was killed. If the agent was too, its work is taken up again."""
        report = wake_report.read(self._project, self.thread)
        if not report or report.wake != self._permission.id or (run := report.runs[-1]).outcome:
            return
        session = next((session for session in self.thread.sessions if session.key == run.session), None)
        run.outcome = "ended while earmark was not running"
        if session and session.ending == "cut-off":
            progress = wake_permissions.session_progress(self.thread)[session.key]
            self._update(sessions=self._permission.sessions | {session.key: progress})
            run.outcome = "was cut short"
        wake_report.write(self._project, self.thread, report)

    def _is_cancelled(self) -> bool:
        if wake_permissions.path(self._permission.id).exists():
            return False
        # A cancellation leaves the hold. A new hold replaces it too, and is no reason to stop.
        with self._project.writing():
            return hold.hold_of(self._project, self._permission) is not None

    def _update(self, **changes: object) -> None:
        """Change the permission. Call it while `writing`, or it could undo a cancellation."""
        if (changed := replace(self._permission, **changes)) != self._permission:
            self._permission = changed
            wake_permissions.write(changed)

    def _record_error(self, error: str) -> None:
        """Write the error on the hold, where `list` and `status` show it."""
        if ended_hold := hold.hold_of(self._project, self._permission):
            hold.write(self._project.store, replace(ended_hold, error=error))

    def _result(self, outcome: Outcome, detail: str) -> WakeResult:
        return WakeResult(self.thread.name, outcome, detail, self._log)
