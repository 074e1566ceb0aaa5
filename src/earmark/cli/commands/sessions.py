"""`earmark sessions`."""

from pathlib import Path

import click

from earmark.agents import agent_title
from earmark.cli.context import all_projects_option, open_project
from earmark.cli.output import json_option, say, say_json, say_table
from earmark.threads.describe import short_age, shortened

_SESSIONS_SHOWN = 20
_STOPPED = {"finished": "", "cut-off": "mid-turn"}


@click.command()
@click.option("--all", "everything", is_flag=True, help=f"Not only the {_SESSIONS_SHOWN} newest.")
@all_projects_option
@json_option
def sessions(everything: bool, all_projects: bool, as_json: bool) -> None:
    """List the sessions of every agent and worktree, newest first.

    \b
    Examples:
      earmark sessions
      earmark pause --session 9aa728c1
    """
    from earmark.listing.sessions import recent_sessions

    project = open_project()
    found = recent_sessions(project, None if everything else _SESSIONS_SHOWN, all_projects=all_projects)
    if as_json:
        say_json(found)
        return
    if not found:
        say(f"No agent has a session {'yet' if all_projects else f'in {project.location.root}'}.")
    now, rows = project.now(), []
    for session in found:
        folder = Path(session.folder)
        is_here = folder == project.location.root and not all_projects
        rows.append(
            [
                shortened(session.session),
                "" if is_here else folder.name or session.folder,
                f"{session.thread}: {session.title}" if session.thread else session.title,
                agent_title(session.agent),
                short_age(now - session.updated) if session.updated else "",
                _STOPPED.get(session.stopped, session.stopped),
            ]
        )
    say_table(rows, headings=["SESSION", "FOLDER", "WORK", "AGENT", "AGE", "STOPPED"], cut=[1, 2])
