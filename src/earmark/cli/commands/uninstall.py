"""`earmark uninstall`."""

import click

from earmark.cli.agent_name import agents_argument
from earmark.cli.commands.install import dry_run_option, project_option, say_diffs, say_result
from earmark.cli.context import open_project
from earmark.cli.output import json_option, say, say_json
from earmark.install.install import uninstall_from


@click.command()
@agents_argument
@project_option
@dry_run_option
@json_option
def uninstall(agents: tuple[str, ...], in_project: bool, dry_run: bool, as_json: bool) -> None:
    """Remove what install added. Saved work stays.

    AGENT is a name such as claude or codex; with none, all of them.

    \b
    Examples:
      earmark uninstall
      earmark uninstall claude --project
    """
    root = open_project().location.root if in_project else None
    results = uninstall_from(agents, root, dry_run=dry_run)
    if as_json:
        say_json({"agents": results})
    elif dry_run:
        say_diffs(results)
    elif not results:
        say("Nothing is installed in this project." if in_project else "Nothing is installed for this user.")
    else:
        for result in results:
            say_result(result, done="earmark is removed", unchanged="nothing to remove")
