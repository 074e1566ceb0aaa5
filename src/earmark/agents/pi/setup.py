"""earmark inside Pi."""

import os
from collections.abc import Iterator
from pathlib import Path

from earmark.agents.pi import sessions
from earmark.agents.setup.base import (
    Fault,
    Program,
    Setup,
    hook_script,
    script_programs,
    server_command,
    server_programs,
)
from earmark.agents.setup.components import Component, Table
from earmark.agents.setup.files import AgentFiles
from earmark.system import processes

_SERVER = ("mcpServers", "earmark")


class PiSetup(Setup):
    def home(self) -> Path:
        return sessions.home()

    @property
    def is_present(self) -> bool:
        # Debian has a `pi` that prints the number's digits.
        program = os.path.realpath(processes.find_program(self.agent) or os.devnull)
        return self.home().is_dir() or "pi-coding-agent" in program

    @property
    def _extension(self) -> Path:
        return self.folder / "extensions" / "earmark.js"

    @property
    def _servers(self) -> Path:
        return self.folder / "mcp.json"

    def components(self, program: Program) -> list[Component]:
        # By default Pi's model sees no MCP tool, and must look for them from a script.
        server = server_command(program) | {"exposure": "direct"}
        return [
            hook_script(self._extension, Path(__file__).with_name("extension.js"), program),
            Table("MCP server", self._servers, _SERVER, server),
            *self.skills(self.folder),
        ]

    def programs(self, files: AgentFiles) -> list[list[str]]:
        server = files[self._servers].get(*_SERVER)
        return script_programs(files[self._extension].text) + server_programs(server)

    def faults(self, files: AgentFiles) -> Iterator[Fault]:
        if files[self._servers].get(*_SERVER, "enabled") is False:
            yield Fault("The MCP server is switched off", "Enable earmark under /mcp in Pi")
        # `pi config` writes these.
        switched = files[self.folder / "settings.json"].get_list("extensions")
        if "-builtin:mcp" in switched:
            yield Fault("Pi's MCP support is switched off", "Enable mcp under Built-in in `pi config`")
        if "-extensions/earmark.js" in switched:
            yield Fault("earmark's extension is switched off", "Enable earmark.js in `pi config`")

    def to_do(self, files: AgentFiles) -> list[str]:
        trust = ["Trust the project when Pi asks, or with /trust"] if self.project else []
        return trust + super().to_do(files)


SETUP = PiSetup
