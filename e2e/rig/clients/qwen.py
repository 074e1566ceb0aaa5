import json

from e2e.rig.clients.base import Client
from e2e.rig.model import Say


class Qwen(Client):
    name = "qwen"
    ready = "Type your message"
    full = 190_000
    summary_context = full  # It keeps the old history unless the summary saves tokens.
    hears_late_of_a_compaction = True
    shows_hook_messages = False
    writer_ends_at_a_call = True
    free_hand = ("--approval-mode", "yolo")

    def set_up(self, url):
        provider = {
            "id": "model",
            "baseUrl": f"{url}/v1",
            "envKey": "QWEN_DUMMY_KEY",
            "generationConfig": {"contextWindowSize": 200_000, "maxRetries": 0},
        }
        settings = {
            "$version": 4,
            "security": {"auth": {"selectedType": "openai"}},
            "model": {"name": "model"},
            "modelProviders": {"openai": [provider]},
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
            # These make requests of their own, which would use up the script.
            "memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False},
            "ui": {"enableFollowupSuggestions": False},
        }
        self._write(".qwen/settings.json", json.dumps(settings, indent=2) + "\n")
        return {"QWEN_DUMMY_KEY": "dummy", "QWEN_CODE_NO_RELAUNCH": "true"}

    def approve_project_server(self):
        self.rig.run(["qwen", "mcp", "approve", "earmark"])

    def command(self, session):
        return ["qwen", "--output-format", "stream-json", *(["--resume", session] if session else [])]

    def shell(self, command):
        return Say(tool="run_shell_command", arguments={"command": command})

    def create(self, path, text):
        return Say(tool="write_file", arguments={"file_path": str(self.rig.project / path), "content": text})

    def mcp(self, tool, **arguments):
        return Say(tool="tool_call", arguments={"name": f"mcp__earmark__{tool}", "arguments": arguments})

    def look_up(self, tool):
        return [Say(tool="tool_search", arguments={"query": f"select:mcp__earmark__{tool}"})]
