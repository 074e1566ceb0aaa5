"""`earmark archive`."""

import click

from earmark.cli.context import open_project
from earmark.cli.layout_options import dry_run_option
from earmark.cli.output import json_option, say, say_json


@click.command()
@click.option(
    "--days", metavar="N", type=click.IntRange(0, 99_999), help="Keep the last N days; 30 by default."
)
@dry_run_option
@json_option
def archive(days: int | None, dry_run: bool, as_json: bool) -> None:
    """Archive old snapshots. They can still be resumed and searched.

    In the store that is a flag. AI SDLC's snapshot files move to its archive folder. Saved work that
    has since been committed is dropped. No command undoes this: --dry-run shows what it would do.

    \b
    Example:
      earmark archive --days 90
    """
    from earmark.layouts.archive import archive as archive_snapshots

    project = open_project()
    archived = archive_snapshots(project.dry_run() if dry_run else project, days)
    if as_json:
        say_json(archived.report())
    else:
        say(archived.describe(dry_run=dry_run))
