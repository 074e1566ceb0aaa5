"""`earmark wrapup`."""

import click

from earmark.cli import undo
from earmark.cli.context import open_project, thread_argument
from earmark.cli.layout_options import layout_option
from earmark.cli.output import can_ask, complain, json_option, say, say_json
from earmark.model.errors import EarmarkError
from earmark.model.text import counted


@click.command()
@thread_argument
@click.option("--yes", is_flag=True, help="Close the thread without asking.")
@click.option("--keep-open", is_flag=True, help="Write up the latest session, and leave the thread open.")
@click.option("--full", is_flag=True, help="Print the whole log instead.")
@layout_option
@json_option
def wrapup(
    thread: str | None, yes: bool, keep_open: bool, full: bool, layouts: tuple[str, ...], as_json: bool
) -> None:
    """Write a thread up for a pull request, and close it.

    It prints what was wanted, done, decided and left, as Markdown, and lists the rules that may belong
    in AGENTS.md. A closed thread can still be resumed. Where the project uses OneBrain, a log is also
    written there, and the pause and checkpoint files that it merges are removed for good.

    \b
    Examples:
      earmark wrapup
      earmark wrapup checkout-vat --yes | gh pr edit --body-file -
      earmark wrapup --keep-open
    """
    from earmark.layouts.auto_export import thread_to_export
    from earmark.layouts.wrapup import date_range
    from earmark.layouts.wrapup import wrapup as wrap_up

    project = open_project()
    found = thread_to_export(project, thread)
    close = not keep_open
    if not (yes or keep_open):
        first, _ = date_range(project, found)
        since = f"{found.name} has {counted(len(found.snapshot_infos), 'snapshot')} since {first}"
        if can_ask():
            complain(
                f"{since}.\n  1. Close it, and log all of it\n  2. Keep it open, and log its latest session"
            )
            close = click.prompt("Which", type=click.IntRange(1, 2), err=True) == 1
        elif thread is None:
            raise EarmarkError(
                since, way_out="Add --yes to close it, or --keep-open to log only its latest session"
            )
    before = project.threads
    wrapped = wrap_up(project, found, close=close, layouts=layouts)
    if as_json:
        say_json(wrapped)
    else:
        say(wrapped.log if full else wrapped.summary)
        complain("\n".join(["", wrapped.describe(), *wrapped.hints()]))
        undo.for_status(before, project.threads.by_id(found.id), label="To reopen it")
