import json

from e2e.rig.clients.base import Client
from e2e.rig.model import Say


class Claude(Client):
    name = "claude"
    ready = "❯"
    full = 990_000
    free_hand = ("--allowedTools", "Bash,Edit,Write")

    def set_up(self, url):
        trusted = {str(self.rig.project): {"hasTrustDialogAccepted": True}}
        self._write(".claude.json", json.dumps({"hasCompletedOnboarding": True, "projects": trusted}))
        return {
            "ANTHROPIC_BASE_URL": url,
            # Only a subscriber is told when a limit resets.
            "CLAUDE_CODE_OAUTH_TOKEN": "dummy",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "MCP_TIMEOUT": "120000",
        }

    def command(self, session):
        return ["claude", "-p", "--output-format", "json", *(["--resume", session] if session else [])]

    def shell(self, command):
        return Say(tool="Bash", arguments={"command": command})

    def create(self, path, text):
        return Say(tool="Write", arguments={"file_path": str(self.rig.project / path), "content": text})

    def mcp(self, tool, **arguments):
        return Say(tool=f"mcp__earmark__{tool}", arguments=arguments)

    def look_up(self, tool):
        return [Say(tool="ToolSearch", arguments={"query": f"select:mcp__earmark__{tool}", "max_results": 1})]
