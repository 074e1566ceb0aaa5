"""Starting an agent on a thread, with what it needs to know and the thread's queue."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import IO

from earmark import agents
from earmark.agents import launching
from earmark.brief import updates
from earmark.brief.build import subject_of
from earmark.brief.render import render
from earmark.holds.deliver import Delivery, unclosing
from earmark.holds.hold import WOKEN, home_of
from earmark.model.briefs import DEFAULT_BUDGET
from earmark.model.errors import EarmarkError
from earmark.model.items import random_id
from earmark.model.sessions import Session, Transcript
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.sessions import seen, state
from earmark.sessions.find import refreshed
from earmark.store.location import real
from earmark.threads import names

FRESH = timedelta(days=1)
# Linux allows 128 KiB in one argument, and Windows 32,767 characters in all.
_ARGUMENT_CHARACTERS = 28_000


class Launch:
    """One run of an agent. Make it while `delivering`, once the thread is caught up.

    It continues the session `reopened`, which is told only what it missed, or starts one with the brief.
    """

    def __init__(
        self,
        project: Project,
        thread: Thread,
        agent: str,
        reopened: Session | None,
        *,
        headless: bool,
        instruction: str,
        budget: int | None = DEFAULT_BUDGET,
        until: str = "",
    ) -> None:
        self._project, self._thread, self._agent, self._reopened = project, thread, agent, reopened
        self._headless = headless
        self._program = launching.program(agent)
        self._mark = random_id()
        self._folder = Path(reopened.transcript.cwd) if reopened else home_of(project, thread)
        self._before = {transcript.key: transcript for transcript in self._sessions()}
        if reopened:
            record = updates.missed(project, thread, reopened.key)
        else:
            record = render(subject_of(project, thread, until=until), budget).text
        room = None if headless else _ARGUMENT_CHARACTERS - len(record)
        if room is not None and room < 1000:
            raise EarmarkError(
                "The brief is too long to start an agent with", way_out="Give a smaller --budget"
            )
        self.delivery = Delivery(project, thread, room)
        if not (instruction or self.delivery.messages) and (record or headless):
            instruction = "Say in a few lines where the work stands, then wait for the user."
        own = unclosing("\n\n".join(filter(None, [record.strip(), instruction, self.delivery.heading])))
        # Readers drop the element, so only the queued messages count as the user's words.
        element = f'<earmark launch="{self._mark}">\n{own}\n</earmark>'
        self.prompt = f"{element}\n\n{self.delivery.words}".strip() if own else ""
        self.session: Transcript | None = None
        """Known once the prompt has been seen in it."""

    def start(
        self, arguments: Sequence[str], *, output: IO[bytes] | None = None, unattended: bool = False
    ) -> subprocess.Popen[bytes]:
        launcher = launching.launcher(self._agent)
        session_id = self._reopened.transcript.id if self._reopened else None
        if self._headless:
            command = launcher.headless(session_id, arguments)
        else:
            command = launcher.interactive(session_id, arguments, self.prompt)
        # OpenCode goes by PWD rather than by its working folder.
        environment = launching.outside_any_session(os.environ) | {"PWD": str(self._folder)}
        environment |= {WOKEN: "1"} if unattended else {}
        self.delivery.sending()
        # A pipe would block on a long prompt, and cut it short if this process died.
        with tempfile.TemporaryFile() as prompt:
            prompt.write(self.prompt.encode())
            prompt.seek(0)
            try:
                return subprocess.Popen(
                    [*self._program, *command],
                    cwd=self._folder,
                    env=environment,
                    stdin=prompt if self._headless else None,
                    stdout=output,
                    stderr=output,
                    start_new_session=unattended,
                )
            except OSError as error:
                self.delivery.unsent()
                raise EarmarkError(
                    f"Cannot start {agents.AGENTS[self._agent]}: {error.strerror}",
                    way_out=f"Check that `{self._agent}` runs",
                ) from error

    def follow(self, process: subprocess.Popen[bytes], given_up: Callable[[], bool] = lambda: False) -> None:
        """Return once the prompt is in a session, which then joins the thread, or the agent has ended."""
        pause = 0.25
        while self.prompt and not self.session and not given_up():
            with suppress(subprocess.TimeoutExpired):
                process.wait(pause)
            ended = process.returncode is not None
            self._look_for_session()
            if ended:
                return
            pause = min(2 * pause, 2)

    def _look_for_session(self) -> None:
        """By the mark in the prompt: other sessions may start in the same folder at the same moment."""
        mentions = launching.launcher(self._agent).mentions
        with suppress(OSError, EarmarkError):  # the agent may be in the middle of making its files
            changed = (one for one in self._sessions() if self._before.get(one.key) != one)
            self.session = next((one for one in changed if mentions(one, self._mark)), None)
        if self.session:
            with self._project.writing():
                thread = self._project.threads.by_id(self._thread.id)
                own = self._project.threads.of_session(self.session.key)
                names.join(self._project, self.session.key, thread, merge=not own.name)
                seen.mark_told(self._project, self.session.key, self._thread)

    def _sessions(self) -> list[Transcript]:
        return list(agents.finder(self._agent).sessions_under([self._folder]))


def own_session(project: Project, thread: Thread, agent: str) -> Session | None:
    """The agent's last session of the thread, if that can be continued here."""
    own = [s for s in thread.sessions if s.transcript.agent == agent and s.key in thread.joined]
    if not own or not project.location.owns(own[-1].transcript.cwd) or not refreshed(own[-1].transcript):
        return None
    return None if state.read(own[-1].key).ended == state.CLEARED else own[-1]


def is_open(session: Session) -> bool:
    """Whether it may be open in some window, where a second writer would fork or spoil it."""
    transcript = session.transcript
    return not state.read(session.key).ended and launching.runs_in(
        transcript.agent, real(Path(transcript.cwd))
    )
