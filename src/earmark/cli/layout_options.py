"""The options that choose and shape written files, and the report on those files."""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from earmark.cli.output import can_ask, complain, say
from earmark.layouts import LAYOUTS, PARTS
from earmark.layouts.export_options import Shape
from earmark.layouts.settings import Confirm

if TYPE_CHECKING:
    from earmark.layouts.outcome import Exported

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
    """Gives the command one argument, `shape`."""

    @functools.wraps(command)
    def with_shape(
        layouts: tuple[str, ...],
        path: Path | None,
        form: str | None,
        include: tuple[str, ...],
        exclude: tuple[str, ...],
        **rest: Any,
    ) -> None:
        omitted = _parts("--exclude", exclude) | (
            PARTS.keys() - _parts("--include", include) if include else set()
        )
        own_form = set(layouts) <= {"supercodex"}
        as_json = form == "json" or (not form and own_form and path is not None and path.suffix == ".json")
        shape = Shape(
            layouts=tuple(dict.fromkeys(layouts)),
            path=path and path.expanduser(),
            omitted=frozenset(omitted),
            as_json=as_json,
        )
        if as_json and not own_form:
            raise click.UsageError("Only the supercodex layout has a JSON format.")
        if shape.file and (len(shape.layouts) > 1 or "ei" in layouts):
            raise click.UsageError("That takes more than one file: give --path a folder.")
        command(shape=shape, **rest)

    for option in reversed(_OPTIONS):
        with_shape = option(with_shape)
    return with_shape


def confirmer(yes: bool) -> Confirm:
    return lambda question: (
        True if yes else click.confirm(question, default=False, err=True) if can_ask() else None
    )


def show_exported(exported: "list[Exported]", dry_run: bool = False) -> None:
    for one in exported:
        if dry_run and one.path:
            complain(f"Would write {one.path}:")
            say(one.text)
        else:
            say(one.describe(counts=one is exported[0]))


def exported_json(exported: "list[Exported]") -> list[dict[str, object]]:
    return [one.report() for one in exported]


def _parts(flag: str, lists: tuple[str, ...]) -> set[str]:
    spellings = {part: part for part in PARTS} | {"questions": "open questions"}
    names = {
        " ".join(re.findall(r"[^\s_-]+", name.lower())) for names in lists for name in names.split(",")
    } - {""}
    if unknown := sorted(names - spellings.keys()):
        raise click.BadParameter(f"{unknown[0]!r} is not one of {', '.join(PARTS)}.", param_hint=flag)
    return {spellings[name] for name in names}
