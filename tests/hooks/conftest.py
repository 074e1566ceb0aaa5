import json
import os
from dataclasses import dataclass
from datetime import datetime, timedelta

import pytest

from earmark import agents, hooks, project
from earmark.agents import hooking
from earmark.config import user_file
from earmark.hooks import background, wire
from earmark.hooks.checkpoint import checkpoint
from earmark.system import hook_log


@dataclass
class Answer:
    model: str = ""
    user: str = ""
    blocked: str = ""

    def __bool__(self):
        return bool(self.model or self.user or self.blocked)


class Hook:
    """Fires hooks in this process. What they would detach runs as soon as they return."""

    def __init__(self, monkeypatch, capfd):
        self._monkeypatch, self._capfd, self._detached = monkeypatch, capfd, []
        monkeypatch.setattr(background, "start", self._detached.append)

    def __call__(self, session, moment, **fields):
        events = hooking.hooks_of(session.agent).events
        if moment == hooking.COMPACTED and moment not in events.values():
            moment, fields = (
                (hooking.START, {"source": "compact"}) if session.agent != "gemini" else (hooking.STEP, {})
            )
        event = next(name for name, meaning in events.items() if meaning == moment)
        payload = {
            "session_id": session.id,
            "transcript_path": str(session.path),
            "cwd": session.cwd,
        } | fields
        self._monkeypatch.setattr(wire, "read_payload", lambda: payload)
        hooks.run([session.agent, event])
        said = json.loads(self._capfd.readouterr().out or "{}")
        while self._detached:
            checkpoint(self._detached.pop())
        model = said.get("hookSpecificOutput", {}).get("additionalContext", "")
        return Answer(model, said.get("systemMessage", ""), said.get("reason", ""))

    def start(self, session, source="startup", **fields):
        return self(session, hooking.START, source=source, **fields)

    def prompt(self, session, text="Go on."):
        return self(session, hooking.PROMPT, prompt=text)

    def turn(self, session, text, reply="Done."):
        answer = self.prompt(session, text)
        self(session.prompt(text).reply(reply), hooking.STOP)
        return answer

    def end(self, session, reason="other"):
        return self(session, hooking.END, reason=reason)


@pytest.fixture
def hook(monkeypatch, capfd, request):
    yield Hook(monkeypatch, capfd)
    # A hook swallows its failures, so silence alone proves nothing.
    if "logged" not in request.fixturenames and os.path.exists(hook_log.path()):
        pytest.fail(logged_text())


def logged_text():
    with open(hook_log.path(), encoding="utf-8") as log:
        return log.read()


@pytest.fixture
def logged():
    return logged_text


@pytest.fixture(params=agents.AGENTS)
def agent(request):
    return request.param


@pytest.fixture
def configure():
    def write(text):
        user_file().parent.mkdir(parents=True, exist_ok=True)
        user_file().write_text(text, encoding="utf-8")

    return write


@pytest.fixture
def pass_time(monkeypatch):
    def move(**duration):
        class Later(datetime):
            @classmethod
            def now(cls, zone):
                return datetime.now(zone) + timedelta(**duration)

        monkeypatch.setattr(project, "datetime", Later)

    return move
