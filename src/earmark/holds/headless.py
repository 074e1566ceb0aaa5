"""One run of an agent for a wake: starting it, stopping it if the wake is cancelled, and saving its work."""

import os
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import IO, Literal

from msgspec import Struct
from msgspec.structs import replace

from earmark.agents.limits import usage_limit
from earmark.brief import wake_report
from earmark.brief.wake_report import Run, WakeReport
from earmark.holds.launch import Launch, may_be_open, resumable_session
from earmark.holds.wake_permissions import wake_settings
from earmark.model.errors import EarmarkError
from earmark.model.limits import MIB
from earmark.model.records import record_id
from earmark.model.sessions import Session
from earmark.model.text import one_line, strip_control_chars
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.redact import redact
from earmark.system import files, processes

_INSTRUCTION = (
    "The hold on this work has ended, and the user is away. Carry on from where it stopped. "
    "What was waiting for the user's approval or answer must go on waiting."
)
_ENDINGS = {
    "finished": "finished its turn",
    "question": "asked a question",
    "approval": "asked for approval",
}
STOPPED = "was stopped by `wake --cancel`"


class RunResult(Struct, frozen=True):
    kind: Literal["answered", "unanswered", "limit", "failed", "cancelled"]
    outcome: str
    """The words that follow the agent's name, as in `finished its turn`."""
    resets: datetime | None = None
    log: str = ""


class HeadlessRun:
    """Catch the thread up first, and hold its `delivery_lock`. Each step is noted in the wake's report."""

    def __init__(
        self, project: Project, thread: Thread, agent: str, wake_id: str, is_cancelled: Callable[[], bool]
    ) -> None:
        self._project = project
        self._thread = thread
        self._agent = agent
        self._is_cancelled = is_cancelled
        self._run = Run(agent=agent, started=project.now())
        earlier = wake_report.read(project, thread)
        runs = earlier.runs if earlier and earlier.wake == wake_id else []
        self._report = WakeReport(wake=wake_id, updated=project.now(), runs=[*runs, self._run])

    def run(self) -> RunResult:
        """Run the agent to its end. The queue empties only if its model has answered."""
        try:
            result = self._run_agent()
        except EarmarkError as error:
            result = RunResult("failed", f"failed: {error.cause}")
        self._run.outcome = result.outcome
        self._write_report()
        return result

    def _run_agent(self) -> RunResult:
        reopened = resumable_session(self._project, self._thread, self._agent)
        if reopened and may_be_open(reopened):
            reopened = None
        with tempfile.TemporaryFile() as output:
            launch, process = self._start_and_wait(reopened, output)
            if launch.failed_to_reopen(process) and not self._is_cancelled():
                launch.delivery.mark_unsent()
                launch, process = self._start_and_wait(None, output)
            log, last_line = self._write_log(output)
        session = launch.save_session("wake")
        if process.returncode and not launch.transcript:
            launch.delivery.mark_unsent()
        result = self._judge(launch, session, process.returncode, last_line)
        if result.kind == "answered":
            launch.delivery.mark_delivered()
        return replace(result, log=log)

    def _judge(self, launch: Launch, session: Session | None, status: int, last_line: str) -> RunResult:
        # An agent that is told to stop may still exit with 0.
        has_finished = not status and session is not None and session.ending in _ENDINGS
        if self._is_cancelled() and not (has_finished and launch.was_answered(session)):
            return RunResult("cancelled", STOPPED)
        if session and session.ending == "limit":
            how = "was refused, probably" if session.limit_is_guess else "stopped"
            return RunResult("limit", f"{how} at its usage limit", session.resets)
        if status and (limit := usage_limit(last_line, id="", at=self._project.now())):
            return RunResult("limit", "stopped at its usage limit", limit.resets)
        if status:
            return RunResult("failed", f"failed: {one_line(last_line, 100) or f'exit {status}'}")
        if not launch.was_answered(session):
            return RunResult("unanswered", "ended without an answer")
        ending = session.ending if session else "finished"
        return RunResult("answered", _ENDINGS.get(ending, "ended in the middle of its turn"))

    def _start_and_wait(
        self, reopened: Session | None, output: IO[bytes]
    ) -> tuple[Launch, subprocess.Popen[bytes]]:
        launch = Launch(
            self._project, self._thread, self._agent, reopened, headless=True, instruction=_INSTRUCTION
        )
        arguments = wake_settings().arguments.get(self._agent, [])
        process = launch.start(arguments, output=output, is_wake=True)
        try:
            self._run.pid, self._run.process_created = process.pid, processes.created(process.pid)
            self._write_report()
            launch.wait_for_session(process, self._is_cancelled)
            if launch.transcript:
                self._run.session = launch.transcript.key
                self._write_report()
            while process.poll() is None and not self._is_cancelled():
                with suppress(subprocess.TimeoutExpired):
                    process.wait(1)
        finally:
            processes.stop_group(process)
        return launch, process

    def _write_report(self) -> None:
        with self._project.writing():
            wake_report.write(self._project, self._thread, self._report)

    def _write_log(self, output: IO[bytes]) -> tuple[str, str]:
        """Save the end of the agent's output, redacted. Return the file's path and the last line."""
        size = output.seek(0, os.SEEK_END)
        output.seek(max(0, size - MIB))
        text = redact(strip_control_chars(output.read().decode(errors="replace")))
        name = f"{record_id(self._project.now())}-{self._thread.id}.log"
        path = self._project.store.local / "wakes" / name
        files.write_atomic(path, text.encode())
        return str(path), text.strip().rpartition("\n")[2]
