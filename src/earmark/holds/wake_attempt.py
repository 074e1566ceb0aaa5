"""One attempt to wake a thread: whether to, the run itself, and what follows from how it ended."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from datetime import datetime, timedelta
from typing import IO, Literal

from msgspec import Struct
from msgspec.structs import replace

from earmark.agents import AGENTS
from earmark.holds import hold as holds
from earmark.holds import hold_files as stored_holds
from earmark.holds import wake_permissions
from earmark.holds.hold_files import Hold
from earmark.holds.launch import Launch, is_open, own_session
from earmark.holds.wake_permissions import Consent, Progress
from earmark.model.errors import EarmarkError
from earmark.model.limits import MIB
from earmark.model.records import record_id
from earmark.model.sessions import Session
from earmark.model.text import one_line, strip_control_chars
from earmark.model.threads import Thread
from earmark.model.times import local_time
from earmark.project import Project
from earmark.redact import redact
from earmark.sessions.find import refreshed
from earmark.sessions.save import save_session, session_status
from earmark.system import files

RETRY_MINUTES = (2, 5, 15, 30, 60, 60, 120, 120)
"""In all a little longer than a five-hour limit lasts."""
OWN_RESTART = timedelta(minutes=3)
"""How long after a reset an open session gets to go on by itself, as Claude Code's does."""
_INSTRUCTION = (
    "The hold on this work has ended, and the user is away. Carry on from where it stopped. "
    "What was waiting for the user's approval or answer must go on waiting."
)

Outcome = Literal["woke", "postponed", "retrying", "gave-up", "stood-down", "running", "cancelled"]


class Woken(Struct, frozen=True):
    thread: str
    outcome: Outcome
    detail: str
    log: str = ""


