"""The options that choose and shape written files, and the report on those files."""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from earmark.cli.output import ask, can_ask, complain, say
from earmark.layouts import LAYOUTS, PARTS, load_layout
from earmark.layouts.settings import Confirm, ExportOptions

if TYPE_CHECKING:
    from earmark.layouts.results import ExportResult

dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would be done, and write nothing.")
layout_option = click.option(
    "--layout",
    "layouts",
    type=click.Choice(list(LAYOUTS), case_sensitive=False),
    multiple=True,
    help="Write this system's files.",
)
_OPTIONS = (
    layout_option,
    click.option("--path", type=Path, metavar="PATH", help="Write under this folder, or to this one file."),
    click.option(
        "--format",
        "form",
        type=click.Choice(["markdown", "json"], case_sensitive=False),
        help="For supercodex.",
    ),
    click.option("--include", metavar="PARTS", multiple=True, help=f"Write only these: {', '.join(PARTS)}."),
    click.option("--exclude", metavar="PARTS", multiple=True, help="Leave these out of the files."),
)


def layout_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the export flags to a command, which gets them as one argument, `export_options`."""

    @functools.wraps(command)
    def with_options(
        layouts: tuple[str, ...],
        path: Path | None,
        form: str | None,
        include: tuple[str, ...],
        exclude: tuple[str, ...],
        **rest: Any,
    ) -> None:
        omitted = _parts("--exclude", exclude)
        if include:
            omitted |= PARTS.keys() - _parts("--include", include)
        chosen = [load_layout(name) for name in dict.fromkeys(layouts)]
        without_json = [layout.name for layout in chosen if not layout.has_json_format]
        if form == "json" and without_json:
            raise click.UsageError(f"The {without_json[0]} layout has no JSON format.")
        if not form and not without_json and path and path.suffix == ".json":
            form = "json"
        options = ExportOptions(
            layouts=tuple(dict.fromkeys(layouts)),
            path=path and path.expanduser(),
            omitted=frozenset(omitted),
            as_json=form == "json",
        )
        if options.file and (len(chosen) > 1 or not all(layout.is_single_file for layout in chosen)):
            raise click.UsageError("That takes more than one file: give --path a folder.")
        command(export_options=options, **rest)

    for option in reversed(_OPTIONS):
        with_options = option(with_options)
    return with_options


def confirmer(yes: bool) -> Confirm:
    def confirm(question: str) -> bool | None:
        if yes:
            return True
        return ask(question) if can_ask() else None

    return confirm


def show_exported(exported: "list[ExportResult]", dry_run: bool = False) -> None:
    for one in exported:
        if dry_run and one.path:
            complain(f"Would write {one.path}:")
            say(one.text)
        else:
            say(one.describe(counts=one is exported[0]))


def exported_json(exported: "list[ExportResult]") -> list[dict[str, object]]:
    return [one.report() for one in exported]


def _parts(flag: str, lists: tuple[str, ...]) -> set[str]:
    spellings = {part: part for part in PARTS} | {"questions": "open questions"}
    typed = ",".join(lists).lower().split(",")
    names = {" ".join(re.findall(r"[^\s_-]+", name)) for name in typed} - {""}
    if unknown := sorted(names - spellings.keys()):
        raise click.BadParameter(f"{unknown[0]!r} is not one of {', '.join(PARTS)}.", param_hint=flag)
    return {spellings[name] for name in names}
