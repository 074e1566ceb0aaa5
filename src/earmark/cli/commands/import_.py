"""`earmark import`."""

from pathlib import Path

import click

from earmark.cli.context import open_project
from earmark.cli.layout_options import confirmer
from earmark.cli.output import json_option, say, say_json, warn
from earmark.layouts.settings import offer_to_keep


@click.command("import")
@click.argument("path", required=False, type=click.Path(path_type=Path))
@click.option("--yes", is_flag=True, help="Also keep the project's files current from now on.")
@json_option
def import_(path: Path | None, yes: bool, as_json: bool) -> None:
    """Import the files of another pause or snapshot system.

    Reads OneBrain, ei, save-context, AI SDLC and SuperCodex files from the project, a folder or one
    file. It never alters them. A second import adds only what has changed.

    \b
    Examples:
      earmark import
      earmark import ~/vault/07-logs
    """
    from earmark.layouts.import_ import import_path

    project = open_project()
    imported = import_path(project, path)
    for line in imported.warnings():
        warn(line)
    if as_json:
        say_json(imported.report())
    else:
        say(imported.describe())
    if yes or any(file.counts for file in imported.files):
        offer_to_keep(project, imported.layouts, confirmer(yes))
    imported.raise_last_error()
