"""Resuming a thread, and showing what resuming it would."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from earmark.brief.render import render
from earmark.brief.tokens import estimate
from earmark.model.briefs import DEFAULT_BUDGET, Brief, Subject
from earmark.model.errors import EarmarkError
from earmark.model.reports import BriefReport
from earmark.model.threads import Thread
from earmark.store.store import Rehearsal
from earmark.workflows import auto_sync, naming
from earmark.workflows.choose import Choice, choose
from earmark.workflows.inside import told
from earmark.workflows.layouts import keeping
from earmark.workflows.save import catch_up, save_session
from earmark.workflows.subject import subject_of
from earmark.workflows.transcripts import transcript_in
from earmark.workflows.workspace import Workspace


class Resumed(Struct, frozen=True):
    thread: Thread
    brief: Brief
    why: str
    """How the thread was chosen."""
    saved: bool = True
    """False if nothing was written: on a read-only store, and for a preview."""

    def report(self) -> BriefReport:
        return BriefReport(thread=self.thread.name, brief=self.brief.text, tokens=self.brief.tokens)


def resume(workspace: Workspace, wanted: str | None = None, budget: int | None = DEFAULT_BUDGET) -> Resumed:
    """A `budget` of None gives everything."""
    auto_sync.fetch_first(workspace)
    choice = choose(workspace, keeping.before_resume(workspace, wanted))
    try:
        with workspace.writing():
            thread = caught_up(workspace, choice)
            _take_up(workspace, thread)
    except OSError as error:
        resumed = _preview(workspace, choice, budget)
        workspace.warn(
            f"Cannot write to {workspace.store.path} ({error.strerror or error}): caught up in memory only, "
            "and left any hold and queue as they are"
        )
        return resumed
    thread = workspace.threads.by_id(thread.id)
    reopened = "" if choice.thread.status == "active" else f"; it was {choice.thread.status}"
    brief = _render(workspace, thread, subject_of(workspace, thread, until=choice.until), budget)
    return Resumed(thread, brief, choice.why + reopened)


def preview(workspace: Workspace, wanted: str | None = None, budget: int | None = DEFAULT_BUDGET) -> Resumed:
    rehearsal = workspace.rehearsal()
    return _preview(rehearsal, choose(rehearsal, keeping.before_resume(rehearsal, wanted)), budget)


def brief_of_transcript(workspace: Workspace, path: Path, budget: int | None = DEFAULT_BUDGET) -> Resumed:
    """Takes nothing from the project but its purges, so the transcript may be from anywhere."""
    transcript, alone = transcript_in(path), workspace.rehearsal()
    alone.store = Rehearsal.empty(workspace.store)
    alone.place = replace(alone.place, git_folder=None)
    if not save_session(alone, transcript, "catch-up"):
        raise EarmarkError(f"The session in {path} is empty", way_out="There is nothing to make a brief of")
    thread = naming.ensure_name(alone, alone.threads.of_session(transcript.key))
    subject = replace(subject_of(alone, thread), stored=False, doubts=())
    return Resumed(thread, render(subject, budget), f"from {path}", saved=False)


def caught_up(workspace: Workspace, choice: Choice) -> Thread:
    """The chosen thread, named, with all that its sessions have done. Call it while `writing`."""
    if choice.unsaved:
        save_session(workspace, choice.unsaved, "catch-up")
    if not choice.until:
        catch_up(workspace, choice.thread)
    return naming.ensure_name(workspace, choice.thread)


def _take_up(workspace: Workspace, thread: Thread) -> None:
    if caller := workspace.caller:
        own = workspace.threads.of_session(caller.key)
        if own.name and own.id != thread.id:
            save_session(workspace, caller, "catch-up")
        naming.join(workspace, caller.key, thread, merge=not own.name)
        told.mark_told(workspace, caller.key, workspace.threads.by_id(thread.id))
    naming.set_status(workspace, workspace.threads.by_id(thread.id), "active")
    workspace.activate(thread)


def _preview(workspace: Workspace, choice: Choice, budget: int | None) -> Resumed:
    rehearsal = workspace.rehearsal()
    thread = caught_up(rehearsal, choice)
    subject = replace(subject_of(rehearsal, thread, until=choice.until), stored=bool(choice.thread.name))
    return Resumed(thread, _render(rehearsal, thread, subject, budget), choice.why, saved=False)


def _render(workspace: Workspace, thread: Thread, subject: Subject, budget: int | None) -> Brief:
    brief = render(subject, budget)
    if budget is None:
        from earmark.workflows.layouts.reading_list import further_reading

        if more := further_reading(workspace, thread):
            text = f"{brief.text.rstrip()}\n\n{more.strip()}\n"
            return replace(brief, text=text, tokens=estimate(text))
    return brief
