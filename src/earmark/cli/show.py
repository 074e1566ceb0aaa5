"""`earmark show`, `earmark log` and `earmark diff`."""

import shlex
import textwrap
from functools import partial

import click
import msgspec

from earmark.agents import agent_title
from earmark.cli.context import asking, complete_thread, open_project, thread_argument
from earmark.cli.elsewhere import look_up
from earmark.cli.output import json_option, say, say_json, screen_width
from earmark.model.text import ago, one_line
from earmark.threads import show as showing
from earmark.threads.describe import shortened, tally
from earmark.threads.display import exchange_lines, item_line, shown_text


@click.command()
@click.argument("what", metavar="[THREAD|SNAPSHOT|ITEM]", required=False, shell_complete=complete_thread)
@click.option("--full", is_flag=True, help="Every current item, not only the latest of each kind.")
@click.option(
    "--all", "everything", is_flag=True, help="Also items that were replaced, lifted or have expired."
)
@json_option
def show(what: str | None, full: bool, everything: bool, as_json: bool) -> None:
    """Show the items of a thread or a snapshot, or one item.

    It lists the rules, the latest notes, and the last few facts and messages; JSON has every item. One
    item is shown whole, with the exchange that it came from.

    \b
    Examples:
      earmark show checkout-vat
      earmark show DEC-002
    """
    _, shown = look_up(partial(showing.show, everything=everything), what, "show")
    if not as_json:
        full_command = shlex.join(["earmark", "show", *([what] if what else []), "--full"])
        say(shown_text(shown, full_command="" if full or everything else full_command))
    elif shown.exchange is None:
        say_json(shown.report())
    else:
        say_json(
            msgspec.structs.asdict(shown.report()) | {"exchange": "\n".join(exchange_lines(shown.exchange))}
        )


@click.command()
@thread_argument
@json_option
def log(thread: str | None, as_json: bool) -> None:
    """List a thread's snapshots with their messages, newest first.

    \b
    Example:
      earmark log checkout-vat
    """
    project, (_, snapshots) = look_up(showing.log, thread, "log")
    if as_json:
        say_json(snapshots)
        return
    for entry in snapshots:
        about = [
            ago(project.now() - entry.at),
            entry.trigger,
            f"{agent_title(entry.agent)} {shortened(entry.session)}" if entry.agent and entry.session else "",
            "" if entry.author in project.own_authors else f"by {entry.author}",
            "archived" if entry.archived else "",
        ]
        say(one_line(entry.snapshot))
        for text in (" · ".join(filter(None, about)), one_line(entry.message, 400), tally(entry.counts)):
            if text:
                say(
                    textwrap.fill(
                        one_line(text), screen_width(), initial_indent="    ", subsequent_indent="    "
                    )
                )


@click.command()
@click.argument("first", metavar="[FROM]", required=False, shell_complete=complete_thread)
@click.argument("second", metavar="[TO]", required=False, shell_complete=complete_thread)
@json_option
def diff(first: str | None, second: str | None, as_json: bool) -> None:
    """Show which items were added, changed or removed.

    FROM and TO are snapshots or threads. One snapshot is compared with its thread as it is now; one
    thread, or none, shows what the last snapshot changed.

    \b
    Examples:
      earmark diff
      earmark diff 20260301-101502 20260302-170044
    """
    project = open_project()
    difference = asking(lambda wanted: showing.diff(project, wanted, second), first)
    if as_json:
        say_json(difference.report())
        return
    say(f"{difference.thread.name}: {difference.before or 'the start'} → {difference.after}")
    changes = {"+": difference.added, "~": difference.changed, "-": difference.removed}
    lines = [
        f"{sign} {item.kind:11} {item_line(item, project.own_authors)}"
        for sign, items in changes.items()
        for item in items
    ]
    say("\n".join(lines) or "No item differs.")
