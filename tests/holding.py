"""A paused thread, a clock that the test moves, and stand-ins for the agents."""

import sys
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from earmark.brief.input import DEFAULT_SIZE
from earmark.holds import queue, wake_permissions
from earmark.holds.deliver import deliver_queue
from earmark.holds.options import HoldOptions, hold_terms, start_hold
from earmark.holds.status import status_of
from earmark.holds.wake import wake_due
from earmark.pause import PauseRequest, pause
from earmark.project import Project
from earmark.resume import preview
from earmark.threads import names
from tests.stand_in import StandIn
from tests.transcripts import start

RULE = "Never touch the migrations folder."


class Scenario:
    """A thread named `vat`, and what a user does to it. Each step opens the project anew."""

    def __init__(self, repo, clock):
        self.repo = repo
        self.clock = clock
        self.warnings = []
        self.session = start("claude", repo).prompt(f"Round VAT per line. {RULE}").edit("vat.py")
        self.session.reply("Orders are done.")
        self.pause()

    @property
    def now(self):
        return datetime.now(UTC)

    @property
    def project(self):
        return Project(self.repo, warn=self.warnings.append)

    @property
    def thread(self):
        return names.named(self.project, "vat")

    @property
    def status(self):
        return status_of(self.project, self.thread)

    @property
    def queued(self):
        return [message.text for message in queue.messages(self.project, self.thread)]

    @property
    def brief(self):
        return preview(self.project, "vat", DEFAULT_SIZE).brief.text

    def pause(self, name="vat", session=None):
        return pause(
            self.project, PauseRequest(thread=name, transcript=(session or self.session).transcript)
        ).thread

    def hold(self, **options):
        """Pause and hold, and return whether the hold is a new one."""
        thread = self.pause()
        terms = hold_terms(self.project, HoldOptions(**options), thread.sessions)
        return start_hold(self.project, thread, terms).startswith("Holding")

    def send(self, *texts):
        project, thread = self.project, self.thread
        for text in texts:
            queue.add(project, thread, text)

    def deliver(self, **options):
        with deliver_queue(self.project, self.thread, **options) as text:
            return text

    def later(self, **duration):
        self.clock.shift(timedelta(**duration))
        return self

    def wake(self):
        return [result.outcome for result in wake_due()]


@pytest.fixture
def agents(tmp_path, monkeypatch):
    if sys.platform == "win32":
        pytest.skip("the stand-ins are scripts with a #! line")
    return StandIn(tmp_path / "bin", monkeypatch)


@pytest.fixture
def vat(repo, agents, monkeypatch):
    """The clock stands still until the test moves it. No waiter starts: it would go by the real clock."""
    monkeypatch.setattr(wake_permissions, "start_waiter", lambda permission_id: None)
    with time_machine.travel(datetime.now(UTC).timestamp(), tick=False) as clock:
        yield Scenario(repo, clock)
