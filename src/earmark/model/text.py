"""Making text safe to print, and wording counts and ages."""

import re
from datetime import timedelta

_ESCAPE = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)"
# Control characters, lone surrogates, and the marks that reorder a line on screen.
_UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]"
_PLAIN_BYTES = b"\t\n" + bytes(range(ord(" "), ord("~") + 1))


def strip_control_chars(text: str) -> str:
    """Return the text without anything that a terminal would act on."""
    # Dropping the plain bytes first is several times quicker than asking about each character.
    unusual = text.encode(errors="surrogatepass").translate(None, _PLAIN_BYTES)
    if not unusual or unusual.decode(errors="surrogatepass").isprintable():
        return text
    return re.sub(_UNSAFE, "", re.sub(_ESCAPE, "", text))


def one_line(text: str, width: int | None = None) -> str:
    line = strip_control_chars(" ".join(text.split()))
    return line if width is None or len(line) <= width else line[: width - 1].rstrip() + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some_of(names: list[str], most: int) -> str:
    """Return the first names, and how many others there are."""
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {counted(more, 'other')}" if more > 0 else "")


def printable(path: object) -> str:
    """Return a path, or a text with one in it, for JSON. A folder's name need not be valid Unicode."""
    return str(path).encode(errors="replace").decode()


def ago(age: timedelta) -> str:
    minutes = int(age.total_seconds() // 60)
    hours = minutes // 60
    days = hours // 24
    if days >= 60:
        return f"{counted(days // 30, 'month')} ago"
    for number, unit in ((days, "day"), (hours, "hour"), (minutes, "minute")):
        if number > 0:
            return f"{counted(number, unit)} ago"
    return "just now"
