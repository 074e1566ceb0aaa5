"""Printing. Results go to stdout and all else to stderr, with nothing that a terminal would act on."""

import sys
import unicodedata
from collections.abc import Iterable, Sequence

import click
import msgspec

from earmark.model.text import one_line, strip_control_chars

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


class Alert(str):
    """A table cell that a terminal shows in yellow."""


def say(text: str) -> None:
    click.echo(strip_control_chars(text).rstrip("\n"))


def complain(text: str) -> None:
    click.echo(strip_control_chars(text), err=True)


def warn(text: str) -> None:
    complain(f"earmark: {text.rstrip('.')}.")


def say_json(value: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(value, enc_hook=str)).decode())


def say_table(rows: Iterable[Sequence[str]], *, indent: str = "") -> None:
    """Columns that are empty in every row take no room."""
    cells = [[type(cell)(one_line(cell)) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = [
            _styled(cell) + " " * (width - _width(cell))
            for cell, width in zip(row, widths, strict=True)
            if width
        ]
        click.echo((indent + "  ".join(padded)).rstrip())


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def _styled(cell: str) -> str:
    return click.style(cell, fg="yellow") if cell and isinstance(cell, Alert) else cell


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.category(c) == "Mn" else 2 if unicodedata.east_asian_width(c) in "WF" else 1
        for c in text
    )
