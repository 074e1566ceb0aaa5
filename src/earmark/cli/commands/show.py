"""`earmark show`."""

import shlex
from functools import partial

import click
import msgspec

from earmark.cli.context import complete_thread
from earmark.cli.elsewhere import look_up
from earmark.cli.output import json_option, say, say_json
from earmark.threads import show as showing
from earmark.threads.display import exchange_lines, shown_text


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
