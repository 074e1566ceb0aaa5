"""earmark inside Claude Code."""

import os
from collections.abc import Iterator
from pathlib import Path

from earmark.agents.claude import sessions
from earmark.agents.setup.base import Fault, Program, Setup, server_command, server_programs
from earmark.agents.setup.components import Component, ListEntry, Table
from earmark.agents.setup.files import AgentFiles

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

    def components(self, program: Program) -> list[Component]:
        approval = ListEntry("permission", self._settings, ("enabledMcpjsonServers",), "earmark")
        return [
            self.hook_table(self._settings, program),
            Table("MCP server", self._servers, _SERVER, server_command(program)),
            ListEntry("permission", self._settings, ("permissions", "allow"), "mcp__earmark"),
            ListEntry("permission", self._settings, ("permissions", "allow"), _PLUGIN_TOOLS),
            *([approval] if self.project else []),
            *self.skills(self.folder),
        ]

    def programs(self, files: AgentFiles) -> list[list[str]]:
        hooks = self.hook_table(self._settings).programs(files[self._settings])
        return hooks + server_programs(files[self._servers].get(*_SERVER))

    def has_plugin(self, files: AgentFiles) -> bool:
        return bool(self._enabled_plugins(files))

    def plugin_folders(self, files: AgentFiles) -> list[Path]:
        installed = files[self.home() / "plugins" / "installed_plugins.json"]
        marketplaces = files[self.home() / "plugins" / "known_marketplaces.json"]
        folders = []
        for plugin in self._enabled_plugins(files):
            source = marketplaces.get_table(plugin.partition("@")[2], "source")
            # There is an entry for the user, and one for each project that installed the plugin.
            for index in range(len(installed.get_list("plugins", plugin))):
                entry = ("plugins", plugin, index)
                if installed.get(*entry, "projectPath") not in (None, str(self.project)):
                    continue
                relative = installed.get(*entry, "entryDeclarations", "relativeSource")
                if relative and source.get("source") == "directory":
                    # Claude Code 2.1.358 copies a local marketplace's plugin, but loads the original.
                    folders.append(Path(str(source.get("path")), str(relative)))
                elif copy := installed.get(*entry, "installPath"):
                    folders.append(Path(str(copy)))
        return folders

    def _enabled_plugins(self, files: AgentFiles) -> list[str]:
        """Return earmark's plugins, as `earmark@marketplace`. A project's setting overrides the user's."""
        plugins = files[self.home() / "settings.json"].get_table("enabledPlugins")
        plugins = plugins | files[self._settings].get_table("enabledPlugins")
        return [name for name, enabled in plugins.items() if enabled and name.startswith("earmark@")]

    def is_wanted(self, component: Component, files: AgentFiles) -> bool:
        # A plugin brings everything but the permission for its own tools.
        for_plugin = isinstance(component, ListEntry) and component.entry == _PLUGIN_TOOLS
        return for_plugin == self.has_plugin(files)

    def faults(self, files: AgentFiles) -> Iterator[Fault]:
        for path in (self._settings, self.folder / "settings.local.json"):
            if files[path].get("disableAllHooks"):
                yield Fault("All hooks are switched off", f"Remove disableAllHooks from {path}")


SETUP = ClaudeSetup
