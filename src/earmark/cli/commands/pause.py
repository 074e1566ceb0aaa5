"""`earmark pause`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, ClassVar, get_args

import click
from msgspec.structs import asdict

from earmark import pause as pausing
from earmark.cli import undo
from earmark.cli.context import open_project, thread_argument
from earmark.cli.hold_options import hold_options
from earmark.cli.layout_options import confirmer, exported_json, layout_options, show_exported
from earmark.cli.output import complain, json_option, say, say_json
from earmark.confirmation import about_skipped_session, advice_for_writer, describe_pause
from earmark.layouts.settings import ExportOptions
from earmark.model.limits import NOTES_BYTES, refuse_above
from earmark.model.notes import Notes
from earmark.model.records import Phase, Status
from earmark.notes.add import parse_notes
from earmark.sessions.find import transcript_given

if TYPE_CHECKING:
    from earmark.holds.options import HoldOptions

STATUSES = click.Choice([*get_args(Status), *get_args(Phase)], case_sensitive=False)


class _GroupedOptions(click.Command):
    """Lists its options under headings. Each heading stands before the option that it is keyed by."""

    HEADINGS: ClassVar = {"length": "To hold the thread", "layouts": "To write another system's files too"}

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[tuple[str, str]]] = {}
        heading = "Options"
        for param in self.get_params(ctx):
            heading = self.HEADINGS.get(param.name, heading)
            if isinstance(param, click.Option) and (row := param.get_help_record(ctx)):
                groups.setdefault("Options" if "--help" in param.opts else heading, []).append(row)
        for heading, rows in groups.items():
            with formatter.section(heading):
                formatter.write_dl(rows)


@click.command(cls=_GroupedOptions)
@thread_argument
@click.option("-m", "--message", metavar="TEXT", help="Where you stopped.")
@click.option("--transcript", "file", metavar="FILE", type=Path, help="Read this transcript, of any agent.")
@click.option("--session", metavar="ID", help="Read this session.")
@click.option("--notes", "notes_file", metavar="FILE|-", type=click.File("rb"), help="Add notes, as JSON.")
@click.option("--status", type=STATUSES, help="Set the thread's status or phase.")
@click.option("--dry-run", is_flag=True, help="Say what would be saved, and write nothing.")
@json_option
@hold_options
@layout_options
@click.option("--yes", is_flag=True, help="Answer a layout's questions with yes.")
def pause(
    thread: str | None,
    message: str | None,
    file: Path | None,
    session: str | None,
    notes_file: BinaryIO | None,
    status: Any,
    dry_run: bool,
    hold: "HoldOptions | None",
    export_options: ExportOptions,
    yes: bool,
    as_json: bool,
) -> None:
    """Save what is new in a session on a thread.

    The session is the one given, else the calling agent's own, else this worktree's latest. Without
    THREAD it stays on its own thread, which is named for you. From outside a session, a THREAD that
    exists saves only its own sessions. A message or notes alone will do.

    \b
    Examples:
      earmark pause
      earmark pause checkout-vat -m "credit notes are a cent off"
      earmark pause --for 2h
      earmark pause --until reset --wake
      echo '{"next": ["Round credit notes"]}' | earmark pause --notes -

    \b
    Notes are one JSON object. Every key is optional, and a string may stand for an object:
      title         names the thread, unless you have, and describes it in lists
      goal, summary, stopped     text; each replaces the old one
      next          a list of texts; replaces the old list
      rules         [{text, about}], in the user's exact words
      questions, blockers, dead_ends, environment    lists of texts
      drop          item ids, or words quoted from the brief, to retract
      files         [{path, role}]
      decisions     [{text, why, rejected, confidence, reversibility, supersedes}]
      discoveries   [{text, evidence, impact}]
      tasks         [{text, status, blocked_by, due, tags, files}]

    Notes with goal, rules, stopped and next are full notes. They count as the agent's, are checked against
    the session, and stand in for its conversation. Their questions, blockers and tasks replace the agent's
    earlier ones. Other notes, and -m, stand beside the conversation.
    """
    notes = parse_notes(notes_file.read(NOTES_BYTES + 1)) if notes_file else Notes()
    refuse_above(NOTES_BYTES, len((message or "").encode(errors="replace")), "The message")
    project = open_project()
    project = project.dry_run() if dry_run else project
    request = pausing.PauseRequest(
        thread=thread,
        transcript=transcript_given(project, file, session),
        notes=notes,
        message=message or "",
        status=status,
        hold=hold,
        export=export_options,
        confirm=confirmer(yes),
        confirm_session=confirmer(yes=False),
    )
    before = project.threads
    result = pausing.pause(project, request)
    if as_json:
        layouts = {"layouts": exported_json(result.exported)} if result.exported else {}
        say_json(asdict(result.report()) | layouts)
        for line in filter(
            None, [*about_skipped_session(result), *advice_for_writer(project, result), result.about_hold]
        ):
            complain(line)
    else:
        say(describe_pause(project, result))
        show_exported(result.exported, dry_run)
        if result.about_hold:
            say(result.about_hold)
        if result.session and not dry_run:
            undo.for_join(before, project.threads, result.session.key)
        if result.thread and status and not dry_run:
            undo.for_status(before, result.thread, label="To set its status back")
    if result.export_error:
        raise result.export_error
