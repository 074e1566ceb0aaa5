"""`earmark pause`."""

from pathlib import Path
from typing import Any, BinaryIO, get_args

import click
from msgspec.structs import replace

from earmark.cli.context import open_workspace, thread_argument
from earmark.cli.output import json_option, say, say_json
from earmark.model.limits import NOTES_BYTES, refuse_above
from earmark.model.notes import Notes, parse_notes
from earmark.model.records import Phase, Status
from earmark.model.sessions import Transcript
from earmark.workflows import pause as pausing
from earmark.workflows.confirmation import describe_pause
from earmark.workflows.transcripts import transcript_called, transcript_in
from earmark.workflows.workspace import Workspace

STATUSES = click.Choice([*get_args(Status), *get_args(Phase)], case_sensitive=False)


@click.command()
@thread_argument
@click.option("-m", "--message", metavar="TEXT", help="Where you stopped.")
@click.option("--transcript", "file", metavar="FILE", type=Path, help="Read this transcript, of any agent.")
@click.option("--session", metavar="ID", help="Read this session.")
@click.option("--notes", "notes_file", metavar="FILE|-", type=click.File("rb"), help="Add notes, as JSON.")
@click.option("--status", type=STATUSES, help="Set the thread's status or phase.")
@click.option("--dry-run", is_flag=True, help="Say what would be saved, and write nothing.")
@json_option
def pause(
    thread: str | None,
    message: str | None,
    file: Path | None,
    session: str | None,
    notes_file: BinaryIO | None,
    status: Any,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Save what is new in a session on a thread.

    The session is the one given, else the calling agent's own, else this worktree's latest. Without
    THREAD it stays on its own thread, which is named for you. A message or notes alone will do.

    \b
    Examples:
      earmark pause
      earmark pause checkout-vat -m "credit notes are a cent off"
      echo '{"next": ["Round credit notes"]}' | earmark pause --notes -

    \b
    Notes are one JSON object. Every key is optional, and a string may stand for an object:
      goal, summary, stopped     text; each replaces the old one
      next                       a list of texts; replaces the old list
      rules, questions, blockers, dead_ends, environment    lists of texts
      drop          item ids, or words quoted from the brief, to retract
      files         [{path, role}]
      decisions     [{text, why, rejected, confidence, reversibility, supersedes}]
      discoveries   [{text, evidence, impact}]
      tasks         [{text, status, blocked_by, due, tags, files}]
    """
    notes = _notes(notes_file, message)
    workspace = open_workspace()
    workspace = workspace.rehearsal() if dry_run else workspace
    transcript = _transcript(workspace, file, session)
    paused = pausing.pause(
        workspace, pausing.Request(thread=thread, transcript=transcript, notes=notes, status=status)
    )
    if as_json:
        say_json(paused.report())
    else:
        say(describe_pause(paused, dry_run=dry_run))


def _notes(file: BinaryIO | None, message: str | None) -> Notes | None:
    notes = parse_notes(file.read(NOTES_BYTES + 1)) if file else Notes()
    if message and message.strip():
        refuse_above(NOTES_BYTES, len(message.encode(errors="replace")), "The message")
        notes = replace(notes, stopped=message)
    return None if notes == Notes() else notes


def _transcript(workspace: Workspace, file: Path | None, session: str | None) -> Transcript | None:
    if file:
        return transcript_in(file, session)
    return transcript_called(workspace, session) if session else None
