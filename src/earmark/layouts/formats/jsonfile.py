"""The JSON files of a layout, which may have comments and trailing commas."""

import json
from collections.abc import Mapping
from typing import Any

from earmark.system.jsonc import JsonText


def load_object(text: str) -> dict[str, Any]:
    """Parse a JSON object, or raise a ValueError that says what is wrong."""
    value = JsonText(text).data
    if not isinstance(value, dict):
        raise ValueError("it is not a JSON object")
    return value


def with_members(text: str, members: Mapping[str, object]) -> str:
    """Return the text with these keys set, or removed where the value is None. All else stays."""
    present, document = load_object(text), JsonText(text)
    for key, value in members.items():
        if value is not None:
            document.put((key,), value)
        elif key in present:
            document.remove((key,))
    return document.text


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
