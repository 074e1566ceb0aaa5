"""`earmark brief`."""

from pathlib import Path

import click

from earmark import resume as resuming
from earmark.brief.input import Size
from earmark.cli.commands.resume import budget_option, full_option, print_brief
from earmark.cli.context import ask_if_ambiguous, thread_argument, warnings_last
from earmark.cli.elsewhere import folder_notice, project_with
from earmark.cli.output import complain, json_option


@click.command()
@thread_argument
@click.option(
    "--transcript", "file", metavar="FILE", type=Path, help="This transcript alone; needs no project."
)
@budget_option
@full_option
@json_option
def brief(thread: str | None, file: Path | None, budget: int | None, full: bool, as_json: bool) -> None:
    """Print what resume would, and change nothing.

    \b
    Examples:
      earmark brief checkout-vat
      earmark brief --transcript session.jsonl --budget 500
    """
    if file and thread:
        raise click.UsageError("Give THREAD or --transcript, not both.")
    size = Size(budget=budget, full=full)
    with warnings_last() as here:
        project = project_with(here, thread, "brief")
        if file:
            result = resuming.preview_transcript(project, file, size)
        else:
            result = ask_if_ambiguous(lambda wanted: resuming.preview(project, wanted, size), thread)
            complain(f"Brief of {result.name}: {result.why}.")
    print_brief(result, as_json, folder_notice(here, project))
