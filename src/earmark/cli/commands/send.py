"""`earmark send`."""

import io
import sys

import click

from earmark.cli.context import complete_thread, open_project
from earmark.cli.output import json_option, say, say_json
from earmark.holds import hold
from earmark.holds import send as sending
from earmark.holds.status import status_of
from earmark.model.errors import EarmarkError
from earmark.model.limits import NOTES_BYTES, refuse_above
from earmark.threads import names


class _SendCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Take the text of `send vat "- first the PDF"` for a message, though it starts like a flag."""
        others = [arg for arg in args if arg != "--json"]
        if len(others) == 2:
            thread, text = others
            if not thread.startswith("-") and len(text.split()) > 1:
                flags = ["--json"] if "--json" in args else []
                args = [*flags, "--", thread, text]
        return super().parse_args(ctx, args)


@click.command(cls=_SendCommand)
@click.argument("thread", shell_complete=complete_thread)
@click.argument("text")
@json_option
def send(thread: str, text: str, as_json: bool) -> None:
    """Queue a message for a thread.

    It is delivered when the thread is next resumed, woken or prompted, but never during a hold. With -
    for TEXT it is read from standard input. Put -- before a message that looks like a flag. The queue
    stays on this machine: sync does not send it.

    \b
    Examples:
      earmark send checkout-vat "Then update the PDF fixture"
      earmark send checkout-vat - < review.txt
    """
    is_piped = text == "-"
    if is_piped:
        text = _read_stdin()
    project = open_project()
    found = names.named(project, thread)
    queued = sending.send(project, found, text, is_piped=is_piped)
    if as_json:
        say_json({"thread": found.name, "queued": queued})
    elif (state := status_of(project, found)).held:
        when = hold.until_when(state.until, project.now())
        say(f"Queued for {found.name} ({queued:,} in all), which is held {when}.")
    else:
        say(f"Queued for {found.name} ({queued:,} in all). Not held, so its next prompt or resume gets it.")
    if not as_json:
        say("The queue stays on this machine. Unlike a note, it is not synced.")


def _read_stdin() -> str:
    data = sys.stdin.buffer.read(NOTES_BYTES + 1)
    refuse_above(NOTES_BYTES, len(data), "The message")
    try:
        return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise EarmarkError("The message is not UTF-8 text", way_out="Save it as UTF-8") from error
