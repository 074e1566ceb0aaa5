"""earmark inside Codex."""

import json
import os
import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

from earmark.agents.codex import sessions
from earmark.agents.setup.base import HOOK_SECONDS, Fault, Program, Setup, server_command, server_programs
from earmark.agents.setup.components import Component, DefaultSetting, HookPosition, HookTable, Table
from earmark.agents.setup.files import AgentFile, AgentFiles

_SERVER = ("mcp_servers", "earmark")
# Codex gives an MCP server only the variables that are named.
_SERVER_VARIABLES = [
    "EARMARK_OFF",
    # Where the store and transcripts are.
    "EARMARK_DIR",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "CODEX_HOME",
    "CLAUDE_CONFIG_DIR",
    "GEMINI_CLI_HOME",
    "OPENCODE_DB",
    # What git needs to reach a remote, for automatic sync.
    *("SSH_AUTH_SOCK", "SSH_ASKPASS", "GIT_SSH", "GIT_SSH_COMMAND", "GIT_SSH_VARIANT", "GIT_ASKPASS"),
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_SSL_CAINFO", "SSL_CERT_FILE"),
    *("DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"),
    *("http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "no_proxy", "NO_PROXY"),
]
# By default Codex starts a turn without the tools of a server that takes over a second to start.
# The odd number tells earmark's setting from one that the user made.
_GRACE_MS = 10_001
_TRUST = "Start `codex` and trust earmark's hooks when it asks, or under /hooks"


class CodexSetup(Setup):
    notice = "Codex now waits up to 10 s for MCP servers, unless you had set mcp_optional_startup_grace_ms"
    command_prefix = "$"
    uses_powershell = True

    def home(self) -> Path:
        return sessions.home()

    def components(self, program: Program) -> list[Component]:
        server = server_command(program) | {"env_vars": _SERVER_VARIABLES}
        return [
            self._hooks(program),
            Table("MCP server", self.folder / "config.toml", _SERVER, server),
            DefaultSetting(
                "MCP server", self.folder / "config.toml", "mcp_optional_startup_grace_ms", _GRACE_MS
            ),
            *self.skills(self.folder),
        ]

    def _hooks(self, program: Program = ("earmark",)) -> HookTable:
        table = self.hook_table(self.folder / "hooks.json", program)
        table.keeps_positions = True  # Codex trusts a hook by its position.
        return table

    def timeout(self, event: str) -> int:
        return 3 if event == "SessionEnd" else HOOK_SECONDS  # The most that Codex allows there.

    def programs(self, files: AgentFiles) -> list[list[str]]:
        server = files[self.folder / "config.toml"].get(*_SERVER)
        return self._hooks().programs(files[self._hooks().path]) + server_programs(server)

    def faults(self, files: AgentFiles) -> Iterator[Fault]:
        config = files[self.home() / "config.toml"]
        if False in (config.get("features", "hooks"), config.get("features", "codex_hooks")):
            yield Fault("All hooks are switched off", f"Set hooks = true under [features] in {config.path}")
        if files[self.folder / "config.toml"].get(*_SERVER, "enabled") is False:
            yield Fault("The MCP server is switched off", "Remove enabled = false from [mcp_servers.earmark]")
        hooks = files[self._hooks().path]
        skipped = [at.event for at in self._hooks().find(hooks) if not _is_trusted(config, hooks, at)]
        if skipped:
            yield Fault(f"Untrusted or disabled hooks are skipped ({', '.join(skipped)})", _TRUST)


def _is_trusted(config: AgentFile, hooks: AgentFile, position: HookPosition) -> bool:
    """Return whether Codex's config marks this hook as trusted and not disabled."""
    event = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", position.event).lower()
    wanted_hash = _trusted_hash(event, hooks.get(*position.keys))
    for path in (hooks.path, Path(os.path.realpath(hooks.path.parent), hooks.path.name)):
        trust = config.get_table("hooks", "state", f"{path}:{event}:{position.group}:{position.index}")
        if trust.get("trusted_hash") == wanted_hash and trust.get("enabled") is not False:
            return True
    return False


def _trusted_hash(event: str, hook: dict[str, Any]) -> str:
    """Return what Codex records when the user trusts a hook. earmark only ever reads it."""
    identity = {"event_name": event, "hooks": [{"async": False, **hook}]}
    canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{sha256(canonical.encode(errors='replace')).hexdigest()}"


SETUP = CodexSetup
