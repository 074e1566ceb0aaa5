"""JSON with comments and trailing commas."""

import json
import re
from collections.abc import Mapping
from typing import Any

from earmark.model.limits import NESTING
from earmark.model.nesting import too_deep

_STRING = r'"(?:[^"\\]++|\\.?)*+"?'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*+[\]}}])", re.DOTALL)
_GAP = re.compile(r"[\s,:]*")


def load_object(text: str) -> dict[str, Any]:
    """Raises a ValueError that says what is wrong."""
    plain = _blanked(text)
    if too_deep(plain.encode()):
        raise ValueError(f"it is nested over the limit of {NESTING} levels")
    value = json.loads(plain, strict=False)
    if not isinstance(value, dict):
        raise ValueError("it is not a JSON object")
    return value


def with_members(text: str, members: Mapping[str, object]) -> str:
    """The object with these keys set, or removed where the value is None. All else stays as it is."""
    for key, value in members.items():
        load_object(text)
        plain = _blanked(text)
        spans = _members(plain)
        member = f'"{key}": ' + json.dumps(value, indent=2, ensure_ascii=False).replace("\n", "\n  ")
        if key not in spans and value is not None:
            after = max((end for _, end in spans.values()), default=plain.index("{") + 1)
            text = f"{text[:after]}{',' * bool(spans)}\n  {member}" + "\n" * (not spans) + text[after:]
        elif value is not None:
            text = text[: spans[key][0]] + member + text[spans[key][1] :]
        elif key in spans:
            start, end = spans[key]
            # The comma goes with it: the one before, or for a first member the one after.
            commas = _COMMENT.sub(_spaces, text)
            before = plain[:start].rstrip()
            comma = len(before) - 1 if before.endswith(",") else commas.find(",", end)
            text = text if comma < 0 else f"{text[:comma]} {text[comma + 1 :]}"
            head = text[:start].rstrip()
            text = (head if head == plain[: len(head)] else text[:start]) + text[end:]
    return text


def _members(plain: str) -> dict[str, tuple[int, int]]:
    def skip(position: int) -> int:
        gap = _GAP.match(plain, position)
        return gap.end() if gap else position

    decoder, spans = json.JSONDecoder(strict=False), {}
    start = skip(plain.index("{") + 1)
    while plain[start] != "}":
        key, end = decoder.raw_decode(plain, start)
        end = decoder.raw_decode(plain, skip(end))[1]
        spans[key] = start, end
        start = skip(end)
    return spans


def _blanked(text: str) -> str:
    """Plain JSON in which everything lies where it did."""
    return _LAST_COMMA.sub(_spaces, _COMMENT.sub(_spaces, text))


def _spaces(token: re.Match[str]) -> str:
    return token[0] if token[0].startswith('"') else re.sub(".", " ", token[0])


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
