"""`earmark export`."""

import click

from earmark.cli.context import open_project, thread_argument
from earmark.cli.layout_options import confirmer, dry_run_option, exported_json, layout_options, show_exported
from earmark.cli.output import json_option, say, say_json
from earmark.conversation.contents import Contents
from earmark.layouts import auto_export, load_layout
from earmark.layouts.settings import NO_OPTIONS, ExportOptions
from earmark.model.threads import Thread
from earmark.project import Project


@click.command()
@thread_argument
@click.option("--plain", is_flag=True, help="Print plain Markdown, even if the project keeps a layout.")
@layout_options
@click.option("--yes", is_flag=True, help="Overwrite the file at --path; switch OneBrain's active thread.")
@dry_run_option
@json_option
def export(
    thread: str | None, plain: bool, export_options: ExportOptions, yes: bool, dry_run: bool, as_json: bool
) -> None:
    """Print a thread as Markdown, or write another system's files.

    With no layout named, or kept current by the project, it prints plain Markdown. Without THREAD: the
    calling session's, else the active one. If its file is current, nothing is written.

    \b
    Examples:
      earmark export checkout-vat > checkout-vat.md
      earmark export checkout-vat --layout context
      earmark export --layout supercodex --path handoff.md --exclude context
    """
    if plain and export_options != NO_OPTIONS:
        raise click.UsageError("--plain prints the whole thread, and takes none of a layout's options.")
    project = open_project()
    project = project.dry_run() if dry_run else project
    plan = auto_export.plan_exports(project, export_options, always_kept=False)
    found = auto_export.thread_to_export(project, thread)
    if plain or not plan:
        _print_plain(project, found, as_json)
        return
    for planned in plan:
        load_layout(planned.layout).refresh_tasks(project, found)
    results = auto_export.export_all(project, found, plan, confirmer(yes))
    if as_json:
        say_json(results[0].report() | {"layouts": exported_json(results)})
    else:
        show_exported(results, dry_run)


def _print_plain(project: Project, thread: Thread, as_json: bool) -> None:
    from earmark.threads.write_up import WriteUp

    markdown = WriteUp(project, Contents(project, thread)).whole()
    if as_json:
        say_json({"thread": thread.name, "markdown": markdown, "layouts": []})
    else:
        say(markdown)
