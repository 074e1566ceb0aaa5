"""earmark inside OpenCode."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from earmark.agents.decoding import decode
from earmark.agents.folders import agent_folder
from earmark.agents.setup.base import Fault, Program, Setup, server_programs
from earmark.agents.setup.files import GuestFiles
from earmark.agents.setup.pieces import OwnFile, Piece, Table

_SERVER = ("mcp", "earmark")
_PROGRAM = r"(?m)(?<=^const EARMARK = )\[.*\]"


class OpenCodeSetup(Setup):
    def home(self) -> Path:
        return agent_folder("XDG_CONFIG_HOME", ".config") / "opencode"

    @property
    def _settings(self) -> Path:
        """The file that holds earmark's entry already; else one that exists, so that no twin appears."""
        folders = (self.project, self.folder) if self.project else (self.folder,)
        paths = [folder / name for folder in folders for name in ("opencode.jsonc", "opencode.json")]
        existing = [path for path in paths if path.is_file()]
        return next(
            (path for path in existing if b'"earmark"' in path.read_bytes()), [*existing, paths[1]][0]
        )

    @property
    def _plugin(self) -> Path:
        return self.folder / "plugins" / "earmark.js"

    def pieces(self, program: Program) -> list[Piece]:
        source = Path(__file__).with_name("plugin.js").read_text(encoding="utf-8")
        plugin = re.sub(_PROGRAM, lambda _: json.dumps(list(program)), source, count=1)
        return [
            OwnFile("hooks", self._plugin, plugin, "const EARMARK = "),
            Table("MCP server", self._settings, _SERVER, {"type": "local", "command": [*program, "mcp"]}),
            *self.skills(),
        ]

    def programs(self, files: GuestFiles) -> list[list[str]]:
        lines = re.findall(_PROGRAM, files[self._plugin].after or "")
        plugin = [decode(line.encode(), list[str]) or [] for line in lines]
        return plugin + server_programs(files[self._settings].get(*_SERVER))

    def faults(self, files: GuestFiles) -> Iterator[Fault]:
        if files[self._settings].get(*_SERVER, "enabled") is False:
            yield Fault(
                "The MCP server is switched off", f"Set mcp.earmark.enabled to true in {self._settings}"
            )


SETUP = OpenCodeSetup
