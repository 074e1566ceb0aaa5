"""earmark inside Claude Code."""

import os
from collections.abc import Iterator
from pathlib import Path

from earmark.agents.claude import sessions
from earmark.agents.setup.base import Fault, Program, Setup, server_command, server_programs
from earmark.agents.setup.files import GuestFiles
from earmark.agents.setup.pieces import ListEntry, Piece, Table

_SERVER = ("mcpServers", "earmark")
_PLUGIN_TOOLS = "mcp__plugin_earmark_earmark"


class ClaudeSetup(Setup):
    notice = "Allowed: earmark's own MCP tools run without a question (permissions.allow)"
    plugin_removal = "claude plugin uninstall earmark"

    def home(self) -> Path:
        return sessions.home()

    @property
    def _settings(self) -> Path:
        return self.folder / "settings.json"

    @property
    def _servers(self) -> Path:
        if self.project:
            return self.project / ".mcp.json"
        return (self.home() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"

    def pieces(self, program: Program) -> list[Piece]:
        approval = ListEntry("permission", self._settings, ("enabledMcpjsonServers",), "earmark")
        return [
            self.hook_table(self._settings, program),
            Table("MCP server", self._servers, _SERVER, server_command(program)),
            ListEntry("permission", self._settings, ("permissions", "allow"), "mcp__earmark"),
            ListEntry("permission", self._settings, ("permissions", "allow"), _PLUGIN_TOOLS),
            *([approval] if self.project else []),
            *self.skills(),
        ]

    def programs(self, files: GuestFiles) -> list[list[str]]:
        hooks = self.hook_table(self._settings, ["earmark"]).programs(files[self._settings])
        return hooks + server_programs(files[self._servers].get(*_SERVER))

    def has_plugin(self, files: GuestFiles) -> bool:
        tables = (
            files[folder / "settings.json"].get("enabledPlugins") for folder in (self.home(), self.folder)
        )
        plugins = {name: on for table in tables if isinstance(table, dict) for name, on in table.items()}
        return any(on and name.startswith("earmark@") for name, on in plugins.items())

    def is_wanted(self, piece: Piece, files: GuestFiles) -> bool:
        # A plugin brings everything but the permission for its own tools.
        for_plugin = isinstance(piece, ListEntry) and piece.entry == _PLUGIN_TOOLS
        return for_plugin == self.has_plugin(files)

    def faults(self, files: GuestFiles) -> Iterator[Fault]:
        for path in (self._settings, self.folder / "settings.local.json"):
            if files[path].get("disableAllHooks"):
                yield Fault("All hooks are switched off", f"Remove disableAllHooks from {path}")


SETUP = ClaudeSetup
