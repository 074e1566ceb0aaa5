import json
import os
from dataclasses import dataclass
from datetime import datetime, timedelta

import pytest

from earmark import project
from earmark.agents import hooking
from earmark.config import user_file
from earmark.hooks import handlers, io
from earmark.hooks.checkpoint import checkpoint
from earmark.hooks.run import run
from earmark.system import hook_log
from tests.transcripts import AGENTS


@dataclass
class Reply:
    model: str = ""
    user: str = ""
    blocked: str = ""

    def __bool__(self):
        return bool(self.model or self.user or self.blocked)


class HookDriver:
    """Fires hooks in this process. What they would detach runs as soon as they return."""

    def __init__(self, monkeypatch, capfd):
        self._monkeypatch, self._capfd, self._detached = monkeypatch, capfd, []
        monkeypatch.setattr(handlers, "_detach_checkpoint", self._detached.append)
        monkeypatch.setattr(handlers, "_START_SECONDS", 0)

    def __call__(self, session, moment, **fields):
        events = hooking.hooks_of(session.agent).events
        if moment == hooking.COMPACTED and moment not in events.values():
            if hooking.hooks_of(session.agent).compaction_mark:
                moment = hooking.AFTER_TOOL if hooking.AFTER_TOOL in events.values() else hooking.PROMPT
            else:
                moment, fields = hooking.START, {"source": "compact"}
        event = next(name for name, meaning in events.items() if meaning == moment)
        payload = {"session_id": session.id, "transcript_path": str(session.path), "cwd": session.cwd}
        self._monkeypatch.setattr(io, "read_payload", lambda: payload | fields)
        run([session.agent, event])
        output = {}
        for line in self._capfd.readouterr().out.splitlines():
            output |= json.loads(line)
        while self._detached:
            checkpoint(self._detached.pop())
        model = output.get("hookSpecificOutput", output).get("additionalContext", "")
        return Reply(model, output.get("systemMessage", output.get("message", "")), output.get("reason", ""))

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
    yield HookDriver(monkeypatch, capfd)
    # A hook swallows its failures, so silence alone proves nothing.
    if "logged" not in request.fixturenames and os.path.exists(hook_log.path()):
        pytest.fail(logged_text())


def logged_text():
    with open(hook_log.path(), encoding="utf-8") as log:
        return log.read()


@pytest.fixture
def logged():
    return logged_text


@pytest.fixture(params=AGENTS)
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
