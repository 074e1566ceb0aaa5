import json

from e2e.rig.clients.base import Client
from e2e.rig.model import Say


class Gemini(Client):
    name = "gemini"
    ready = "Type your message"
    full = 900_000
    hears_late_of_a_compaction = True
    free_hand = ("--approval-mode", "yolo")

    def set_up(self, url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 1},
            "privacy": {"usageStatisticsEnabled": False},
        }
        self._write(".gemini/settings.json", json.dumps(settings, indent=2) + "\n")
        return {
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_MODEL": "gemini-2.5-pro",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def command(self, session):
        return ["gemini", "--output-format", "stream-json", *(["--resume", session] if session else [])]

    def load_skill(self, name):
        return [Say(tool="activate_skill", arguments={"name": name})]

    def shell(self, command):
        return Say(tool="run_shell_command", arguments={"command": command})

    def create(self, path, text):
        return Say(tool="write_file", arguments={"file_path": str(self.rig.project / path), "content": text})

    def mcp(self, tool, **arguments):
        return Say(tool=f"mcp_earmark_{tool}", arguments=arguments)
