"""earmark inside Cursor: the MCP server and the skills, but no hooks."""

from pathlib import Path

from earmark.agents.setup.base import Program, Setup, server_command, server_programs
from earmark.agents.setup.components import Component, Table
from earmark.agents.setup.files import AgentFiles

_SERVER = ("mcpServers", "earmark")
# The editor starts a user's servers in the home folder, whichever project is open.
_ENVIRONMENT = {"EARMARK_MCP_FOLDER": "${workspaceFolder}"}


class CursorSetup(Setup):
    def home(self) -> Path:
        return Path.home() / ".cursor"

    def components(self, program: Program) -> list[Component]:
        settings = self.folder / "mcp.json"
        return [
            Table("MCP server", settings, _SERVER, server_command(program)),
            Table("MCP server", settings, (*_SERVER, "env"), _ENVIRONMENT),
            *self.skills(self.folder),
        ]

    def programs(self, files: AgentFiles) -> list[list[str]]:
        return server_programs(files[self.folder / "mcp.json"].get(*_SERVER))

    def to_do(self, files: AgentFiles) -> list[str]:
        return ["Enable the server `earmark` if Cursor asks"]


SETUP = CursorSetup