class Attempt:
    def __init__(self, project: Project, consent: Consent, hold: Hold) -> None:
        self._project, self._consent, self._hold = project, consent, hold
        self._agent = AGENTS[consent.agent]
        self._log = ""

    @property
    def _thread(self) -> Thread:
        return self._project.threads.by_id(self._consent.thread)

    def obstacle(self) -> Woken | None:
        """Why no agent should be started now."""
        now, state = self._project.now(), holds.waiting(self._project, self._thread)
        if any(map(self._has_gone_on, self._thread.sessions)):
            return self._end("stood-down", "Not woken: its session has gone on by itself")
        if self._thread.status == "done":
            return self._end("stood-down", "Not woken: the thread is done")
        if state.held and not state.until:
            return self._end("stood-down", "Not woken: it was merged with a thread that is still held")
        later = [state.until] if state.until else []
        for session in self._thread.sessions:
            just_reset = session.resets and session.resets <= now < session.resets + OWN_RESTART
            if session.ending == "limit" and session.resets and just_reset and is_open(session):
                later.append(session.resets + OWN_RESTART)
        if later:
            reschedule(self._consent, max(later))
            return Woken(self._thread.name, "postponed", f"Postponed to {local_time(max(later), now)}.")
        return None

    def begin(self) -> None:
        """Count the attempt first, so that one which kills its waker cannot repeat for ever."""
        now, attempts = self._project.now(), self._consent.attempts + 1
        again = retry_time(now, attempts) or now + timedelta(minutes=RETRY_MINUTES[-1])
        self._consent = replace(self._consent, attempts=attempts, due=again.timestamp(), started=now)
        wake_permissions.write(self._consent)

    def run(self) -> Woken:
        project, agent = self._project, self._consent.agent
        if self._consent.attempts > len(RETRY_MINUTES) + 1:
            return self._failed("The wake was cut short again and again")
        own = own_session(project, self._thread, agent)
        with tempfile.TemporaryFile() as output:
            try:
                reopened = None if own and is_open(own) else own
                launch = Launch(
                    project, self._thread, agent, reopened, headless=True, instruction=_INSTRUCTION
                )
                arguments = holds.settings().arguments.get(agent, [])
                process = launch.start(arguments, output=output, unattended=True)
            except EarmarkError as error:
                return self._failed(error.cause)
            stopped = self._watch(launch, process)
            last_line = self._keep_log(output)
        session = self._save(launch)
        if not launch.session and process.returncode:
            launch.delivery.unsent()
        if stopped:
            return self._end("cancelled", f"{self._agent} was stopped by `wake --cancel`")
        if session and session.ending == "limit":
            return self._failed(f"{self._agent} is at its usage limit", session.resets)
        if process.returncode:
            return self._failed(f"{self._agent} failed: {last_line or f'exit {process.returncode}'}")
        with project.writing():
            launch.delivery.arrived()
            if hold_of(project, self._consent):
                holds.lift(project, self._thread)
        detail = f"{self._agent} carried on. `earmark resume {self._thread.name}` tells what it did."
        return Woken(self._thread.name, "woke", detail, self._log)

    def _has_gone_on(self, session: Session) -> bool:
        """The turn that ordered the hold may call more tools, but does so before the hold ends."""
        then = self._consent.sessions.get(session.key, Progress())
        late = bool(self._hold.until and session.updated and session.updated > self._hold.until)
        moved = then.limited or session.prompts > then.prompts or (late and session.calls > then.calls)
        return moved and session.ending != "limit"

    def _watch(self, launch: Launch, process: subprocess.Popen[bytes]) -> bool:
        """Wait for the agent. True if it had to be stopped."""

        def is_cancelled() -> bool:
            # A new hold replaces consent and hold together, and is no reason to stop.
            if wake_permissions.path(self._consent.id).exists():
                return False
            with self._project.writing():
                return bool(hold_of(self._project, self._consent))

        try:
            launch.follow(process, is_cancelled)
            while process.poll() is None and not is_cancelled():
                with suppress(subprocess.TimeoutExpired):
                    process.wait(1)
            return process.poll() is None
        finally:
            _stop(process)

    def _keep_log(self, output: IO[bytes]) -> str:
        """Returns its last line."""
        output.seek(max(0, output.seek(0, os.SEEK_END) - MIB))
        text = redact(strip_control_chars(output.read().decode(errors="replace")))
        path = self._project.store.local / "wakes" / f"{record_id(self._project.now())}.log"
        files.write_atomic(path, text.encode())
        self._log = str(path)
        return one_line(text.strip().rpartition("\n")[2], 100)

    def _save(self, launch: Launch) -> Session | None:
        if not launch.session:
            return None
        transcript = refreshed(launch.session) or launch.session
        save_session(self._project, transcript, "wake")
        return session_status(self._project, transcript)

    def _failed(self, fault: str, resets: datetime | None = None) -> Woken:
        now = self._project.now()
        again = retry_time(now, self._consent.attempts)
        if not again:
            return self._end("gave-up", f"Gave up waking it: {fault}")
        again = max(again, resets or again)
        with self._project.writing():
            self._leave_word(fault)
            if wake_permissions.path(self._consent.id).exists():
                reschedule(replace(self._consent, sessions=holds.progress_of(self._thread)), again)
        return Woken(
            self._thread.name, "retrying", f"{fault}. Next try: {local_time(again, now)}.", self._log
        )

    def _end(self, outcome: Outcome, why: str) -> Woken:
        with self._project.writing():
            self._leave_word(why)
            wake_permissions.remove(self._consent.id)
        return Woken(self._thread.name, outcome, f"{why}.", self._log)

    def _leave_word(self, fault: str) -> None:
        if hold_of(self._project, self._consent):
            stored_holds.write(self._project.store, replace(self._hold, fault=fault))


def hold_of(project: Project, consent: Consent) -> Hold | None:
    found = stored_holds.read(project.store, [consent.thread])
    return next((hold for hold in found if wake_permissions.id_for(project.store, hold) == consent.id), None)


def retry_time(now: datetime, attempts: int) -> datetime | None:
    return now + timedelta(minutes=RETRY_MINUTES[attempts - 1]) if attempts <= len(RETRY_MINUTES) else None


def reschedule(consent: Consent, due: datetime | None) -> None:
    if due:
        wake_permissions.write(replace(consent, due=due.timestamp(), started=None))
        holds.start_waiter(consent.id)
    else:
        wake_permissions.remove(consent.id)


def _stop(process: subprocess.Popen[bytes]) -> None:
    """With the commands that it is running: it leads a process group of its own."""
    if process.poll() is not None:
        return
    if sys.platform == "win32":
        process.terminate()
    else:
        os.killpg(process.pid, signal.SIGTERM)
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
