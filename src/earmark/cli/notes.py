"""`earmark note`, `earmark forget` and `earmark move`."""

from typing import Any, get_args

import click
import msgspec

from earmark import pause as pausing
from earmark.cli import undo
from earmark.cli.context import KindChoice, complete_thread, open_project
from earmark.cli.output import can_ask, complain, json_option, say, say_json
from earmark.model.errors import AmbiguityError
from earmark.model.notes import NoteKind, single_note
from earmark.model.reports import item_reports
from earmark.model.text import counted, one_line
from earmark.notes import forget as forgetting
from earmark.project import Project
from earmark.sessions.find import transcript_called
from earmark.threads import names

thread_option = click.option(
    "--thread", metavar="THREAD", shell_complete=complete_thread, help="Its exact name."
)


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
    paused = pausing.note(project, notes, thread)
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


@click.command()
@click.argument("item", required=False)
@click.option("--match", metavar="TEXT", help="The note, fact or sentence that has these words.")
@click.option("--purge", is_flag=True, help="Also erase the text from all of the store, for good.")
@thread_option
@click.option("--yes", is_flag=True, help="If several items have the words, retract them all.")
@json_option
def forget(
    item: str | None, match: str | None, purge: bool, thread: str | None, yes: bool, as_json: bool
) -> None:
    """Retract an item or a sentence, or erase a text for good.

    A retracted item leaves the brief, stays in the record, and does not come back when its
    transcript is read again. That cannot be undone, though a note can be made again. ITEM is an id
    from `earmark show`, or a DEC label.

    \b
    Examples:
      earmark forget 3f9a1c20b7e4
      earmark forget --match "ask me before"
      earmark forget --match hunter2 --purge
    """
    if (item is None) == (match is None):
        raise click.UsageError("Give either ITEM or --match TEXT.")
    project = open_project()
    named = names.named(project, thread) if thread else None
    try:
        forgotten = forgetting.forget(project, item=item, match=match, thread=named, every=yes, purge=purge)
    except AmbiguityError as error:
        if item or not can_ask():
            raise
        complain(str(error))
        click.confirm("Or retract them all", abort=True, err=True)
        forgotten = forgetting.forget(project, match=match, thread=named, every=True)
    exported = _exported_copies(project, forgotten.texts)
    if purge and not (forgotten.places or forgotten.items or exported or as_json):
        say("Nothing that is saved has that text.")
        return
    if purge:
        complain("The agent's own transcript, backups and git hosts may still hold copies.")
    if exported:
        complain("\n  ".join(["These files still hold it. Edit or delete them:", *exported]))
    if as_json:
        retracted = [one.id for one in forgotten.items]
        say_json(
            {"retracted": retracted, "purged": forgotten.places} | ({"exported": exported} if purge else {})
        )
    elif purge:
        say(
            f"Erased it in {counted(forgotten.places, 'place')}, "
            f"and retracted {counted(len(forgotten.items), 'item')}."
        )
    else:
        say(
            "\n".join(
                f'Retracted {one.kind} {one.id}: "{one_line(one.text, 120)}"' for one in forgotten.items
            )
        )
        undo.for_forget(project, forgotten.items)


def _exported_copies(project: Project, texts: list[str]) -> list[str]:
    if not texts:
        return []
    from earmark.layouts.leftovers import files_holding

    return [str(path) for path in files_holding(project, texts)]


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
    thread = names.move(project, source, target, merge=merge, session=session)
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
