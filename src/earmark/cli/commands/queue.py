"""`earmark queue`."""

import click

from earmark.cli.context import open_project, thread_argument
from earmark.cli.output import json_option, say, say_json, say_table
from earmark.holds import queue as queues
from earmark.holds.queue import Message
from earmark.holds.status import status_line, status_of
from earmark.model.text import ago, counted, one_line
from earmark.project import Project

_MESSAGE_WIDTH = 100


@click.command()
@thread_argument
@click.option("--drop", metavar="N", type=int, multiple=True, help="Drop the message with this number.")
@click.option("--clear", is_flag=True, help="Drop every queued message.")
@click.option("--restore", is_flag=True, help="Queue the messages of the last delivery again.")
@json_option
def queue(thread: str | None, drop: tuple[int, ...], clear: bool, restore: bool, as_json: bool) -> None:
    """See or edit a thread's queue.

    Without THREAD: the calling session's thread, else the only one with a queue, else the active one.

    \b
    Examples:
      earmark queue
      earmark queue checkout-vat --drop 2
      earmark queue checkout-vat --restore
    """
    if bool(drop) + clear + restore > 1:
        raise click.UsageError("Give only one of --drop, --clear and --restore.")
    project = open_project()
    found = queues.choose_thread(project, thread, restoring=restore)
    if not found:
        if as_json:
            say_json({"thread": None, "messages": [], "delivered": []})
        else:
            say("Nothing is queued.")
        return
    change = ""
    if restore:
        change = f"Restored {counted(queues.restore(project, found), 'message')}."
    elif clear:
        change = f"Dropped {counted(queues.clear(project, found), 'message')}."
    elif drop:
        change = f"Dropped {counted(queues.drop_numbered(project, found, drop), 'message')}."
    queued, delivered = queues.messages(project, found), queues.delivered(project, found)
    if as_json:
        say_json({"thread": found.name, "messages": _report(queued), "delivered": _report(delivered)})
        return
    if change:
        say(change)
    if queued:
        say(status_line(found, status_of(project, found), project.now()))
    else:
        say(f"Nothing is queued for {found.name}.")
    _say_messages(project, queued, numbered=True)
    if delivered:
        say(f"Last delivered (to queue them again: earmark queue {found.name} --restore)")
        _say_messages(project, delivered, numbered=False)


def _report(messages: list[Message]) -> list[dict[str, object]]:
    return [
        {"text": message.redacted, "at": message.at, "origin": message.origin or None} for message in messages
    ]


def _say_messages(project: Project, messages: list[Message], *, numbered: bool) -> None:
    rows = []
    for number, message in enumerate(messages, 1):
        remark = ""
        if message.stage == "sent":
            remark = "may have been sent"
        elif message.origin:
            remark = "imported"
        age = ago(project.now() - message.at)
        rows.append(
            [str(number) if numbered else "", age, remark, one_line(message.redacted, _MESSAGE_WIDTH)]
        )
    say_table(rows, indent="  ")
