"""`earmark list`, `earmark sessions`, and bare `earmark`."""

from pathlib import Path

import click

from earmark import listing
from earmark.agents import agent_title
from earmark.cli.context import open_project
from earmark.cli.output import json_option, say, say_json, say_table
from earmark.project import Project
from earmark.store.location import real
from earmark.threads.describe import short_age, shortened

_SESSIONS_SHOWN = 20
_STOPPED = {"finished": "", "cut-off": "mid-turn"}

all_projects_option = click.option(
    "--all-projects", is_flag=True, help="Of every project that an agent has worked in."
)


@click.command("list")
@click.option(
    "--all", "everything", is_flag=True, help="Also parked and done threads, colleagues', and more sessions."
)
@all_projects_option
@json_option
def list_(everything: bool, all_projects: bool, as_json: bool) -> None:
    """List the unfinished work: threads, and sessions never paused.

    It covers every worktree. What waits for you comes first, and a star marks the active thread.
    In one project, JSON has the named threads only.

    \b
    Examples:
      earmark list
      earmark list --all-projects
    """
    project = open_project()
    if as_json and not all_projects:
        say_json(listing.thread_reports(project, listing.named_threads(project, everything=everything)))
        return
    from earmark.cli import overview as view

    if as_json:
        view.say_all_projects_as_json(project, everything=everything)
    elif all_projects:
        view.say_all_projects(project, everything=everything)
    else:
        view.say_project(project, everything=everything)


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
    from earmark.listing.recent import recent_sessions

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


def overview() -> None:
    from earmark.cli import overview as view

    project = open_project()
    if _is_outside_any_project(project):
        has_work = view.say_all_projects(project, everything=False)
    elif rows := view.say_project(project, everything=False):
        has_work = True
        command = f"earmark resume {rows[0].name}" if rows[0].waiting else listing.likely_command(project)
        say(f"\nNext: {command}\nAll projects: earmark list --all-projects. All commands: earmark --help")
    else:
        has_work = False
        say("Your other projects: earmark list --all-projects")
    if not has_work:
        say("To pause and resume from inside your agents: earmark install\nAll commands: earmark --help")


def _is_outside_any_project(project: Project) -> bool:
    from earmark.sessions.find import transcripts_here

    if project.location.root == real(Path.home()):
        return True
    return not (project.location.git_folder or project.store.records.is_dir() or transcripts_here(project))
