"""A paused thread, a clock that the test moves, and agents that are only stand-ins."""

import sys
from datetime import UTC, datetime, timedelta

import pytest

from earmark.workflows import naming
from earmark.workflows.holding import holds, queues, wake
from earmark.workflows.holding.delivery import taking_up
from earmark.workflows.holding.hold_terms import Wish, pause_and_hold
from earmark.workflows.pause import Request, pause
from earmark.workflows.workspace import Workspace
from tests.stand_in import StandIn
from tests.transcripts import start

RULE = "Never touch the migrations folder."


class Desk:
    """Each step gets a new workspace, as after a restart."""

    def __init__(self, repo, agents):
        self.repo, self.agents = repo, agents
        self.now = datetime.now(UTC)
        self.warnings = []
        self.session = start("claude", repo).prompt(f"Round VAT per line. {RULE}").edit("vat.py")
        self.session.reply("Orders are done.")
        self.pause()

    @property
    def workspace(self):
        return Workspace(self.repo, now=lambda: self.now, warn=self.warnings.append)

    @property
    def thread(self):
        return naming.named(self.workspace, "vat")

    @property
    def waiting(self):
        return holds.waiting(self.workspace, self.thread)

    @property
    def queued(self):
        return [message.text for message in queues.messages(self.workspace, self.thread)]

    def pause(self, name="vat", session=None):
        return pause(
            self.workspace, Request(thread=name, transcript=(session or self.session).transcript)
        ).thread

    def hold(self, **wish):
        request = Request(thread="vat", transcript=self.session.transcript)
        return pause_and_hold(self.workspace, request, Wish(**wish))[1].startswith("Holding")

    def send(self, *texts):
        workspace, thread = self.workspace, self.thread
        for text in texts:
            queues.send(workspace, thread, text)

    def take_up(self, **options):
        with taking_up(self.workspace, self.thread, **options) as text:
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
