"""`earmark move`."""

import click

from earmark.cli import undo
from earmark.cli.context import complete_thread, open_project
from earmark.cli.output import json_option, say, say_json
from earmark.sessions.find import transcript_called
from earmark.threads import move as moving
from earmark.threads import names


@click.command()
@click.argument("source", metavar="THREAD", shell_complete=complete_thread)
@click.argument("target", metavar="THREAD", shell_complete=complete_thread)
@click.option("--merge", is_flag=True, help="Merge the first into the second, which exists. For good.")
@click.option("--session", metavar="ID", help="Move only this session and its items.")
@json_option
def move(source: str, target: str, merge: bool, session: str | None, as_json: bool) -> None:
    """Rename a thread, merge two, or refile a session.

    Old names still resolve. A merge cannot be undone, nor can a move that mixes a session's work
    with work of it that the other thread has.

    \b
    Examples:
      earmark move fix-vat-rounding checkout-vat
      earmark move credit-notes checkout-vat --merge
      earmark move checkout-vat invoices --session 9aa728c1
    """
    if merge and session:
        raise click.UsageError("Give --merge or --session, not both.")
    project = open_project()
    before, old = project.threads, names.named(project, source)
    thread = moving.move(project, source, target, merge=merge, session=session)
    if as_json:
        say_json({"thread": thread.name})
    elif session:
        say(f"Moved session {session} from {source} to {thread.name}.")
        undo.for_refile(before, old, thread, transcript_called(project, session).key)
    elif merge:
        say(f"Merged {source} into {thread.name}.")
    else:
        say(f"Renamed {source} to {thread.name}.")
        if old.name != thread.name:
            undo.say_undo("move", thread.name, old.name)
