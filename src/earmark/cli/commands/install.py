"""`earmark install`."""

import click

from earmark.agents import agent_title
from earmark.cli.agent_name import agents_argument
from earmark.cli.context import open_project
from earmark.cli.output import json_option, say, say_json, say_table
from earmark.install.install import SetupResult, install_in
from earmark.model.text import ago, one_line
from earmark.project import Project
from earmark.threads.describe import shortened

_SESSIONS_SHOWN = 3

project_option = click.option(
    "--project", "in_project", is_flag=True, help="In this project's settings, not the user's."
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Show the diff, and change nothing.")


@click.command()
@agents_argument
@project_option
@dry_run_option
@json_option
def install(agents: tuple[str, ...], in_project: bool, dry_run: bool, as_json: bool) -> None:
    """Add earmark's skills, hooks and tools to your agents.

    AGENT is a name such as claude or codex; with none, those that are present.

    \b
    Examples:
      earmark install
      earmark install codex --project --dry-run
    """
    project = open_project()
    results = install_in(agents, project.location.root if in_project else None, dry_run=dry_run)
    if as_json:
        say_json({"agents": results})
    elif dry_run:
        say_diffs(results)
    else:
        for result in results:
            say_result(result, done="set up", unchanged="set up already")
        if in_project:
            say("These files name earmark by its path on this machine, so each colleague runs this too.\n")
        _say_commands(results)
        _say_latest_sessions(project)


def say_diffs(results: list[SetupResult]) -> None:
    diffs = [change.diff for result in results for change in result.changes]
    say("\n".join(diffs) or "Nothing would change.")


def say_result(result: SetupResult, *, done: str, unchanged: str) -> None:
    lines = [f"{agent_title(result.agent)}: {done if result.changes else unchanged}"]
    lines += [change.path for change in result.changes]
    if result.notice:
        lines.append(f"{result.notice}.")
    lines += [f"To do: {step}." for step in result.to_do]
    say("\n  ".join(lines))
    say("")


def _say_commands(results: list[SetupResult]) -> None:
    say("Inside your agent")
    header = ["", *results[0].commands]
    rows = [[agent_title(result.agent), *result.commands.values()] for result in results]
    say_table([header, *rows], indent="  ")


def _say_latest_sessions(project: Project) -> None:
    from earmark.listing.sessions import recent_sessions

    rows = []
    for session in recent_sessions(project, _SESSIONS_SHOWN):
        if session.folder != str(project.location.root):
            continue
        age = ago(project.now() - (session.updated or project.now()))
        rows.append(
            [shortened(session.session), one_line(session.title, 60), agent_title(session.agent), age]
        )
    if rows:
        say("\nThe latest sessions here; `earmark resume` takes one up")
        say_table(rows, indent="  ")
