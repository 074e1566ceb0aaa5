"""`earmark log`."""

import textwrap

import click

from earmark.agents import agent_title
from earmark.cli.context import thread_argument
from earmark.cli.elsewhere import look_up
from earmark.cli.output import json_option, say, say_json, screen_width
from earmark.model.text import ago, one_line
from earmark.threads.describe import shortened, tally
from earmark.threads.log import thread_log


@click.command()
@thread_argument
@json_option
def log(thread: str | None, as_json: bool) -> None:
    """List a thread's snapshots with their messages, newest first.

    \b
    Example:
      earmark log checkout-vat
    """
    project, (_, snapshots) = look_up(thread_log, thread, "log")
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
