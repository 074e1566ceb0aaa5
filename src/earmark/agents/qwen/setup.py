"""earmark inside Qwen Code."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from earmark.agents.qwen import sessions
from earmark.agents.setup.base import Fault, Program, Setup, server_command, server_programs, skill_texts
from earmark.agents.setup.components import Component, ListEntry, Table
from earmark.agents.setup.files import AgentFiles

_SERVER = ("mcpServers", "earmark")


class QwenSetup(Setup):
    notice = 'Allowed: earmark\'s own MCP tools ("trust": true) and skills run without a question'
    hook_name = "earmark"

    def home(self) -> Path:
        return sessions.home()

    @property
    def _settings(self) -> Path:
        return self.folder / "settings.json"

    def components(self, program: Program) -> list[Component]:
        allowed = ("permissions", "allow")
        return [
            self.hook_table(self._settings, program),
            Table("MCP server", self._settings, _SERVER, server_command(program) | {"trust": True}),
            *(ListEntry("permission", self._settings, allowed, f"Skill({name})") for name in skill_texts()),
            *self.skills(self.folder),
        ]

    def programs(self, files: AgentFiles) -> list[list[str]]:
        settings = files[self._settings]
        return self.hook_table(self._settings).programs(settings) + server_programs(settings.get(*_SERVER))

    def to_do(self, files: AgentFiles) -> list[str]:
        approval = ["Approve the server when it asks, or run `qwen mcp approve earmark`"]
        return super().to_do(files) + (approval if self.project else [])

    def faults(self, files: AgentFiles) -> Iterator[Fault]:
        settings = files[self._settings]

        def names_the_server(key: str) -> bool:
            return any(fnmatchcase("earmark", str(pattern)) for pattern in settings.get_list("mcp", key))

        if settings.get("disableAllHooks"):
            yield Fault("All hooks are switched off", f"Remove disableAllHooks from {settings.path}")
        if names_the_server("excluded"):
            yield Fault("The MCP server is switched off", f"Remove it from mcp.excluded in {settings.path}")
        elif settings.get("mcp", "allowed") is not None and not names_the_server("allowed"):
            yield Fault("The MCP server is not allowed", f"Add earmark to mcp.allowed in {settings.path}")


SETUP = QwenSetup
