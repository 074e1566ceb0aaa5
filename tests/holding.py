"""A paused thread, a clock that the test moves, and agents that are only stand-ins."""

import sys
from datetime import UTC, datetime, timedelta

import pytest

from earmark.holds import hold as holds
from earmark.holds import queue, wake
from earmark.holds.deliver import deliver_queue
from earmark.holds.options import Wish, pause_and_hold
from earmark.pause import Request, pause
from earmark.project import Project
from earmark.threads import names
from tests.stand_in import StandIn
from tests.transcripts import start

RULE = "Never touch the migrations folder."


class Desk:
    """Each step gets a new project, as after a restart."""

    def __init__(self, repo, agents):
        self.repo, self.agents = repo, agents
        self.now = datetime.now(UTC)
        self.warnings = []
        self.session = start("claude", repo).prompt(f"Round VAT per line. {RULE}").edit("vat.py")
        self.session.reply("Orders are done.")
        self.pause()

    @property
    def project(self):
        return Project(self.repo, now=lambda: self.now, warn=self.warnings.append)

    @property
    def thread(self):
        return names.named(self.project, "vat")

    @property
    def waiting(self):
        return holds.waiting(self.project, self.thread)

    @property
    def queued(self):
        return [message.text for message in queue.messages(self.project, self.thread)]

    def pause(self, name="vat", session=None):
        return pause(
            self.project, Request(thread=name, transcript=(session or self.session).transcript)
        ).thread

    def hold(self, **wish):
        request = Request(thread="vat", transcript=self.session.transcript)
        return pause_and_hold(self.project, request, Wish(**wish))[1].startswith("Holding")

    def send(self, *texts):
        project, thread = self.project, self.thread
        for text in texts:
            queue.send(project, thread, text)

    def take_up(self, **options):
        with deliver_queue(self.project, self.thread, **options) as text:
            return text

    def later(self, **duration):
        self.now += timedelta(**duration)
        return self

    def wake(self):
        return [woken.outcome for woken in wake.wake_due(now=lambda: self.now)]


@pytest.fixture
def agents(tmp_path, monkeypatch):
    if sys.platform == "win32":
        pytest.skip("the stand-ins are scripts with a #! line")
    return StandIn(tmp_path / "bin", monkeypatch)


@pytest.fixture
def desk(repo, agents, monkeypatch):
    """No waiter is started, since it would go by the real clock."""
    monkeypatch.setattr(holds, "start_waiter", lambda consent_id: None)
    return Desk(repo, agents)
