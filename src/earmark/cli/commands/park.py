"""`earmark park`."""

from typing import get_args

import click

from earmark.cli.context import complete_thread, open_project
from earmark.cli.output import json_option, say, say_json
from earmark.cli.undo import say_undo
from earmark.model.records import Status
from earmark.tidy import park as parking


@click.command()
@click.argument("threads", metavar="THREAD...", nargs=-1, required=True, shell_complete=complete_thread)
@click.option(
    "--status",
    type=click.Choice(get_args(Status)),
    default="parked",
    help="'done' closes them, and 'active' brings them back.",
)
@json_option
def park(threads: tuple[str, ...], status: Status, as_json: bool) -> None:
    """Set threads aside, close them, or bring them back.

    They leave `earmark list`, and keep all that they hold. THREAD is an exact name, or the id of a
    session that was never paused. No session is read.

    \b
    Examples:
      earmark park checkout-vat invoices
      earmark park checkout-vat --status done
    """
    from earmark.holds import hold

    project = open_project()
    targets = parking.park(project, threads, status)
    for target in targets if status == "parked" else ():
        if hold.wakes_of(project, target.thread):
            project.warn(
                f"The wake of {target.name} stands. To stop it: `earmark wake --cancel {target.name}`"
            )
    if as_json:
        say_json([{"thread": one.name, "status": status, "was": one.thread.status} for one in targets])
        return
    for was in get_args(Status):
        if not (found := [target.name for target in targets if target.thread.status == was]):
            continue
        if was == status:
            say(f"Already {status}: {', '.join(found)}.")
        else:
            say(f"{parking.VERBS[status]} {', '.join(found)}.")
            say_undo("park", *found, "--status", was)
