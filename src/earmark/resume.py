"""Resuming a thread: the whole job, in order. The command line, MCP and the API all call `resume`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from earmark.brief.build import build_brief, mark_briefed
from earmark.brief.input import Brief, Size
from earmark.brief.tokens import estimate
from earmark.holds.deliver import awaits_next_part, deliver_queue
from earmark.holds.parts import answer_bytes, size_of
from earmark.layouts import auto_export
from earmark.model.reports import BriefReport
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.search.choose import choose_to_resume
from earmark.sessions import seen
from earmark.sessions.find import transcript_in
from earmark.sessions.save import save_session
from earmark.store import usage
from earmark.sync import auto
from earmark.threads import names
from earmark.threads.choose import Choice, catch_up_and_name


class ResumeResult(Struct, frozen=True):
    name: str
    brief: Brief
    why: str
    """How the thread was chosen."""
    queued: str = ""
    """The queue's text. It can be very large, so it is joined to the brief only on request."""

    @property
    def text(self) -> str:
        return f"{self.brief.text.rstrip()}\n\n{self.queued}\n" if self.queued else self.brief.text

    def report(self) -> BriefReport:
        text = self.text
        tokens = estimate(text) if self.queued else self.brief.tokens
        return BriefReport(thread=self.name, brief=text, tokens=tokens, uncovered=self.brief.uncovered)


@contextmanager
def resume(project: Project, wanted: str | None, size: Size) -> Iterator[ResumeResult]:
    """Yield the brief and the queue. Hand them over inside the block: only then does the queue empty."""
    auto.fetch_first(project)
    wanted = auto_export.before_resume(project, wanted)  # It may import a file, and then names its thread.
    choice = choose_to_resume(project, wanted)
    try:
        with project.writing():
            thread = catch_up_and_name(project, choice)
            _activate_and_join(project, thread)
    except OSError as error:
        result = _preview(project.dry_run(), choice, size)
        project.warn(
            f"Cannot write to {project.store.path} ({error.strerror or error}): caught up in memory only, "
            "and left any hold and queue as they are"
        )
        yield result
        return

    thread = project.threads.by_id(thread.id)
    brief = _brief(project, thread, size, until=choice.until)
    reopened = "" if choice.thread.status == "active" else f"; it was {choice.thread.status}"
    # An agent cuts what its shell prints, as it does an MCP answer.
    is_for_agent = bool(size.max_bytes or project.caller)
    is_next_part = is_for_agent and awaits_next_part(project, thread)
    if is_next_part:
        text = f"More of the queue follows. For the brief, run `earmark brief {thread.name}`.\n"
        brief = replace(brief, text=text, tokens=estimate(text))
    room = answer_bytes(project.caller) - size_of(brief.text) if is_for_agent else None
    # This lifts the hold too.
    with deliver_queue(project, thread, max_bytes=room) as queued:
        yield ResumeResult(thread.name, brief, choice.why + reopened, queued)
        if project.caller and not is_next_part:
            mark_briefed(project, project.caller.key, brief)
    if not is_next_part:
        usage.record(project.store, "briefs", brief.tokens, project.now())
    auto_export.after_resume(project, thread)


def preview(project: Project, wanted: str | None, size: Size) -> ResumeResult:
    """Return what `resume` would, without the queue, and change nothing."""
    draft = project.dry_run()
    return _preview(draft, choose_to_resume(draft, auto_export.before_resume(draft, wanted)), size)


def preview_transcript(project: Project, path: Path, size: Size) -> ResumeResult:
    """Return the brief of one transcript, which may be from anywhere."""
    from earmark.brief.transcript import brief_of_transcript

    name, brief = brief_of_transcript(project, transcript_in(path), size)
    return ResumeResult(name, brief, f"from {path}")


def _activate_and_join(project: Project, thread: Thread) -> None:
    """Make the thread the active one, and put the calling session on it."""
    if caller := project.caller:
        own = project.threads.of_session(caller.key)
        if own.is_named and own.id != thread.id:
            save_session(project, caller, "catch-up")
        names.join(project, caller.key, thread, merge=not own.is_named)
        seen.mark_all_news_seen(project, caller.key, project.threads.by_id(thread.id))
    names.set_status(project, project.threads.by_id(thread.id), "active")
    project.activate(thread)


def _preview(draft: Project, choice: Choice, size: Size) -> ResumeResult:
    thread = catch_up_and_name(draft, choice)
    brief = _brief(draft, thread, size, until=choice.until, stored=choice.thread.is_named)
    return ResumeResult(thread.name, brief, choice.why)


def _brief(project: Project, thread: Thread, size: Size, *, until: str, stored: bool = True) -> Brief:
    brief = build_brief(project, thread, size, until=until, stored=stored)
    if not size.full:
        return brief
    from earmark.brief.render import with_section
    from earmark.layouts.reading_list import further_reading

    text = with_section(brief.text, further_reading(project, thread))
    return replace(brief, text=text, tokens=estimate(text))
