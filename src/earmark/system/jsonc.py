"""Editing JSON with comments and trailing commas, leaving every other character where it was.

The libraries that keep comments take over ten seconds a megabyte, and Claude Code's state file gets that big.
"""

import json
import re
from typing import Any, NamedTuple

from earmark.model.limits import NESTING
from earmark.model.nesting import too_deep

Keys = tuple[str | int, ...]

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = rf"{_STRING}|(//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z)|\A\ufeff)"
_TRAILING_COMMA = rf"{_STRING}|(,)(?=\s*[\]}}])"


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


class JsonText:
    """Raises `ValueError`, with the line, for a text that does not parse."""

    def __init__(self, text: str) -> None:
        self._newline = "\r\n" if "\r\n" in text else "\n"
        indent = re.search(r'(?m)^[ \t]+(?=")', text)
        self._indent = indent[0] if indent else "  "
        if not _blank(_COMMENT, text).strip():
            text += ("{}" if text[-1:] in "\n\ufeff" else self._newline + "{}") + self._newline
        self._load(text)

    def _load(self, text: str) -> None:
        self.text = text
        self._bare = _blank(_COMMENT, text)
        self._strict = _blank(_TRAILING_COMMA, self._bare)
        if too_deep(self._strict.encode(errors="replace")):
            raise ValueError(f"it is nested over the limit of {NESTING} levels")
        self.data: Any = json.loads(self._strict)

    def put(self, keys: Keys, value: Any) -> None:
        """Replace a value, or add one to a container that exists. A new index goes at the end."""
        start, end, members = self._container(keys[:-1])
        text = self.text
        spread = "\n" in text[start:end] or not members
        if old := next((member for member in reversed(members) if member.key == keys[-1]), None):
            written = self._written(value, self._margin(old.start) if spread else None)
            return self._load(text[: old.value] + written + text[old.end :])
        on_own_line = members and "\n" in text[start : members[-1].start]
        margin = self._margin(members[-1].start) if on_own_line else self._margin(start) + self._indent
        name = f"{json.dumps(keys[-1])}: " if isinstance(keys[-1], str) else ""
        new = self._newline + margin if spread else " "
        new += name + self._written(value, margin if spread else None)
        place = len(text[:end].rstrip())
        before, after = text[:place], text[place:]
        if not members:
            after = after if "\n" in text[place:end] else self._newline + self._margin(start) + after
        elif "," in self._bare[members[-1].end : end]:
            new += ","
        else:
            before = f"{text[: members[-1].end]},{text[members[-1].end : place]}"
        return self._load(before + new + after)

    def remove(self, keys: Keys) -> None:
        start, end, members = self._container(keys[:-1])
        gone = next(member for member in reversed(members) if member.key == keys[-1])
        comma = self._bare.find(",", gone.end, end)
        before, after = self.text[: gone.start], self.text[gone.end :]
        if comma >= 0:
            after = self.text[gone.end : comma] + self.text[comma + 1 :]
        elif len(members) > 1:
            comma = self._bare.rindex(",", start, gone.start)
            before = before[:comma] + before[comma + 1 :]
        # Its line goes with it, unless what follows would then end up inside a comment.
        if re.match(r"[ \t]*\r?\n", after) or "\n" not in before[len(before.rstrip()) :]:
            before = before.rstrip()
        if len(before) == start + 1 and after.lstrip()[0] in "]}":
            after = after.lstrip()
        self._load(before + after)

    def _container(self, keys: Keys) -> tuple[int, int, list[_Member]]:
        """Where its brackets are, and its members."""
        start = self._skip(0)
        end, members = self._members(start)
        for key in keys:
            start = next(member.value for member in reversed(members) if member.key == key)
            end, members = self._members(start)
        return start, end, members

    def _members(self, start: int) -> tuple[int, list[_Member]]:
        read = json.JSONDecoder().raw_decode
        members: list[_Member] = []
        place = self._skip(start + 1)
        while self._strict[place] not in "]}":
            key, value = len(members), place
            if self._strict[start] == "{":
                key, value = read(self._strict, place)
                value = self._skip(value)
            members.append(_Member(key, place, value, read(self._strict, value)[1]))
            place = self._skip(members[-1].end)
        return place, members

    def _skip(self, place: int) -> int:
        while self._strict[place] in " \t\r\n,:":
            place += 1
        return place

    def _margin(self, place: int) -> str:
        line = self.text[self.text.rfind("\n", 0, place) + 1 : place]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _written(self, value: Any, margin: str | None) -> str:
        if margin is None:
            return json.dumps(value, ensure_ascii=False)
        return json.dumps(value, ensure_ascii=False, indent=self._indent).replace(
            "\n", self._newline + margin
        )


def _blank(pattern: str, text: str) -> str:
    """Spaces in place of the pattern's group, so that offsets and line numbers stay true."""
    return re.sub(pattern, lambda found: re.sub(r"[^\n]", " ", found[1]) if found[1] else found[0], text)
