"""`earmark import`, `export`, `wrapup` and `archive`."""

from pathlib import Path

import click

from earmark.cli import undo
from earmark.cli.context import open_project, thread_argument
from earmark.cli.layout_options import confirmer, exported_json, layout_option, layout_options, show_exported
from earmark.cli.output import can_ask, complain, json_option, say, say_json, warn
from earmark.conversation.contents import Contents
from earmark.layouts import auto_export, load_layout
from earmark.layouts.settings import NO_OPTIONS, ExportOptions, offer_to_keep
from earmark.model.errors import EarmarkError
from earmark.model.text import counted
from earmark.model.threads import Thread
from earmark.project import Project

_dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would be done, and write nothing.")


@click.command("import")
@click.argument("path", required=False, type=click.Path(path_type=Path))
@click.option("--yes", is_flag=True, help="Also keep the project's files current from now on.")
@json_option
def import_(path: Path | None, yes: bool, as_json: bool) -> None:
    """Import the files of another pause or snapshot system.

    Reads OneBrain, ei, save-context, AI SDLC and SuperCodex files from the project, a folder or one
    file. It never alters them. A second import adds only what has changed.

    \b
    Examples:
      earmark import
      earmark import ~/vault/07-logs
    """
    from earmark.layouts.import_ import import_path

    project = open_project()
    imported = import_path(project, path)
    for line in imported.warnings():
        warn(line)
    if as_json:
        say_json(imported.report())
    else:
        say(imported.describe())
    if yes or any(file.counts for file in imported.files):
        offer_to_keep(project, imported.layouts, confirmer(yes))
    imported.raise_last_error()


@click.command()
@thread_argument
@click.option("--plain", is_flag=True, help="Print plain Markdown, even if the project keeps a layout.")
@layout_options
@click.option("--yes", is_flag=True, help="Overwrite the file at --path; switch OneBrain's active thread.")
@_dry_run_option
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
    from earmark.layouts.auto_export import thread_to_export

    if plain and export_options != NO_OPTIONS:
        raise click.UsageError("--plain prints the whole thread, and takes none of a layout's options.")
    project = open_project()
    project = project.dry_run() if dry_run else project
    plan = auto_export.plan_exports(project, export_options, always_kept=False)
    found = thread_to_export(project, thread)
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
        since = f"{found.name} has {counted(len(found.heads), 'snapshot')} since {first}"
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


@click.command()
@click.option(
    "--days", metavar="N", type=click.IntRange(0, 99_999), help="Keep the last N days; 30 by default."
)
@_dry_run_option
@json_option
def archive(days: int | None, dry_run: bool, as_json: bool) -> None:
    """Archive old snapshots. They can still be resumed and searched.

    In the store that is a flag. AI SDLC's snapshot files move to its archive folder. Saved work that
    has since been committed is dropped. No command undoes this: --dry-run shows what it would do.

    \b
    Example:
      earmark archive --days 90
    """
    from earmark.layouts.archive import archive as archive_snapshots

    project = open_project()
    archived = archive_snapshots(project.dry_run() if dry_run else project, days)
    if as_json:
        say_json(archived.report())
    else:
        say(archived.describe(dry_run=dry_run))
