"""Editing JSON with comments and trailing commas, leaving every other character where it was.

The libraries that keep comments take over ten seconds a megabyte, and Claude Code's state file gets that big.
"""

import json
import re
from typing import Any, NamedTuple

from earmark.model.limits import NESTING, too_deep

Keys = tuple[str | int, ...]

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = rf"{_STRING}|(//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z)|\A\ufeff)"
_TRAILING_COMMA = rf"{_STRING}|(,)(?=\s*[\]}}])"


class _Member(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int


class JsonText:
    """A JSON text that can be edited. One that does not parse raises `ValueError`, with the line."""

    def __init__(self, text: str) -> None:
        self._newline = "\r\n" if "\r\n" in text else "\n"
        indent = re.search(r'(?m)^[ \t]+(?=")', text)
        self._indent = indent[0] if indent else "  "
        if not _blank_out(_COMMENT, text).strip():
            if text and not text.endswith(("\n", "\ufeff")):
                text += self._newline  # The last line may be a comment.
            text += "{}" + self._newline
        self._load(text)

    def _load(self, text: str) -> None:
        self.text = text
        self._without_comments = _blank_out(_COMMENT, text)
        self._strict = _blank_out(_TRAILING_COMMA, self._without_comments)
        if too_deep(self._strict.encode(errors="replace")):
            raise ValueError(f"it is nested over the limit of {NESTING} levels")
        self.data: Any = json.loads(self._strict)

    def put(self, keys: Keys, value: Any) -> None:
        """Replace a value, or add one to a container that exists. A new index goes at the end."""
        start, end, members = self._container(keys[:-1])
        is_multiline = "\n" in self.text[start:end] or not members
        old = _last_with_key(members, keys[-1])
        if old:
            written = self._serialize(value, self._indent_at(old.start) if is_multiline else None)
            self._load(self.text[: old.value_start] + written + self.text[old.end :])
            return
        name = f"{json.dumps(keys[-1])}: " if isinstance(keys[-1], str) else ""
        if not is_multiline:
            self._append(start, end, members, f" {name}{self._serialize(value, None)}")
            return
        if members and "\n" in self.text[start : members[-1].start]:
            indent = self._indent_at(members[-1].start)
        else:
            indent = self._indent_at(start) + self._indent
        self._append(start, end, members, f"{self._newline}{indent}{name}{self._serialize(value, indent)}")

    def _append(self, start: int, end: int, members: list[_Member], new: str) -> None:
        """Insert a member's text at the end of a container, after any comment there."""
        offset = len(self.text[:end].rstrip())
        before, after = self.text[:offset], self.text[offset:]
        if not members:
            if "\n" not in self.text[offset:end]:
                after = self._newline + self._indent_at(start) + after
        elif "," in self._without_comments[members[-1].end : end]:
            new += ","  # The file uses trailing commas.
        else:
            before = f"{before[: members[-1].end]},{before[members[-1].end :]}"
        self._load(before + new + after)

    def remove(self, keys: Keys) -> None:
        start, end, members = self._container(keys[:-1])
        removed = _last_with_key(members, keys[-1])
        if removed is None:
            raise KeyError(keys[-1])
        comma = self._without_comments.find(",", removed.end, end)
        before, after = self.text[: removed.start], self.text[removed.end :]
        if comma >= 0:
            after = self.text[removed.end : comma] + self.text[comma + 1 :]
        elif len(members) > 1:
            comma = self._without_comments.rindex(",", start, removed.start)
            before = before[:comma] + before[comma + 1 :]
        # Its line goes with it, unless what follows would then end up inside a comment.
        if re.match(r"[ \t]*\r?\n", after) or "\n" not in before[len(before.rstrip()) :]:
            before = before.rstrip()
        if len(before) == start + 1 and after.lstrip()[0] in "]}":
            after = after.lstrip()
        self._load(before + after)

    def _container(self, keys: Keys) -> tuple[int, int, list[_Member]]:
        """Return the offsets of a container's two brackets, and its members."""
        start = self._skip_separators(0)
        end, members = self._members(start)
        for key in keys:
            member = _last_with_key(members, key)
            if member is None:
                raise KeyError(key)
            start = member.value_start
            end, members = self._members(start)
        return start, end, members

    def _members(self, start: int) -> tuple[int, list[_Member]]:
        read = json.JSONDecoder().raw_decode
        members: list[_Member] = []
        offset = self._skip_separators(start + 1)
        while self._strict[offset] not in "]}":
            key, value = len(members), offset
            if self._strict[start] == "{":
                key, value = read(self._strict, offset)
                value = self._skip_separators(value)
            members.append(_Member(key, offset, value, read(self._strict, value)[1]))
            offset = self._skip_separators(members[-1].end)
        return offset, members

    def _skip_separators(self, offset: int) -> int:
        while self._strict[offset] in " \t\r\n,:":
            offset += 1
        return offset

    def _indent_at(self, offset: int) -> str:
        line = self.text[self.text.rfind("\n", 0, offset) + 1 : offset]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _serialize(self, value: Any, margin: str | None) -> str:
        """Return the value as JSON: on one line, or on several that start with `margin`."""
        if margin is None:
            return json.dumps(value, ensure_ascii=False)
        return json.dumps(value, ensure_ascii=False, indent=self._indent).replace(
            "\n", self._newline + margin
        )


def _last_with_key(members: list[_Member], key: str | int) -> _Member | None:
    """Return the member that counts: of duplicate keys, parsers take the last."""
    return next((member for member in reversed(members) if member.key == key), None)


def _blank_out(pattern: str, text: str) -> str:
    """Replace the pattern's group with spaces, so that offsets and line numbers stay the same."""
    return re.sub(pattern, lambda found: re.sub(r"[^\n]", " ", found[1]) if found[1] else found[0], text)
