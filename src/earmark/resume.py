"""Resuming a thread, and showing what resuming it would."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from earmark.brief.build import subject_of
from earmark.brief.render import render
from earmark.brief.tokens import estimate
from earmark.holds.deliver import deliver_queue
from earmark.layouts import auto_export
from earmark.model.briefs import DEFAULT_BUDGET, Brief, Subject
from earmark.model.errors import EarmarkError
from earmark.model.reports import BriefReport
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.sessions import seen
from earmark.sessions.find import transcript_in
from earmark.sessions.save import catch_up, save_session
from earmark.store.store import MemoryStore
from earmark.sync import auto
from earmark.threads import names
from earmark.threads.choose import Choice, choose


class Resumed(Struct, frozen=True):
    thread: Thread
    brief: Brief
    why: str
    """How the thread was chosen."""
    saved: bool = True
    """False if nothing was written: on a read-only store, and for a preview."""
    queued: str = ""
    """The queue's text. It can be very large, so it is joined to the brief only on request."""

    @property
    def text(self) -> str:
        return f"{self.brief.text.rstrip()}\n\n{self.queued}\n" if self.queued else self.brief.text

    def report(self) -> BriefReport:
        text = self.text
        tokens = estimate(text) if self.queued else self.brief.tokens
        return BriefReport(thread=self.thread.name, brief=text, tokens=tokens)


def resume(project: Project, wanted: str | None = None, budget: int | None = DEFAULT_BUDGET) -> Resumed:
    """A `budget` of None gives everything."""
    auto.fetch_first(project)
    choice = choose(project, auto_export.before_resume(project, wanted))
    try:
        with project.writing():
            thread = caught_up(project, choice)
            _take_up(project, thread)
    except OSError as error:
        resumed = _preview(project, choice, budget)
        project.warn(
            f"Cannot write to {project.store.path} ({error.strerror or error}): caught up in memory only, "
            "and left any hold and queue as they are"
        )
        return resumed
    thread = project.threads.by_id(thread.id)
    reopened = "" if choice.thread.status == "active" else f"; it was {choice.thread.status}"
    brief = _render(project, thread, subject_of(project, thread, until=choice.until), budget)
    return Resumed(thread, brief, choice.why + reopened)


@contextmanager
def with_queue(project: Project, resumed: Resumed) -> Iterator[Resumed]:
    """Add the thread's queue to a resume. See `deliver_queue`."""
    if not resumed.saved:
        yield resumed
        return
    with deliver_queue(project, resumed.thread) as queued:
        yield replace(resumed, queued=queued)
    auto_export.after_resume(project, resumed.thread)


def preview(project: Project, wanted: str | None = None, budget: int | None = DEFAULT_BUDGET) -> Resumed:
    rehearsal = project.dry_run()
    return _preview(rehearsal, choose(rehearsal, auto_export.before_resume(rehearsal, wanted)), budget)


def brief_of_transcript(project: Project, path: Path, budget: int | None = DEFAULT_BUDGET) -> Resumed:
    """Takes nothing from the project but its purges, so the transcript may be from anywhere."""
    transcript, alone = transcript_in(path), project.dry_run()
    alone.store = MemoryStore.empty(project.store)
    alone.location = replace(alone.location, git_folder=None)
    if not save_session(alone, transcript, "catch-up"):
        raise EarmarkError(f"The session in {path} is empty", way_out="There is nothing to make a brief of")
    thread = names.ensure_name(alone, alone.threads.of_session(transcript.key))
    subject = replace(subject_of(alone, thread), stored=False, doubts=())
    return Resumed(thread, render(subject, budget), f"from {path}", saved=False)


def caught_up(project: Project, choice: Choice) -> Thread:
    """The chosen thread, named, with all that its sessions have done. Call it while `writing`."""
    if choice.unsaved:
        save_session(project, choice.unsaved, "catch-up")
    if not choice.until:
        catch_up(project, choice.thread)
    return names.ensure_name(project, choice.thread)


def _take_up(project: Project, thread: Thread) -> None:
    if caller := project.caller:
        own = project.threads.of_session(caller.key)
        if own.name and own.id != thread.id:
            save_session(project, caller, "catch-up")
        names.join(project, caller.key, thread, merge=not own.name)
        seen.mark_told(project, caller.key, project.threads.by_id(thread.id))
    names.set_status(project, project.threads.by_id(thread.id), "active")
    project.activate(thread)


def _preview(project: Project, choice: Choice, budget: int | None) -> Resumed:
    rehearsal = project.dry_run()
    thread = caught_up(rehearsal, choice)
    subject = replace(subject_of(rehearsal, thread, until=choice.until), stored=bool(choice.thread.name))
    return Resumed(thread, _render(rehearsal, thread, subject, budget), choice.why, saved=False)


def _render(project: Project, thread: Thread, subject: Subject, budget: int | None) -> Brief:
    brief = render(subject, budget)
    if budget is None:
        from earmark.layouts.reading_list import further_reading

        if more := further_reading(project, thread):
            text = f"{brief.text.rstrip()}\n\n{more.strip()}\n"
            return replace(brief, text=text, tokens=estimate(text))
    return brief
