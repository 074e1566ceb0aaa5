"""Printing. Results go to stdout and all else to stderr, with nothing that a terminal would act on."""

import os
import shlex
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate, takewhile
from pathlib import Path

import click
import msgspec

from earmark.model.text import one_line, strip_control_chars
from earmark.system.files import short_path

_CHARACTERS_PER_WRITE = 64 * 1024

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")

_USUAL_WIDTH, _NARROWEST, _WIDEST = 80, 60, 140
_NARROWEST_CUT_COLUMN = 12


class Alert(str):
    """A table cell that a terminal shows in yellow."""


def say(text: str) -> None:
    click.echo(strip_control_chars(text).rstrip("\n"))


def complain(text: str) -> None:
    click.echo(strip_control_chars(text), err=True)


def tell(sentence: str) -> None:
    """Print a sentence to stderr, with one full stop at its end."""
    complain(f"{sentence.rstrip('.')}.")


def warn(text: str) -> None:
    tell(f"earmark: {text}")


def ask(question: str) -> bool:
    """Ask for a yes or a no. The question may quote a branch, a path or a title."""
    return click.confirm(strip_control_chars(question), err=True)


def say_json(value: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(value, enc_hook=str)).decode())


def say_table(
    rows: Iterable[Sequence[str]], *, indent: str = "", headings: Sequence[str] = (), cut: Sequence[int] = ()
) -> None:
    """Print aligned columns. Those that are empty in every row take no room.

    The columns whose numbers are in `cut` are narrowed, the widest first, until the table fits the screen.
    """
    cells = [[type(cell)(one_line(cell)) for cell in row] for row in rows]
    widths = [max(map(width_of, column)) for column in zip(*cells, strict=True)]
    if headings and cells:
        widths = [width and max(width, len(text)) for width, text in zip(widths, headings, strict=True)]
        cells.insert(0, list(headings))
    excess = len(indent) + sum(width + 2 for width in widths if width) - 2 - screen_width()
    for _ in range(excess if cells and cut else 0):
        widest = max(cut, key=widths.__getitem__)
        if widths[widest] > _NARROWEST_CUT_COLUMN:
            widths[widest] -= 1
    for row in cells:
        padded = [_styled(cell, width) for cell, width in zip(row, widths, strict=True) if width]
        click.echo((indent + "  ".join(padded)).rstrip())


def screen_width() -> int:
    """Return the terminal's width, within reason; 80 for a pipe."""
    try:
        columns = os.get_terminal_size(sys.stdout.fileno()).columns
    except (OSError, ValueError):
        columns = 0
    return min(max(columns or _USUAL_WIDTH, _NARROWEST), _WIDEST)


def fitted(text: str, width: int) -> str:
    """Return the text on one line of exactly that many columns: padded, or cut with an ellipsis."""
    line = one_line(text)
    if width_of(line) > width:
        ends = accumulate(map(_character_width, line))
        fitting = sum(1 for _ in takewhile(lambda end: end < width, ends))
        line = line[:fitting].rstrip(" …") + "…"
    return line + " " * (width - width_of(line))


def path_for_a_shell(path: Path) -> str:
    short = short_path(path)
    if short.startswith("~/"):
        return f"~/{shlex.quote(short[2:])}"
    return short if short == "~" else shlex.quote(short)


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def _styled(cell: str, width: int) -> str:
    text = fitted(cell, width)
    shown = text.rstrip()
    return click.style(shown, fg="yellow") + text[len(shown) :] if shown and isinstance(cell, Alert) else text


def width_of(text: str) -> int:
    """Return how many columns of a terminal the text takes."""
    return len(text) if text.isascii() else sum(map(_character_width, text))


@cache
def _character_width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def say_queue(text: str) -> None:
    """Print a delivered queue after an empty line. It goes in pieces, since printing copies the text."""
    if not text:
        return
    click.echo()
    for start in range(0, len(text), _CHARACTERS_PER_WRITE):
        click.echo(strip_control_chars(text[start : start + _CHARACTERS_PER_WRITE]), nl=False)
    click.echo()
