"""`earmark forget`."""

import click

from earmark.cli import undo
from earmark.cli.context import open_project, thread_option
from earmark.cli.output import can_ask, complain, json_option, say, say_json
from earmark.model.errors import AmbiguityError
from earmark.model.text import counted, one_line
from earmark.notes import forget as forgetting
from earmark.project import Project
from earmark.threads import names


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
