"""`earmark delete`."""

import click

from earmark.cli.context import complete_thread, open_project
from earmark.cli.output import can_ask, complain, json_option, say, say_json
from earmark.model.errors import EarmarkError
from earmark.model.text import counted


@click.command()
@click.argument("threads", metavar="[THREAD]...", nargs=-1, shell_complete=complete_thread)
@click.option("--project", "whole", is_flag=True, help="Remove all that this machine keeps of the project.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@json_option
def delete(threads: tuple[str, ...], whole: bool, yes: bool, as_json: bool) -> None:
    """Erase threads for good, here and wherever they are synced.

    It takes their notes, conversation, holds, queues and saved work, and cannot be undone. The agents'
    transcripts stay, but earmark never reads those turns again. THREAD is an exact name, or the id of
    a session that was never paused. --project reaches only this machine.

    \b
    Examples:
      earmark delete checkout-vat invoices
      earmark delete --project
    """
    if whole == bool(threads):
        raise click.UsageError("Give either THREAD or --project.")
    from earmark.tidy import delete as deleting
    from earmark.tidy import delete_project
    from earmark.work.records import size_in_words

    project = open_project()
    deleted: deleting.Deleted | delete_project.DeletedProject
    if whole:
        planned = delete_project.preview(project)
        if (planned.folders or planned.sessions) and not yes:
            lines = [f"This removes {size_in_words(planned.size)} from:"] if planned.folders else []
            lines += [f"  {folder}" for folder in planned.folders]
            if planned.sessions:
                sessions = counted(len(planned.sessions), "session")
                lines.append(
                    f"The project's {sessions} can no longer be listed, searched or resumed with earmark."
                )
            _confirm(planned.threads, "\n".join(lines))
        deleted = delete_project.delete_project(project)
        summary = f"Removed all that earmark kept of {project.location.root}"
    else:
        if not yes:
            plan = deleting.preview(project, threads)
            reach = ", and at the next sync from the remote and every machine" if plan.is_on_remote else ""
            _confirm(plan.threads, f"This erases {size_in_words(plan.size)} of records from here{reach}.")
        deleted = deleting.delete(project, threads)
        summary = f"Deleted {', '.join(deleted.threads)}"
    if as_json:
        say_json(deleted.report())
        return
    say(f"{summary}, which freed {size_in_words(deleted.size)}." if deleted.size else f"{summary}.")
    if isinstance(deleted, deleting.Deleted) and deleted.is_on_remote:
        say("The remote and other machines have it until the next `earmark sync`.")
    say("\n".join(deleted.what_stays()))


def _confirm(threads: dict[str, str], summary: str) -> None:
    for name, contents in threads.items():
        complain(f"{name}: {contents}")
    complain(summary)
    if not can_ask():
        raise EarmarkError(
            "Nothing was deleted: there is no terminal to ask at", way_out="Add --yes to delete"
        )
    click.confirm("It cannot be undone. Delete", abort=True, err=True)
