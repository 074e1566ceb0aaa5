"""The kinds of thing that earmark adds to an agent. Each can be added twice, found again and removed."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from earmark.agents.setup.files import GuestFile
from earmark.model.errors import EarmarkError
from earmark.system.jsonc import Keys


class Piece(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def path(self) -> Path: ...

    def is_in(self, file: GuestFile) -> bool:
        """In any version."""

    def add_to(self, file: GuestFile) -> None: ...

    def remove_from(self, file: GuestFile) -> None: ...


@dataclass
class OwnFile:
    name: str
    path: Path
    text: str
    mark: str
    """Words that every version of the file has."""

    def is_in(self, file: GuestFile) -> bool:
        return self.mark in (file.after or "")

    def add_to(self, file: GuestFile) -> None:
        if file.after and not self.is_in(file):
            raise EarmarkError(f"{self.path} is not earmark's", way_out="Move it away, then run this again")
        if (file.after or "").replace("\r\n", "\n") != self.text:
            file.after = self.text

    def remove_from(self, file: GuestFile) -> None:
        if self.is_in(file):
            file.after = None


@dataclass
class Table:
    """A table under earmark's name. Keys that the user adds to it outlive a reinstall."""

    name: str
    path: Path
    keys: Keys
    content: dict[str, Any]

    def is_in(self, file: GuestFile) -> bool:
        return file.get(*self.keys) is not None

    def add_to(self, file: GuestFile) -> None:
        if not self.is_in(file):
            file.put(self.keys, self.content)
        for key, value in self.content.items():
            file.put((*self.keys, key), value)

    def remove_from(self, file: GuestFile) -> None:
        if self.is_in(file):
            file.remove(self.keys)


@dataclass
class Default:
    """A setting for which the user's own value, if there is one, stands."""

    name: str
    path: Path
    key: str
    value: int

    def is_in(self, file: GuestFile) -> bool:
        return file.get(self.key) is not None

    def add_to(self, file: GuestFile) -> None:
        if not self.is_in(file):
            file.put((self.key,), self.value)

    def remove_from(self, file: GuestFile) -> None:
        if file.get(self.key) == self.value:
            file.remove((self.key,))


@dataclass
class ListEntry:
    name: str
    path: Path
    keys: Keys
    entry: str

    def is_in(self, file: GuestFile) -> bool:
        return self.entry in file.items(*self.keys)

    def add_to(self, file: GuestFile) -> None:
        if not self.is_in(file):
            file.put((*self.keys, len(file.items(*self.keys))), self.entry)

    def remove_from(self, file: GuestFile) -> None:
        if self.is_in(file):
            file.remove((*self.keys, file.items(*self.keys).index(self.entry)))


@dataclass
class HookTable:
    """Hooks as Claude Code, Codex and Gemini CLI list them. earmark knows its own by their command."""

    path: Path
    agent: str
    groups: dict[str, dict[str, Any]]
    """By event."""
    keeps_positions: bool = False
    name: str = "hooks"

    def places(self, file: GuestFile) -> Iterator[tuple[str, int, int]]:
        """The event, the group and the place in it of each of earmark's hooks."""
        events = file.get("hooks")
        for event in events if isinstance(events, dict) else ():
            for group in range(len(file.items("hooks", event))):
                for place in range(len(file.items("hooks", event, group, "hooks"))):
                    command = str(file.get("hooks", event, group, "hooks", place, "command"))
                    if re.search(rf"earmark(?i:\.exe)?['\"]? hook {self.agent} \w+$", command):
                        yield event, group, place

    def programs(self, file: GuestFile) -> list[list[str]]:
        hooks = (file.get("hooks", event, group, "hooks", place) for event, group, place in self.places(file))
        return [_words(hook["command"].removeprefix("& "))[:-3] for hook in hooks]

    def is_in(self, file: GuestFile) -> bool:
        return any(self.places(file))

    def add_to(self, file: GuestFile) -> None:
        places = list(self.places(file))
        first = {place[0]: place for place in reversed(places) if place[0] in self.groups}
        for spare in reversed(places):
            if spare not in first.values():
                self._remove(file, *spare)
        for event, group in self.groups.items():
            if event not in first:
                file.put(("hooks", event, len(file.items("hooks", event))), group)
                continue
            for key, value in group["hooks"][0].items():
                file.put(("hooks", event, first[event][1], "hooks", first[event][2], key), value)

    def remove_from(self, file: GuestFile) -> None:
        for place in reversed(list(self.places(file))):
            self._remove(file, *place)

    def _remove(self, file: GuestFile, event: str, group: int, place: int) -> None:
        if len(file.items("hooks", event, group, "hooks")) > 1:
            file.remove(("hooks", event, group, "hooks", place))
        elif self.keeps_positions and group + 1 < len(file.items("hooks", event)):
            file.put(("hooks", event, group), {"hooks": []})
        else:
            file.remove(("hooks", event, group))


def _words(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError:  # An edit by hand left a quote open.
        return command.split()
