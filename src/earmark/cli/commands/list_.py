"""`earmark list`, and bare `earmark`."""

from pathlib import Path

import click

from earmark import listing
from earmark.cli.context import all_projects_option, open_project
from earmark.cli.output import json_option, say, say_json
from earmark.project import Project
from earmark.store.location import real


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
    from earmark.cli import list_view as view

    if as_json:
        view.say_all_projects_as_json(project, everything=everything)
    elif all_projects:
        view.say_all_projects(project, everything=everything)
    else:
        view.say_project(project, everything=everything)


def overview() -> None:
    from earmark.cli import list_view as view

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
