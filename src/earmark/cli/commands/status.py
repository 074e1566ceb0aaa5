"""`earmark status`."""

import click

from earmark.cli.context import open_project
from earmark.cli.output import json_option, say, say_json
from earmark.holds.status import all_statuses, status_line


@click.command()
@click.option("--limits", "only_limits", is_flag=True, help="Only the agents that are at a usage limit.")
@json_option
def status(only_limits: bool, as_json: bool) -> None:
    """Print holds, queues and usage limits on one line, or nothing.

    It is meant for a shell prompt or an agent's status line.

    \b
    Examples:
      earmark status
      earmark status --limits --json
      PS1='$(earmark status) \\w \\$ '
    """
    project = open_project()
    found = [] if only_limits else all_statuses(project)
    if as_json and not only_limits:
        say_json([{"thread": thread.name} | state.report() for thread, state in found])
        return
    from earmark.holds.limits import limited_agents

    limits = limited_agents(project.now()).values()
    parts = [status_line(thread, state, project.now()) for thread, state in found]
    parts += [limit.describe(project.now()) for limit in limits]
    if as_json:
        say_json([limit.report() for limit in limits])
    elif parts:
        say(" · ".join(parts))
