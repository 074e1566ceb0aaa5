"""The kinds of thing that earmark adds to an agent. Each can be added twice, found again and removed."""

import re
import shlex
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, Protocol

from earmark.agents.setup.files import AgentFile
from earmark.model.errors import EarmarkError
from earmark.system.jsonc import Keys

RELEASED_FILES = Path(__file__).with_name("released_files.txt")


class Component(Protocol):
    """One thing in one file. Its `name` is what `doctor` calls it."""

    @property
    def name(self) -> str: ...

    @property
    def path(self) -> Path: ...

    def is_in(self, file: AgentFile) -> bool:
        """Return whether the file has it, as any version of earmark wrote it."""

    def add_to(self, file: AgentFile) -> None: ...

    def remove_from(self, file: AgentFile) -> None: ...


@dataclass
class OwnFile:
    """A whole file that earmark writes. Once the user has edited it, it is neither replaced nor removed."""

    name: str
    path: Path
    text: str
    mark: str
    """Words that every version of the file has."""

    def is_in(self, file: AgentFile) -> bool:
        return self.mark in (file.text or "")

    def is_current(self, file: AgentFile) -> bool:
        return (file.text or "").replace("\r\n", "\n") == self.text

    def is_edited(self, file: AgentFile) -> bool:
        """Return whether the file is earmark's, but not as this or any earlier release wrote it."""
        if not self.is_in(file):
            return False
        known = [fingerprint(self.text), *RELEASED_FILES.read_text(encoding="utf-8").split()]
        return fingerprint(file.text or "") not in known

    def add_to(self, file: AgentFile) -> None:
        if file.text and not self.is_in(file):
            raise EarmarkError(f"{self.path} is not earmark's", way_out="Move it away, then run this again")
        if not self.is_current(file) and not self.is_edited(file):
            file.text = self.text

    def remove_from(self, file: AgentFile) -> None:
        if self.is_in(file) and not self.is_edited(file):
            file.text = None


def fingerprint(text: str) -> str:
    """Return a hash of a file, less what differs between machines: line ends, and the path to earmark."""
    text = re.sub(r"(?m)^const EARMARK = \[.*\]", "", text.replace("\r\n", "\n"))
    return sha256(text.removeprefix("\ufeff").strip().encode()).hexdigest()[:16]


@dataclass
class Table:
    """A table under earmark's name. Keys that the user adds to it outlive a reinstall."""

    name: str
    path: Path
    keys: Keys
    content: dict[str, Any]

    def is_in(self, file: AgentFile) -> bool:
        return file.get(*self.keys) is not None

    def add_to(self, file: AgentFile) -> None:
        if not self.is_in(file):
            file.put(self.keys, self.content)
        for key, value in self.content.items():
            file.put((*self.keys, key), value)

    def remove_from(self, file: AgentFile) -> None:
        if self.is_in(file):
            file.remove(self.keys)


@dataclass
class DefaultSetting:
    """A setting that is added only if the user has not set it."""

    name: str
    path: Path
    key: str
    value: int

    def is_in(self, file: AgentFile) -> bool:
        return file.get(self.key) is not None

    def add_to(self, file: AgentFile) -> None:
        if not self.is_in(file):
            file.put((self.key,), self.value)

    def remove_from(self, file: AgentFile) -> None:
        if file.get(self.key) == self.value:
            file.remove((self.key,))


@dataclass
class ListEntry:
    name: str
    path: Path
    keys: Keys
    entry: str

    def is_in(self, file: AgentFile) -> bool:
        return self.entry in file.get_list(*self.keys)

    def add_to(self, file: AgentFile) -> None:
        if not self.is_in(file):
            file.append(self.keys, self.entry)

    def remove_from(self, file: AgentFile) -> None:
        if self.is_in(file):
            file.remove((*self.keys, file.get_list(*self.keys).index(self.entry)))


@dataclass
class HookPosition:
    event: str
    group: int
    index: int

    @property
    def keys(self) -> Keys:
        return "hooks", self.event, self.group, "hooks", self.index


@dataclass
class HookTable:
    """Hooks as Claude Code, Codex and Gemini CLI list them. earmark knows its own by their command."""

    path: Path
    agent: str
    groups: dict[str, dict[str, Any]]
    """By event."""
    keeps_positions: bool = False
    """Whether a removed group leaves an empty one behind, so that later groups do not move."""
    name: str = "hooks"

    def find(self, file: AgentFile) -> list[HookPosition]:
        """Return the positions of earmark's hooks, in the file's order."""
        own_command = rf"earmark(?i:\.exe)?['\"]? hook {self.agent} \w+$"
        positions = [
            HookPosition(event, group, index)
            for event in file.get_table("hooks")
            for group in range(len(file.get_list("hooks", event)))
            for index in range(len(file.get_list("hooks", event, group, "hooks")))
        ]
        return [at for at in positions if re.search(own_command, str(file.get(*at.keys, "command")))]

    def programs(self, file: AgentFile) -> list[list[str]]:
        """Return each hook's command without its `hook AGENT EVENT`."""
        commands = [file.get(*position.keys, "command") for position in self.find(file)]
        return [_split(command.removeprefix("& "))[:-3] for command in commands]

    def is_in(self, file: AgentFile) -> bool:
        return bool(self.find(file))

    def add_to(self, file: AgentFile) -> None:
        """Update each event's first hook in place or add one, and remove all others of earmark's."""
        positions = self.find(file)
        kept: dict[str, HookPosition] = {}
        for position in positions:
            if position.event in self.groups:
                kept.setdefault(position.event, position)
        for position in reversed(positions):
            if position not in kept.values():
                self._remove(file, position)

        for event, group in self.groups.items():
            if event in kept:
                for key, value in group["hooks"][0].items():
                    file.put((*kept[event].keys, key), value)
            else:
                file.append(("hooks", event), group)

    def remove_from(self, file: AgentFile) -> None:
        for position in reversed(self.find(file)):
            self._remove(file, position)

    def _remove(self, file: AgentFile, position: HookPosition) -> None:
        group_keys = ("hooks", position.event, position.group)
        is_last_group = position.group == len(file.get_list("hooks", position.event)) - 1
        if len(file.get_list(*group_keys, "hooks")) > 1:
            file.remove(position.keys)
        elif self.keeps_positions and not is_last_group:
            file.put(group_keys, {"hooks": []})
        else:
            file.remove(group_keys)


def _split(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError:  # An edit by hand left a quote open.
        return command.split()
