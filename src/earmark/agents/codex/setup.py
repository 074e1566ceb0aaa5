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
from earmark.agents.setup.files import GuestFiles
from earmark.agents.setup.pieces import Default, HookTable, Piece, Table

_SERVER = ("mcp_servers", "earmark")
# Codex gives an MCP server only the variables that are named. These say where the store and transcripts are.
_PASSED_ON = [
    "EARMARK_DIR",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "CODEX_HOME",
    "CLAUDE_CONFIG_DIR",
    "GEMINI_CLI_HOME",
    "OPENCODE_DB",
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

    def pieces(self, program: Program) -> list[Piece]:
        server = server_command(program) | {"env_vars": _PASSED_ON}
        return [
            self._hooks(program),
            Table("MCP server", self.folder / "config.toml", _SERVER, server),
            Default("MCP server", self.folder / "config.toml", "mcp_optional_startup_grace_ms", _GRACE_MS),
            *self.skills(),
        ]

    def _hooks(self, program: Program = ("earmark",)) -> HookTable:
        table = self.hook_table(self.folder / "hooks.json", program)
        table.keeps_positions = True  # Codex trusts a hook by its position.
        return table

    def timeout(self, event: str) -> int:
        return 3 if event == "SessionEnd" else HOOK_SECONDS  # The most that Codex allows there.

    def programs(self, files: GuestFiles) -> list[list[str]]:
        server = files[self.folder / "config.toml"].get(*_SERVER)
        return self._hooks().programs(files[self._hooks().path]) + server_programs(server)

    def faults(self, files: GuestFiles) -> Iterator[Fault]:
        config, table = files[self.home() / "config.toml"], self._hooks()
        if False in (config.get("features", "hooks"), config.get("features", "codex_hooks")):
            yield Fault("All hooks are switched off", f"Set hooks = true under [features] in {config.path}")
        if files[self.folder / "config.toml"].get(*_SERVER, "enabled") is False:
            yield Fault("The MCP server is switched off", "Remove enabled = false from [mcp_servers.earmark]")
        skipped = []
        for event, group, place in table.places(hooks := files[table.path]):
            label = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", event).lower()
            keys = (
                f"{path}:{label}:{group}:{place}"
                for path in (table.path, os.path.realpath(table.path.parent) + os.sep + table.path.name)
            )
            wanted = _trusted_hash(label, hooks.get("hooks", event, group, "hooks", place))
            if not any(
                config.get("hooks", "state", key, "trusted_hash") == wanted
                and config.get("hooks", "state", key, "enabled") is not False
                for key in keys
            ):
                skipped.append(event)
        if skipped:
            yield Fault(f"Untrusted or disabled hooks are skipped ({', '.join(skipped)})", _TRUST)


def _trusted_hash(event: str, hook: dict[str, Any]) -> str:
    """What Codex records when the user trusts a hook. earmark only ever reads it."""
    identity = {"event_name": event, "hooks": [{"async": False, **hook}]}
    canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{sha256(canonical.encode(errors='replace')).hexdigest()}"


SETUP = CodexSetup
