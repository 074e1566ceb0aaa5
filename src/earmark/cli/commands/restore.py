"""`earmark restore`."""

from pathlib import Path

import click
from msgspec.structs import asdict

from earmark.cli.context import ask_if_ambiguous, open_project, thread_argument
from earmark.cli.output import json_option, say, say_json
from earmark.threads.saved_work import choose_work


@click.command()
@thread_argument
@click.option("--worktree", metavar="DIR", type=Path, help="Put it, as it was, in a new worktree at DIR.")
@click.option("--files-only", is_flag=True, help="Merge the changes into what is checked out; no commits.")
@click.option("--dry-run", is_flag=True, help="Show the diff, and change nothing.")
@json_option
def restore(
    thread: str | None, worktree: Path | None, files_only: bool, dry_run: bool, as_json: bool
) -> None:
    """Bring back the branch, commits and changes that a pause saved.

    THREAD may also be a snapshot. If the branch has moved on, the changes are merged three ways.
    A change of yours is never overwritten.

    \b
    Examples:
      earmark restore
      earmark restore checkout-vat --dry-run
      earmark restore checkout-vat --worktree ../shop-vat
    """
    from earmark.work import restore as restoring

    if worktree and files_only:
        raise click.UsageError("Give --worktree or --files-only, not both.")
    project = open_project()
    project = project.dry_run() if dry_run else project
    chosen = ask_if_ambiguous(lambda wanted: choose_work(project, wanted), thread)
    result = restoring.restore(project, chosen.work, worktree=worktree, files_only=files_only)
    if as_json:
        say_json({"thread": chosen.name, "snapshot": chosen.work.snapshot} | asdict(result))
        return
    say(restoring.describe_restored(result, chosen.name, dry_run=dry_run))
    if result.diff:
        say(result.diff)
    if chosen.earlier and not (result.files or result.checked_out):
        say(f"For the save before that: earmark restore {chosen.earlier.id}")
