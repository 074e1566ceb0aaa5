"""Editing TOML, leaving every other character where it was."""

import re
import tomllib
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit

from earmark.system.jsonc import Keys


class TomlText:
    """A TOML text and its `data`. One that does not parse raises `ValueError`, with the line.

    Whole tables are added and removed as lines, because tomlkit takes the comments below a table to be
    part of it. tomlkit makes the changes inside a table.
    """

    def __init__(self, text: str) -> None:
        self._bom = "\ufeff" if text.startswith("\ufeff") else ""
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._load(text.removeprefix("\ufeff"))

    def _load(self, text: str) -> None:
        self.data: Any = tomllib.loads(text)
        self._text = text

    @property
    def text(self) -> str:
        return self._bom + self._text

    def put(self, keys: Keys, value: Any) -> None:
        if isinstance(value, dict):
            self._add_table(keys, value)
        elif len(keys) == 1 and keys[0] not in self.data:
            line = tomlkit.dumps({str(keys[0]): value}).replace("\n", self._newline)
            # At the top, where no table can claim it, but below a `#:schema` line.
            self._load(re.sub(r"\A(#:.*\n)?", lambda top: top[0] + line, self._text))
        else:
            self._set(keys, value)

    def remove(self, keys: Keys) -> None:
        """Cut a table's lines out if that gives the same data as tomlkit's removal, or else use that."""
        document: Any = tomlkit.parse(self._text)
        del reduce(getitem, keys[:-1], document)[keys[-1]]
        edited = tomlkit.dumps(document)
        cut = re.sub(_table_pattern(keys), _gap, self._text)
        try:
            same = tomllib.loads(cut) == tomllib.loads(edited)
        except tomllib.TOMLDecodeError:
            same = False
        self._load(cut if same else edited)

    def _add_table(self, keys: Keys, table: dict[str, Any]) -> None:
        nested = table
        for key in reversed(keys):
            nested = {str(key): nested}
        lines = ("\n" if self._text else "") + tomlkit.dumps(nested)
        try:
            self._load(self._text + lines.replace("\n", self._newline))
        except tomllib.TOMLDecodeError:  # Its parent is an inline table.
            inline = tomlkit.inline_table()
            inline.update(table)
            self._set(keys, inline)

    def _set(self, keys: Keys, value: Any) -> None:
        document: Any = tomlkit.parse(self._text)
        reduce(getitem, keys[:-1], document)[keys[-1]] = value
        self._load(tomlkit.dumps(document))


def _table_pattern(keys: Keys) -> str:
    """Return a regex for the table or a sub-table, up to its last line that is not blank or a comment."""
    name = r"\s*\.\s*".join(f"[\"']?{re.escape(str(key))}[\"']?" for key in keys)
    header = rf"^\[{name}(?:\.[^\]\n]+)?\].*\n?"
    blanks_and_comments = r"(?:[ \t]*(?:#.*)?\r?\n)*+"
    setting = r"[ \t]*[^\s\[#].*\n?"
    return rf"(?m)(?:\r?\n)?{header}(?:{blanks_and_comments}{setting})*"


def _gap(table: re.Match[str]) -> str:
    """Return what replaces a table: nothing, or the line end before it if two lines would otherwise join."""
    before, after = table.string[: table.start()], table.string[table.end() :]
    return table[0].partition("[")[0] if before and after and not before.endswith("\n") else ""
