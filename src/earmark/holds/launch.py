"""Starting an agent on a thread, with what it needs to know and the thread's queue."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from msgspec.structs import replace

from earmark import agents
from earmark.agents import launching
from earmark.brief.build import build_brief, mark_briefed
from earmark.brief.input import DEFAULT_SIZE, Size
from earmark.brief.render import without_mentions
from earmark.brief.updates import brief_of_updates
from earmark.holds.deliver import Delivery, escape_earmark_tags
from earmark.holds.queue import Message
from earmark.holds.wake_permissions import WOKEN_VARIABLE, working_folder
from earmark.model.errors import EarmarkError
from earmark.model.items import random_id
from earmark.model.records import Trigger
from earmark.model.sessions import Session, Transcript
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.sessions import seen, state
from earmark.sessions.find import refreshed
from earmark.sessions.peek import session_status
from earmark.sessions.save import save_session
from earmark.store import usage
from earmark.store.location import real
from earmark.threads import names

# Linux allows 128 KiB in one argument, and Windows 32,767 characters in all.
_ARGUMENT_CHARACTERS = 28_000
_LEAST_ROOM_FOR_QUEUE, _ROOM_FOR_QUEUE = 1000, 3000
_FIRST_SIGNAL_STATUS = 128
_SECONDS_TO_REFUSE = 5
_REPORT_AND_WAIT = "Say in a few lines where the work stands, then wait for the user."


class Launch:
    """One run of an agent. Catch the thread up first, and hold its `delivery_lock`.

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
        size: Size = DEFAULT_SIZE,
        until: str = "",
    ) -> None:
        self._project = project
        self._thread = thread
        self._agent = agent
        self._reopened = reopened
        self._headless = headless
        self._program = launching.program(agent)
        self._folder = Path(reopened.transcript.cwd) if reopened else working_folder(project, thread)
        self._transcripts_before = {transcript.key: transcript for transcript in self._transcripts()}
        # Other sessions may start in the same folder at the same moment, so ours is found by this id.
        self._launch_id = random_id()

        if reopened:
            self._brief = brief_of_updates(project, thread, reopened.key)
        else:
            if not headless and not size.budget and not size.full:
                size = replace(size, max_bytes=_ARGUMENT_CHARACTERS - _ROOM_FOR_QUEUE)
            self._brief = build_brief(project, thread, size, until=until)
        self.briefing = self._inert(self._brief.text) if self._brief else ""
        self.delivery = Delivery(project, thread, self._room_for_queue(), escape=self._escape)
        self.prompt = self._build_prompt(instruction)
        self.transcript: Transcript | None = None
        """The agent's session, once the prompt has been seen in it."""

    def start(
        self, arguments: Sequence[str], *, output: IO[bytes] | None = None, is_wake: bool = False
    ) -> subprocess.Popen[bytes]:
        launcher = launching.launcher(self._agent)
        session_id = self._reopened.transcript.id if self._reopened else None
        if self._headless:
            command = launcher.headless(session_id, arguments)
        else:
            command = launcher.interactive(session_id, arguments, self.prompt)
        environment = launching.outside_any_session(os.environ)
        environment["PWD"] = str(self._folder)  # OpenCode goes by PWD rather than by its working folder.
        if is_wake:
            environment[WOKEN_VARIABLE] = "1"
        self.delivery.mark_sent()
        # A pipe would block on a long prompt, and cut it short if this process died.
        with tempfile.TemporaryFile() as prompt_file:
            prompt_file.write(self.prompt.encode())
            prompt_file.seek(0)
            try:
                return subprocess.Popen(
                    [*self._program, *command],
                    cwd=self._folder,
                    env=environment,
                    stdin=prompt_file if self._headless else None,
                    stdout=output,
                    stderr=output,
                    start_new_session=is_wake,
                )
            except OSError as error:
                self.delivery.mark_unsent()
                raise EarmarkError(
                    f"Cannot start {agents.agent_title(self._agent)}: {error.strerror}",
                    way_out=f"Check that `{self._agent}` runs",
                ) from error

    def wait_for_session(
        self, process: subprocess.Popen[bytes], is_cancelled: Callable[[], bool] = lambda: False
    ) -> None:
        """Wait until the agent ends, or the prompt shows in a session, which then joins the thread."""
        if not self.prompt:
            # Nothing will show in the session, so only an early exit tells that it could not be reopened.
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_TO_REFUSE)
            return
        delay = 0.25
        while not is_cancelled():
            with suppress(subprocess.TimeoutExpired):
                process.wait(delay)
            self.transcript = self._find_transcript()
            if self.transcript:
                self._join_thread(self.transcript.key)
                return
            if process.returncode is not None:
                return
            delay = min(2 * delay, 2)

    def failed_to_reopen(self, process: subprocess.Popen[bytes]) -> bool:
        """Return whether the agent gave up before the old session took the prompt.

        A new session may still work.
        """
        was_refused = 0 < (process.returncode or 0) < _FIRST_SIGNAL_STATUS
        return was_refused and self._reopened is not None and self.transcript is None

    def save_session(self, trigger: Trigger) -> Session | None:
        """Save what the agent has done, and return how its session stands, if that was found."""
        if not self.transcript:
            return None
        transcript = refreshed(self.transcript) or self.transcript
        save_session(self._project, transcript, trigger)
        return session_status(self._project, transcript)

    def was_answered(self, session: Session | None) -> bool:
        """Return whether the model took the prompt, given that the agent exited with 0.

        A refusal may do so too.
        """
        if not session:
            return True  # It keeps no transcript that earmark can find, so only its word is left.
        before = self._reopened if self._reopened and self._reopened.key == session.key else None
        steps_before = before.replies + before.calls if before else 0
        return session.ending != "limit" and session.replies + session.calls > steps_before

    def _inert(self, text: str) -> str:
        return launching.launcher(self._agent).escape(without_mentions(text))

    def _escape(self, message: Message, text: str) -> str:
        """Return a message's text so that it attaches nothing, unless the user typed it for this agent."""
        return text if message.typed_for == self._agent else launching.launcher(self._agent).escape(text)

    def _room_for_queue(self) -> int | None:
        """Return how many bytes the queue may take. A headless agent reads stdin, which has no limit."""
        if self._headless:
            return None
        room = _ARGUMENT_CHARACTERS - len(self.briefing)
        if room < _LEAST_ROOM_FOR_QUEUE:
            raise EarmarkError(
                "The brief is too long to start an agent with", way_out="Give a smaller --budget"
            )
        return room

    def _build_prompt(self, instruction: str) -> str:
        has_work = instruction or self.delivery.messages
        if not has_work and (self.briefing or self._headless):
            instruction = _REPORT_AND_WAIT
        parts = [part for part in (self.briefing.strip(), instruction, self.delivery.heading()) if part]
        if not parts:
            return ""
        # Transcript readers drop this element, so only the queued messages count as the user's words.
        # Since it comes first, no `/` or `!` of theirs can start a command.
        content = escape_earmark_tags(self._inert("\n\n".join(parts)))
        return self.delivery.text_after(f'<earmark launch="{self._launch_id}">\n{content}\n</earmark>')

    def _find_transcript(self) -> Transcript | None:
        launcher = launching.launcher(self._agent)
        with suppress(OSError, EarmarkError):  # The agent may be in the middle of making its files.
            for transcript in self._transcripts():
                has_changed = transcript != self._transcripts_before.get(transcript.key)
                if has_changed and launcher.mentions(transcript, self._launch_id):
                    return transcript
        return None

    def _join_thread(self, session_key: str) -> None:
        project = self._project
        with project.writing():
            thread = project.threads.by_id(self._thread.id)
            previous = project.threads.of_session(session_key)
            # At a limit, a new session's own hook may have saved it and named its thread already.
            is_new = session_key not in self._transcripts_before and names.is_automatic(previous, session_key)
            names.join(project, session_key, thread, merge=is_new or not previous.name)
            seen.mark_all_news_seen(project, session_key, self._thread)
            if self._brief:
                mark_briefed(project, session_key, self._brief)
                usage.record(project.store, "briefs", self._brief.tokens, project.now())

    def _transcripts(self) -> list[Transcript]:
        return list(agents.finder(self._agent).sessions_under([self._folder]))


def resumable_session(project: Project, thread: Thread, agent: str) -> Session | None:
    """Return the agent's last session of the thread, if it can be continued in this worktree."""
    sessions = [
        session
        for session in thread.sessions
        if session.transcript.agent == agent and session.key in thread.joined
    ]
    if not sessions:
        return None
    last = sessions[-1]
    if not project.location.owns(last.transcript.cwd) or not refreshed(last.transcript):
        return None
    return None if state.read(last.key).ended == state.CLEARED else last


def may_be_open(session: Session) -> bool:
    """Return whether the session may be open in a window, where a second writer would corrupt it."""
    transcript = session.transcript
    if launching.launcher(transcript.agent).is_claimed(transcript):
        return True
    if state.read(session.key).ended:
        return False
    return (transcript.agent, str(real(Path(transcript.cwd)))) in launching.running()
