"""`earmark send`, `queue`, `wake` and `status`."""

import io
import sys

import click

from earmark.cli.context import complete_thread, open_project, thread_argument
from earmark.cli.output import json_option, say, say_json, say_table, warn
from earmark.holds import hold
from earmark.holds import queue as queues
from earmark.holds.queue import Message
from earmark.model.errors import EarmarkError
from earmark.model.limits import NOTES_BYTES, refuse_above
from earmark.model.text import ago, counted, one_line
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.threads import names

_MESSAGE_WIDTH = 100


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
    typed_for = "" if is_piped or project.caller else hold.next_agent(project, found)
    queued = queues.send(project, found, text, typed_for=typed_for)
    if as_json:
        say_json({"thread": found.name, "queued": queued})
    elif (state := hold.status_of(project, found)).held:
        when = hold.until_when(state.until, project.now())
        say(f"Queued for {found.name} ({queued:,} in all), which is held {when}.")
    else:
        say(f"Queued for {found.name} ({queued:,} in all). Not held, so its next prompt or resume gets it.")
    if not as_json:
        say("The queue stays on this machine. Unlike a note, it is not synced.")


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
    say(_status_line(project, found) if queued else f"Nothing is queued for {found.name}.")
    _say_messages(project, queued, numbered=True)
    if delivered:
        say(f"Last delivered (to queue them again: earmark queue {found.name} --restore)")
        _say_messages(project, delivered, numbered=False)


@click.command()
@thread_argument
@click.option("--cancel", is_flag=True, help="Cancel THREAD's wake, or all of this project's.")
@json_option
def wake(thread: str | None, cancel: bool, as_json: bool) -> None:
    """Run the wakes that are due, or cancel them.

    Without THREAD it runs those of every project, and restarts the waiters that a reboot ended, so it
    suits cron. Cancelling leaves the hold and the queue, and stops an agent that was woken.

    \b
    Examples:
      earmark wake
      earmark wake --cancel checkout-vat
    """
    from earmark.holds.wake import cancel_wakes, wake_due

    project = open_project()
    if thread is None:
        threads = [found for found, _ in hold.all_statuses(project)]
    else:
        threads = [names.named(project, thread)]
    if cancel:
        results = cancel_wakes(project, threads)
    elif thread is None:
        results = wake_due(warn=warn)
    else:
        results = wake_due({permission.id for permission in hold.wakes_of(project, threads[0])}, warn=warn)

    if as_json:
        say_json(results)
    elif results:
        for result in results:
            log = f" Its output: {result.log}" if result.log else ""
            say(f"{result.thread}: {result.detail}{log}")
    else:
        say("There is no wake to cancel." if cancel else "No wake is due.")
        _say_statuses(project, threads)
    if any(result.outcome in ("retrying", "gave-up") for result in results):
        raise SystemExit(1)


@click.command()
@click.option("--limits", "only_limits", is_flag=True, help="Only the agents that are at a usage limit.")
@json_option
def status(only_limits: bool, as_json: bool) -> None:
    """Print holds, queues and usage limits on one line, or nothing.

    It is meant for a shell prompt or an agent's status line.

    \b
    Examples:
      earmark status
      earmark status --limits --json
      PS1='$(earmark status) \\w \\$ '
    """
    project = open_project()
    found = [] if only_limits else hold.all_statuses(project)
    if as_json and not only_limits:
        say_json([{"thread": thread.name} | state.report() for thread, state in found])
        return
    from earmark.holds.limits import limited_agents

    limits = limited_agents(project.now()).values()
    parts = [_status_line(project, thread) for thread, _ in found]
    parts += [limit.describe(project.now()) for limit in limits]
    if as_json:
        say_json([limit.report() for limit in limits])
    elif parts:
        say(" · ".join(parts))


def _read_stdin() -> str:
    data = sys.stdin.buffer.read(NOTES_BYTES + 1)
    refuse_above(NOTES_BYTES, len(data), "The message")
    try:
        return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise EarmarkError("The message is not UTF-8 text", way_out="Save it as UTF-8") from error


def _status_line(project: Project, thread: Thread) -> str:
    state = hold.status_of(project, thread)
    return one_line(f"{'⏸' if state.held else ''} {thread.name} {hold.badge(state, project.now())}")


def _say_statuses(project: Project, threads: list[Thread]) -> None:
    for thread in threads:
        state = hold.status_of(project, thread)
        line = _status_line(project, thread)
        if state.queued and not state.held and not state.wake:
            line += ": not held, so its next prompt or resume gets that"
        say(line)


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
