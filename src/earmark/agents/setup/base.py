"""What the agents' set-ups have in common."""

import json
import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

from msgspec import Struct

from earmark.agents.decoding import decode
from earmark.agents.hooking import hooks_of
from earmark.agents.setup.components import Component, HookTable, OwnFile
from earmark.agents.setup.files import AgentFiles
from earmark.system import processes

SKILLS = Path(__file__).parent.parent / "plugin" / "skills"
HOOK_SECONDS = 15
_PROGRAM_IN_SCRIPT = r"(?m)(?<=^const EARMARK = )\[.*\]"

Program = Sequence[str]
"""The words that start earmark."""


class Fault(Struct, frozen=True):
    cause: str
    fix: str


class Setup(ABC):
    """One agent's set-up, for the user or for a `project`. Its `setup` module has a subclass, as `SETUP`."""

    notice = ""
    """What the user should know that `install` changes."""
    plugin_removal = ""
    """The command that removes what the agent's own installer added."""
    hook_name = ""
    """Shown in place of the command while a hook runs, where an agent allows that."""
    command_prefix = "/"
    uses_powershell = False

    def __init__(self, agent: str, project: Path | None) -> None:
        self.agent = agent
        self.project = project
        self.folder = project / f".{agent}" if project else self.home()

    @abstractmethod
    def home(self) -> Path:
        """Return the agent's folder of the user's settings."""

    @abstractmethod
    def components(self, program: Program) -> list[Component]:
        """Return all that `install` may add, and so all that `uninstall` removes."""

    @abstractmethod
    def programs(self, files: AgentFiles) -> list[list[str]]:
        """Return the programs that the installed hooks and MCP server start."""

    def has_plugin(self, files: AgentFiles) -> bool:
        """Return whether the agent's own installer has added earmark."""
        return False

    def plugin_folders(self, files: AgentFiles) -> list[Path]:
        """Return the folders from which the agent loads that plugin, as far as they can be found."""
        return []

    def is_wanted(self, component: Component, files: AgentFiles) -> bool:
        """Return False for what the plugin brings already."""
        return True

    def faults(self, files: AgentFiles) -> Iterator[Fault]:
        """Yield the agent's settings that keep it from running what is installed."""
        return iter(())

    def to_do(self, files: AgentFiles) -> list[str]:
        """Return what the user must do after an install, besides a restart."""
        return [f"{fault.cause}. {fault.fix}" for fault in self.faults(files)]

    @property
    def is_present(self) -> bool:
        return self.home().is_dir() or processes.find_program(self.agent) is not None

    def skills(self, folder: Path) -> list[OwnFile]:
        return [
            OwnFile("skills", folder / "skills" / name / "SKILL.md", text, "<earmark skill=")
            for name, text in skill_texts().items()
        ]

    def edited_files(self, files: AgentFiles) -> list[Path]:
        """Return the skills and other files of earmark's that the user has edited."""
        own_files = [
            component for component in self.components(["earmark"]) if isinstance(component, OwnFile)
        ]
        return [own.path for own in own_files if own.is_edited(files[own.path])]

    def hook_table(self, path: Path, program: Program = ("earmark",)) -> HookTable:
        hooks = hooks_of(self.agent)
        groups: dict[str, dict[str, Any]] = {}
        for event in hooks.events:
            command = f"{self._shell_command(program)} hook {self.agent} {event}"
            hook = {"type": "command", "command": command, "timeout": self.timeout(event)}
            if self.hook_name:
                hook["name"] = self.hook_name
            matcher = hooks.matcher(event)
            groups[event] = {"matcher": matcher, "hooks": [hook]} if matcher else {"hooks": [hook]}
        return HookTable(path, self.agent, groups)

    def timeout(self, event: str) -> int:
        return HOOK_SECONDS

    def _shell_command(self, program: Program) -> str:
        windows = PureWindowsPath(program[0])
        if not windows.drive:
            return shlex.join(program)
        # Git Bash would swallow backslashes, and every Windows shell takes slashes.
        line = shlex.join([windows.as_posix(), *program[1:]])
        return f"& {line}" if self.uses_powershell and line.startswith("'") else line


def skill_texts() -> dict[str, str]:
    """Return this version's skills by name."""
    return {path.parent.name: path.read_text(encoding="utf-8") for path in sorted(SKILLS.glob("*/SKILL.md"))}


def hook_script(path: Path, source: Path, program: Program) -> OwnFile:
    """Return the JavaScript file that stands in for hooks: `source`, with the program filled in."""
    text = source.read_text(encoding="utf-8")
    text = re.sub(_PROGRAM_IN_SCRIPT, lambda _: json.dumps(list(program)), text, count=1)
    return OwnFile("hooks", path, text, "const EARMARK = ")


def script_programs(text: str | None) -> list[list[str]]:
    """Return the program in an installed `hook_script`, if there is one."""
    return [decode(line.encode(), list[str]) or [] for line in re.findall(_PROGRAM_IN_SCRIPT, text or "")]


def server_command(program: Program) -> dict[str, Any]:
    return {"command": program[0], "args": [*program[1:], "mcp"]}


def server_programs(server: Any) -> list[list[str]]:
    """Return the program in an MCP server's table, if there is one."""
    if not isinstance(server, dict) or not isinstance(arguments := server.get("args", []), list):
        return []
    command = server.get("command")
    words = command if isinstance(command, list) else [command, *arguments]
    return [[str(word) for word in words[:-1]]]  # The last word is `mcp`.
