"""earmark inside OpenCode."""

from collections.abc import Iterator
from pathlib import Path

from earmark.agents.folders import agent_folder
from earmark.agents.setup.base import Fault, Program, Setup, hook_script, script_programs, server_programs
from earmark.agents.setup.components import Component, Table
from earmark.agents.setup.files import AgentFiles

_SERVER = ("mcp", "earmark")


class OpenCodeSetup(Setup):
    def home(self) -> Path:
        return agent_folder("XDG_CONFIG_HOME", ".config") / "opencode"

    @property
    def _settings(self) -> Path:
        """The config file with earmark's entry; or else any that exists, so that no second one appears."""
        folders = (self.project, self.folder) if self.project else (self.folder,)
        paths = [folder / name for folder in folders for name in ("opencode.jsonc", "opencode.json")]
        existing = [path for path in paths if path.is_file()]
        for path in existing:
            if b'"earmark"' in path.read_bytes():
                return path
        return existing[0] if existing else folders[0] / "opencode.json"

    @property
    def _plugin(self) -> Path:
        return self.folder / "plugins" / "earmark.js"

    def components(self, program: Program) -> list[Component]:
        return [
            hook_script(self._plugin, Path(__file__).with_name("plugin.js"), program),
            Table("MCP server", self._settings, _SERVER, {"type": "local", "command": [*program, "mcp"]}),
            *self.skills(self.folder),
        ]

    def programs(self, files: AgentFiles) -> list[list[str]]:
        plugin = script_programs(files[self._plugin].text)
        return plugin + server_programs(files[self._settings].get(*_SERVER))

    def faults(self, files: AgentFiles) -> Iterator[Fault]:
        if files[self._settings].get(*_SERVER, "enabled") is False:
            yield Fault(
                "The MCP server is switched off", f"Set mcp.earmark.enabled to true in {self._settings}"
            )


SETUP = OpenCodeSetup
