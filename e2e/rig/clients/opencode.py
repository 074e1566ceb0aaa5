import json

from e2e.rig.clients.base import Client
from e2e.rig.model import Say


class OpenCode(Client):
    name = "opencode"
    ready = "Ask anything"
    full = 198_000

    def set_up(self, url):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
            "models": {"model": {"limit": {"context": 200_000, "output": 8000}}},
        }
        settings = {
            "model": "scripted/model",
            "enabled_providers": ["scripted"],
            "provider": {"scripted": provider},
        }
        return {
            "OPENCODE_CONFIG_CONTENT": json.dumps(settings | {"autoupdate": False, "share": "disabled"}),
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "npm_config_offline": "true",
        }

    def command(self, session):
        return ["opencode", "run", "--format", "json", *(["--session", session] if session else [])]

    def shell(self, command):
        return Say(tool="bash", arguments={"command": command})

    def create(self, path, text):
        return Say(tool="write", arguments={"filePath": str(self.rig.project / path), "content": text})

    def mcp(self, tool, **arguments):
        return Say(tool=f"earmark_{tool}", arguments=arguments)
