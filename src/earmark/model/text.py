"""Making anybody's text safe to show."""

import re
from datetime import timedelta

_ESCAPE = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)"
# Control characters, lone surrogates, and the marks that reorder a line on screen.
_UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]"


def strip_control_chars(text: str) -> str:
    """The text without anything that a terminal would act on."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    return re.sub(_UNSAFE, "", re.sub(_ESCAPE, "", text))


def one_line(text: str, width: int | None = None) -> str:
    line = strip_control_chars(" ".join(text.split()))
    return line if width is None or len(line) <= width else line[: width - 1].rstrip() + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def ago(age: timedelta) -> str:
    minutes = int(age.total_seconds() // 60)
    for length, unit, least in ((43_200, "month", 2), (1440, "day", 1), (60, "hour", 1), (1, "minute", 1)):
        if minutes >= length * least:
            return f"{counted(minutes // length, unit)} ago"
    return "just now"
