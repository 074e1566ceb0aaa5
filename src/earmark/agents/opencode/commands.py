"""Recognising a slash command. OpenCode stores only its filled-in template, as if the user had typed that."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, convert

from earmark.agents.folders import agent_folder

_ARGUMENT = r"\$ARGUMENTS|\$\d+"
_FILLED_IN = rf"(?:{_ARGUMENT}|!`[^`]+`)"
_GAP = rf"({_FILLED_IN}(?:\s*{_FILLED_IN})*)"
_SHORTEST_TEMPLATE = 20
"""The user may well type the words of a shorter one."""
_END_OF_SKILL = r"(?m)^Base directory for this skill: (.+)\nRelative paths in this skill.*"
# How each of OpenCode's own commands opens, and what stands before and after the user's words.
_BUILT_IN = (
    ("init", "Create or update `AGENTS.md` for this repository.\n", "(honor these):\n", "\n## How to"),
    ("review", "You are a code reviewer. Your job is to review code changes", "\nInput:", "\n---\n\n## "),
    ("schedule", "Manage scheduled prompts for this session.\n", "\nRequest:", "\nUse the schedule tools"),
)


class Command(NamedTuple):
    name: str
    arguments: str


class _Definition(Struct):
    template: str = ""


class _Settings(Struct):
    command: dict[str, _Definition] = {}
    commands: dict[str, _Definition] = {}


class Commands:
    """The commands that a session in a folder can run."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def recognise(self, text: str) -> Command | None:
        """Return the command or skill that the text is the template of."""
        if "Base directory" in text and (skill := re.search(_END_OF_SKILL, text)):
            return Command(re.split(r"[\\/]", skill[1])[-1], text[skill.end() :])
        for name, opening, before, after in _BUILT_IN:
            if text.startswith(opening) and before in text:
                return Command(name, text.partition(before)[2].partition(after)[0])
        for name, pieces in self._templates:
            if (arguments := _arguments_in(text, pieces)) is not None:
                return Command(name, arguments)
        return None

    @cached_property
    def _templates(self) -> list[tuple[str, list[str]]]:
        """Each of the user's templates as fixed text and gaps in turn, the longest first."""
        projects = (Path(self._folder), *Path(self._folder).parents) if self._folder else ()
        folders = [agent_folder("XDG_CONFIG_HOME", ".config") / "opencode"]
        folders += [project / ".opencode" for project in projects]
        found: list[tuple[str, str]] = []
        # Settings that OpenCode cannot read either gave it no command.
        for folder in folders:
            with suppress(OSError, ValueError):
                found += _command_files(folder)
        for folder in (*folders, *projects):
            with suppress(OSError, ValueError, RecursionError):
                found += _configured_commands(folder)
        found.sort(key=lambda command: len(command[1]), reverse=True)
        split = [(name, re.split(_GAP, template)) for name, template in found]
        return [(name, pieces) for name, pieces in split if len("".join(pieces[::2])) >= _SHORTEST_TEMPLATE]


def _command_files(folder: Path) -> Iterator[tuple[str, str]]:
    """Yield the name and the template of each command in a folder of settings."""
    for commands in (folder / "commands", folder / "command"):
        for file in commands.rglob("*.md"):
            if file.is_file():
                text = file.read_text(encoding="utf-8-sig", errors="replace")
                template = re.sub(r"(?s)\A---\n.*?\n---\n", "", text).strip()
                yield file.relative_to(commands).with_suffix("").as_posix(), template


def _configured_commands(folder: Path) -> Iterator[tuple[str, str]]:
    for file in (folder / "opencode.json", folder / "opencode.jsonc"):
        if file.is_file() and '"template"' in (text := file.read_text(encoding="utf-8-sig")):
            from earmark.system.jsonc import JsonText

            settings = convert(JsonText(text).data, _Settings)
            for name, definition in (settings.command | settings.commands).items():
                yield name, definition.template.strip()


def _arguments_in(text: str, pieces: list[str]) -> str | None:
    """Return what the user filled a template with, or None if the text was not made from it."""
    opening, gaps = pieces[0].strip(), pieces[1::2]
    if not text.startswith(opening):
        return None
    position, arguments = len(opening), []
    for gap, piece in zip(gaps, pieces[2::2], strict=True):
        fixed = piece.strip()
        end = text.find(fixed, position) if fixed else len(text)
        if end < 0:
            return None
        if re.search(_ARGUMENT, gap):
            arguments.append(text[position:end].strip())
        elif not fixed and not arguments:
            return None  # Nothing tells a command's output from the words that are added after it.
        position = end + len(fixed)
    # Words that have no gap are added as a paragraph.
    rest = text[position:]
    if rest and not rest.startswith("\n"):
        return None
    return " ".join(dict.fromkeys(filter(None, [*arguments, rest.strip()])))
