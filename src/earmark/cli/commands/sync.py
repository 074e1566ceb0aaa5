"""`earmark sync`."""

from collections.abc import Iterator

import click

from earmark.cli.context import open_project
from earmark.cli.output import can_ask, complain, json_option, say, say_json
from earmark.model.records import PROJECT
from earmark.model.text import counted, one_line
from earmark.project import Project
from earmark.sync import sync as syncing

_THREADS_NAMED = 10


@click.command()
@click.argument("remote", required=False)
@click.option(
    "--project",
    "key",
    metavar="KEY",
    help="What every machine calls this project; by default its first commit.",
)
@click.option(
    "--events/--no-events", default=None, help="Send the saved conversation too. Remembered; off at first."
)
@click.option("--work/--no-work", default=None, help="Send the saved code too. Remembered; off at first.")
@click.option("--auto/--no-auto", default=None, help="Push at each pause, fetch at each resume. Remembered.")
@click.option("--dry-run", is_flag=True, help="List what would leave the machine, and change nothing.")
@click.option("--yes", is_flag=True, help="Do not ask before the first push.")
@json_option
def sync(
    remote: str | None,
    key: str | None,
    events: bool | None,
    work: bool | None,
    auto: bool | None,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Exchange threads with other machines, through git.

    REMOTE is a remote's name, a git URL or a folder, and is remembered. Only threads that you paused
    or named are sent, and whoever can read REMOTE can read them. Your own repository and its branches
    are not touched.

    \b
    Examples:
      earmark sync git@example.com:me/earmarks.git --auto
      earmark sync /mnt/drive --project thesis
      earmark sync
    """

    def confirm_first_push(notice: str) -> None:
        complain(notice)
        if can_ask() and not yes:
            click.confirm("Push", abort=True, err=True)

    project = open_project()
    if dry_run:
        project = project.dry_run()
    options = syncing.SyncOptions(remote=remote, project=key, events=events, automatic=auto, work=work)
    result = syncing.sync(project, options, confirm_first_push)
    threads = _in_brackets(result.threads)
    if as_json:
        say_json(result)
    elif dry_run:
        summary = f"Would push {counted(result.pushed, 'snapshot')} to {result.remote}."
        say("\n  ".join([summary, *result.describe_threads(), *result.outgoing]))
    else:
        fetched = counted(result.fetched, "snapshot")
        say(f"Synced with {result.remote}: fetched {fetched}, pushed {result.pushed}{threads}.")
        if any(path.startswith(f"{PROJECT}/") for path in result.outgoing):
            say("  What was deleted or purged here goes from each machine at its next sync.")
        for line in _changes(project, result.changed):
            say(f"  {line}")
        for name in result.deleted:
            say(f"  {name}: deleted on another machine, and now here")
        if auto is not None:
            say("Pauses now push, and resumes fetch." if auto else "Automatic sync is off.")
    if not as_json:
        for name, sent in result.work.sent.items():
            say(f"{'Would send' if dry_run else 'Sent'} the work of {name}: {sent}.")
        for name, received in result.work.fetched.items():
            say(f"Fetched the work of {name}: {received}. To apply it: earmark restore {name}")


def _changes(project: Project, changed: dict[str, list[str]]) -> Iterator[str]:
    """Yield a line for each thread that the fetch changed, those of colleagues first."""
    if not changed:
        return
    own = project.own_authors
    status_of = {thread.name: thread.status for thread in project.threads}
    names = sorted(changed, key=lambda name: (own.issuperset(changed[name]), name))
    for name in names[:_THREADS_NAMED]:
        authors = dict.fromkeys("you" if one in own else one_line(one, 60) for one in changed[name])
        status = status_of.get(name, "active")
        yield f"{name}: changed by {', '.join(authors)}" + ("" if status == "active" else f"; it is {status}")
    if others := names[_THREADS_NAMED:]:
        yield f"and {counted(len(others), 'more thread')}: `earmark list --all`"


def _in_brackets(names: list[str]) -> str:
    if len(names) > _THREADS_NAMED:
        names = [*names[:_THREADS_NAMED], "…"]
    return f" ({', '.join(names)})" if names else ""
