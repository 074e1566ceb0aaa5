"""earmark inside Gemini CLI."""

from collections.abc import Iterator
from pathlib import Path

from earmark.agents.gemini import sessions
from earmark.agents.setup.base import HOOK_SECONDS, Fault, Program, Setup, server_command, server_programs
from earmark.agents.setup.components import Component, OwnFile, Table
from earmark.agents.setup.files import AgentFiles

_SERVER = ("mcpServers", "earmark")
# Without it, Gemini CLI asks before each use of a skill, and headless it offers none.
_POLICY = """\
# Written by `earmark install`; edits are overwritten.
[[rule]]
toolName = "activate_skill"
argsPattern = '"name":"earmark-(pause|resume|wrapup)"'
decision = "allow"
priority = 100
"""


class GeminiSetup(Setup):
    notice = 'Allowed: earmark\'s own MCP tools ("trust": true) and skills run without a question'
    hook_name = "earmark"
    plugin_removal = "gemini extensions uninstall earmark"
    uses_powershell = True

    def home(self) -> Path:
        return sessions.home()

    @property
    def _settings(self) -> Path:
        return self.folder / "settings.json"

    def components(self, program: Program) -> list[Component]:
        components: list[Component] = [
            self.hook_table(self._settings, program),
            Table("MCP server", self._settings, _SERVER, server_command(program) | {"trust": True}),
        ]
        if not self.project:  # Gemini CLI reads no policy from a project.
            policy = self.folder / "policies" / "earmark.toml"
            components.append(OwnFile("permission", policy, _POLICY, "`earmark install`"))
        return [*components, *self.skills(self.folder)]

    def timeout(self, event: str) -> int:
        return HOOK_SECONDS * 1000

    def programs(self, files: AgentFiles) -> list[list[str]]:
        settings = files[self._settings]
        return self.hook_table(self._settings).programs(settings) + server_programs(settings.get(*_SERVER))

    def has_plugin(self, files: AgentFiles) -> bool:
        extensions = self.home() / "extensions"
        overrides = files[extensions / "extension-enablement.json"].get_list("earmark", "overrides")
        return (extensions / "earmark").is_dir() and not any(str(rule).startswith("!") for rule in overrides)

    def plugin_folders(self, files: AgentFiles) -> list[Path]:
        folder = self.home() / "extensions" / "earmark"
        origin = files[folder / ".gemini-extension-install.json"]
        # `gemini extensions link` copies nothing.
        return [Path(str(origin.get("source"))) if origin.get("type") == "link" else folder]

    def is_wanted(self, component: Component, files: AgentFiles) -> bool:
        # An extension may not trust its own server. One of the same name in the settings takes its place.
        return component.name not in ("hooks", "skills") or not self.has_plugin(files)

    def to_do(self, files: AgentFiles) -> list[str]:
        return [*super().to_do(files), "Trust the folder if it asks, or neither hooks nor tools run there"]

    def faults(self, files: AgentFiles) -> Iterator[Fault]:
        settings = files[self._settings]
        if settings.get("hooksConfig", "enabled") is False:
            yield Fault("All hooks are switched off", f"Set hooksConfig.enabled to true in {settings.path}")
        if any("earmark" in str(name) for name in settings.get_list("hooksConfig", "disabled")):
            yield Fault(
                "Some hooks are disabled", f"Remove earmark's from hooksConfig.disabled in {settings.path}"
            )


SETUP = GeminiSetup
