"""`earmark send`, `queue`, `wake` and `status`."""

import io
import sys

import click

from earmark.cli.context import complete_thread, open_project, thread_argument
from earmark.cli.output import json_option, say, say_json, say_table, warn
from earmark.holds import hold
from earmark.holds import queue as queues
from earmark.holds.queue_files import Message
from earmark.model.errors import EarmarkError
from earmark.model.limits import NOTES_BYTES, refuse_above
from earmark.model.text import ago, counted, one_line
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.threads import names

_MESSAGE_WIDTH = 100


class _TakingText(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """`send vat "- first the PDF"` is a message, though it starts like a flag."""
        words = [arg for arg in args if arg != "--json"]
        if len(words) == 2 and not words[0].startswith("-") and len(words[1].split()) > 1:
            args = [*(["--json"] if words != args else []), "--", *words]
        return super().parse_args(ctx, args)


@click.command(cls=_TakingText)
@click.argument("thread", shell_complete=complete_thread)
@click.argument("text")
@json_option
def send(thread: str, text: str, as_json: bool) -> None:
    """Queue a message for a thread.

    It is delivered when the thread is next resumed, woken or prompted, but never during a hold. With -
    for TEXT it is read from standard input. Put -- before a message that looks like a flag.

    \b
    Examples:
      earmark send checkout-vat "Then update the PDF fixture"
      earmark send checkout-vat - < review.txt
    """
    if text == "-":
        text = _standard_input()
    project = open_project()
    found = names.named(project, thread)
    queued = queues.send(project, found, text)
    if as_json:
        say_json({"thread": found.name, "queued": queued})
    elif (state := hold.waiting(project, found)).held:
        when = hold.until_when(state.until, project.now())
        say(f"Queued for {found.name} ({queued:,} in all), which is held {when}.")
    else:
        say(f"Queued for {found.name} ({queued:,} in all). Not held, so its next prompt or resume gets it.")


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
    found = queues.thread_meant(project, thread, restoring=restore)
    if not found:
        if as_json:
            say_json({"thread": None, "messages": [], "delivered": []})
        else:
            say("Nothing is queued.")
        return
    done = ""
    if restore:
        done = f"Restored {counted(queues.restore(project, found), 'message')}."
    elif drop or clear:
        count = queues.clear(project, found) if clear else queues.drop_numbered(project, found, drop)
        done = f"Dropped {counted(count, 'message')}."
    queued, delivered = queues.messages(project, found), queues.delivered(project, found)
    if as_json:
        lists = {"messages": queued, "delivered": delivered}
        say_json({"thread": found.name} | {key: list(map(_report, some)) for key, some in lists.items()})
        return
    if done:
        say(done)
    say(_line(project, found) if queued else f"Nothing is queued for {found.name}.")
    _say_messages(project, queued, numbered=True)
    if delivered:
        say(f"Last delivered (to queue them again: earmark queue {found.name} --restore)")
        _say_messages(project, delivered, numbered=False)


@click.command()
@thread_argument
@click.option("--cancel", is_flag=True, help="Call off THREAD's wake, or all of this project's.")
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
    from earmark.holds import wake as waking

    project = open_project()
    if thread is None:
        threads = [one for one, _ in hold.waiting_threads(project)]
    else:
        threads = [names.named(project, thread)]
    if cancel:
        results = waking.cancel(project, threads)
    else:
        ids = {consent.id for one in threads for consent in hold.wakes_of(project, one)}
        results = waking.wake_due(None if thread is None else ids, warn=warn)
    if as_json:
        say_json(results)
    elif results:
        for woken in results:
            say(f"{woken.thread}: {woken.detail}" + (f" Its output: {woken.log}" if woken.log else ""))
    else:
        say("There is no wake to cancel." if cancel else "No wake is due.")
        for one in threads:
            state = hold.waiting(project, one)
            free = state.queued and not (state.held or state.wake)
            say(_line(project, one) + (": not held, so its next prompt or resume gets that" if free else ""))
    if any(woken.outcome in ("retrying", "gave-up") for woken in results):
        raise SystemExit(1)


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Print holds and queues on one line, or nothing.

    It is meant for a shell prompt or an agent's status line.

    \b
    Examples:
      earmark status
      PS1='$(earmark status) \\w \\$ '
    """
    project = open_project()
    found = hold.waiting_threads(project)
    if as_json:
        say_json([{"thread": thread.name} | state.report() for thread, state in found])
    elif found:
        say(" · ".join(_line(project, thread) for thread, _ in found))


def _standard_input() -> str:
    data = sys.stdin.buffer.read(NOTES_BYTES + 1)
    refuse_above(NOTES_BYTES, len(data), "The message")
    try:
        return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise EarmarkError("The message is not UTF-8 text", way_out="Save it as UTF-8") from error


def _line(project: Project, thread: Thread) -> str:
    state = hold.waiting(project, thread)
    return one_line(f"{'⏸' if state.held else ''} {thread.name} {hold.badge(state, project.now())}")


def _report(message: Message) -> dict[str, object]:
    return {"text": message.text, "at": message.at, "origin": message.origin or None}


def _say_messages(project: Project, messages: list[Message], *, numbered: bool) -> None:
    rows = (
        [
            str(number) if numbered else "",
            ago(project.now() - message.at),
            "may have been sent" if message.stage == "sent" else "imported" if message.origin else "",
            one_line(message.text, _MESSAGE_WIDTH),
        ]
        for number, message in enumerate(messages, 1)
    )
    say_table(rows, indent="  ")
