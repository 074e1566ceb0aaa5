"""earmark inside Copilot CLI."""

import os
from collections.abc import Iterator
from pathlib import Path

from earmark.agents.copilot import sessions
from earmark.agents.setup.base import Fault, Program, Setup, server_command, server_programs
from earmark.agents.setup.components import Component, Table
from earmark.agents.setup.files import AgentFiles
from earmark.system import processes

_SERVER = ("mcpServers", "earmark")


class CopilotSetup(Setup):
    notice = "Allowed: earmark's own MCP tools run without a question (a PermissionRequest hook)"
    uses_powershell = True

    def __init__(self, agent: str, project: Path | None) -> None:
        super().__init__(agent, project)
        if project:
            self.folder = project / ".github"
        self._hooks = self.folder / "hooks" / "earmark.json"
        # It reads a project's `.mcp.json` too, but that is Claude Code's to add and remove.
        self._servers = self.folder / ("mcp.json" if project else "mcp-config.json")

    def home(self) -> Path:
        return sessions.home()

    @property
    def is_present(self) -> bool:
        # AWS has a program of the same name. GitHub's makes its folder at the first start.
        program = os.path.realpath(processes.find_program(self.agent) or os.sep)
        return self.home().is_dir() or "@github" in program

    def components(self, program: Program) -> list[Component]:
        return [
            self.hook_table(self._hooks, program),
            Table("MCP server", self._servers, _SERVER, server_command(program)),
            *self.skills(self.folder),
        ]

    def programs(self, files: AgentFiles) -> list[list[str]]:
        hooks = self.hook_table(self._hooks).programs(files[self._hooks])
        return hooks + server_programs(files[self._servers].get(*_SERVER))

    def to_do(self, files: AgentFiles) -> list[str]:
        trust = ["Trust the folder if it asks, or neither hooks nor tools run there"] if self.project else []
        return [*super().to_do(files), *trust]

    def faults(self, files: AgentFiles) -> Iterator[Fault]:
        folder = self.folder / "copilot" if self.project else self.folder
        for path in (folder / "settings.json", folder / "settings.local.json"):
            if files[path].get("disableAllHooks"):
                yield Fault("All hooks are switched off", f"Remove disableAllHooks from {path}")
            if "earmark" in files[path].get_list("disabledMcpServers"):
                yield Fault(
                    "The MCP server is switched off", f"Remove earmark from disabledMcpServers in {path}"
                )


SETUP = CopilotSetup
