"""`earmark note`."""

from typing import Any, get_args

import click
import msgspec

from earmark import note as noting
from earmark.cli import undo
from earmark.cli.context import KindChoice, open_project, thread_option
from earmark.cli.output import complain, json_option, say, say_json
from earmark.model.notes import NoteKind, single_note
from earmark.model.reports import item_reports


@click.command()
@click.argument("kind", metavar="KIND", type=KindChoice(get_args(NoteKind)))
@click.argument("text")
@thread_option
@click.option("--why", metavar="TEXT", help="The reason, the evidence, or a file's role.")
@click.option("--rejected", metavar="TEXT", multiple=True, help="An option that a decision turned down.")
@click.option("--confidence", metavar="high|medium|low", help="Of a decision.")
@click.option(
    "--reversibility", metavar="TEXT", help="'easily reversible', 'costly to reverse', 'irreversible'."
)
@click.option("--supersedes", metavar="DEC-nnn", help="The decision that this one replaces.")
@click.option("--status", metavar="STATUS", help="A task's: not-started, in-progress, blocked or done.")
@click.option("--blocked-by", metavar="TEXT", help="What a task waits for.")
@json_option
def note(kind: NoteKind, text: str, thread: str | None, why: str | None, as_json: bool, **facts: Any) -> None:
    """Add one item to a thread.

    KIND is goal, summary, stopped, next, rule, question, blocker, dead-end, environment, file,
    decision, discovery or task. A new goal, stopped or next replaces the old one, and the same
    words again update the item. It goes to the calling session's thread, else the active one.

    \b
    Examples:
      earmark note rule "Ask me before you add a dependency."
      earmark note decision "Use Decimal" --why "floats lose cents" --rejected "integer cents"
      earmark note task "Round credit notes" --status done
    """
    notes = single_note(kind, text, {name: value for name, value in facts.items() if value}, why or "")
    project = open_project()
    paused = noting.note(project, notes, thread)
    if as_json:
        say_json(msgspec.structs.asdict(paused.report()) | {"items": item_reports(paused.notes.items)})
    elif paused.thread:
        for item in paused.notes.items:
            say(f"Noted on {paused.thread.name}: {kind.replace('_', ' ')} {item.label or item.id}.")
            undo.for_note(project, paused.thread, item)
        if not paused.notes.items:
            say(f"{paused.thread.name} has that {kind.replace('_', ' ')} already.")
    for failure in paused.notes.failures:
        complain(f"Check failed: {failure}")
