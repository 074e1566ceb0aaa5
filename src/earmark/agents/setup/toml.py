"""Editing TOML, leaving every other character where it was."""

import re
import tomllib
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit

from earmark.system.jsonc import Keys


class TomlText:
    """Raises `ValueError`, with the line, for a text that does not parse.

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
            table = tomlkit.dumps(reduce(lambda inner, key: {str(key): inner}, reversed(keys), value))
            try:
                return self._load(
                    self._text + (f"\n{table}" if self._text else table).replace("\n", self._newline)
                )
            except tomllib.TOMLDecodeError:  # Its parent is an inline table.
                inline = tomlkit.inline_table()
                inline.update(value)
                value = inline
        elif len(keys) == 1 and keys[0] not in self.data:
            line = tomlkit.dumps({str(keys[0]): value}).replace("\n", self._newline)
            # At the top, where no table can claim it, but below a `#:schema` line.
            return self._load(re.sub(r"\A(#:.*\n)?", lambda top: top[0] + line, self._text))
        document: Any = tomlkit.parse(self._text)
        reduce(getitem, keys[:-1], document)[keys[-1]] = value
        return self._load(tomlkit.dumps(document))

    def remove(self, keys: Keys) -> None:
        document: Any = tomlkit.parse(self._text)
        del reduce(getitem, keys[:-1], document)[keys[-1]]
        edited = tomlkit.dumps(document)
        name = r"\s*\.\s*".join(f"[\"']?{re.escape(str(key))}[\"']?" for key in keys)
        # A table ends at its last line that is neither blank nor a comment.
        table = (
            rf"(?m)(?:\r?\n)?^\[{name}(?:\.[^\]\n]+)?\].*\n?(?:(?:[ \t]*(?:#.*)?\r?\n)*+[ \t]*[^\s\[#].*\n?)*"
        )
        cut = re.sub(table, _gap, self._text)
        try:
            same = tomllib.loads(cut) == tomllib.loads(edited)
        except tomllib.TOMLDecodeError:
            same = False
        self._load(cut if same else edited)


def _gap(table: re.Match[str]) -> str:
    """The line end before a table goes with it, unless it is all that parts two other lines."""
    before, after = table.string[: table.start()], table.string[table.end() :]
    return table[0].partition("[")[0] if before and after and not before.endswith("\n") else ""
