"""`earmark diff`."""

import click

from earmark.cli.context import ask_if_ambiguous, complete_thread, open_project
from earmark.cli.output import json_option, say, say_json
from earmark.threads.diff import compare
from earmark.threads.display import item_line


@click.command()
@click.argument("first", metavar="[FROM]", required=False, shell_complete=complete_thread)
@click.argument("second", metavar="[TO]", required=False, shell_complete=complete_thread)
@json_option
def diff(first: str | None, second: str | None, as_json: bool) -> None:
    """Show which items were added, changed or removed.

    FROM and TO are snapshots or threads. One snapshot is compared with its thread as it is now; one
    thread, or none, shows what the last snapshot changed.

    \b
    Examples:
      earmark diff
      earmark diff 20260301-101502 20260302-170044
    """
    project = open_project()
    difference = ask_if_ambiguous(lambda wanted: compare(project, wanted, second), first)
    if as_json:
        say_json(difference.report())
        return
    say(f"{difference.thread.name}: {difference.before or 'the start'} → {difference.after}")
    changes = {"+": difference.added, "~": difference.changed, "-": difference.removed}
    lines = [
        f"{sign} {item.kind:11} {item_line(item, project.own_authors)}"
        for sign, items in changes.items()
        for item in items
    ]
    say("\n".join(lines) or "No item differs.")
