import json
import uuid
from dataclasses import replace

from e2e.rig.clients.base import Client
from e2e.rig.model import Say


class Pi(Client):
    name = "pi"
    ready = "/200k"
    full = 198_000
    clear_command = "/new"

    def set_up(self, url):
        provider = {
            "baseUrl": f"{url}/v1",
            "apiKey": "dummy",
            "api": "openai-completions",
            "models": [{"id": "model", "contextWindow": 200_000}],
        }
        settings = {
            "defaultProvider": "scripted",
            "defaultModel": "model",
            "defaultProjectTrust": "always",
            # By default it keeps more than a whole test's conversation, and so has nothing to compact.
            "compaction": {"keepRecentTokens": 1},
        }
        self._write(".pi/agent/models.json", json.dumps({"providers": {"scripted": provider}}))
        self._write(".pi/agent/settings.json", json.dumps(settings))
        return {"PI_OFFLINE": "1"}

    def ask(self, prompt, *script, session=None, **options):
        # Pi prints its session's id only as JSON, and with that it exits with 0 even after an error.
        session = session or str(uuid.uuid4())
        return replace(super().ask(prompt, *script, session=session, **options), session=session)

    def command(self, session):
        return ["pi", "--print", "--session-id", session]

    def shell(self, command):
        return Say(tool="bash", arguments={"command": command})

    def create(self, path, text):
        return Say(tool="write", arguments={"path": path, "content": text})

    def mcp(self, tool, **arguments):
        return Say(tool=f"mcp__earmark__{tool}", arguments=arguments)
