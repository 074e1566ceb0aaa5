"""Each tool's arguments, the workflow that it calls, and its answer."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from earmark.holds.options import HoldOptions
from earmark.layouts import auto_export
from earmark.model.errors import EarmarkError
from earmark.model.notes import Notes, notes_from
from earmark.model.text import counted
from earmark.notes.confirmation import describe_pause
from earmark.pause import Request, note, pause, pause_and_hold
from earmark.project import Project
from earmark.resume import resume, with_queue
from earmark.search import results
from earmark.threads import listing, show
from earmark.threads.describe import describe_session, describe_thread, short_id
from earmark.threads.display import shown_text

_UNKNOWN_CALLER = "earmark could not tell which session is calling"
_NO_SESSION = f"No session was read: {_UNKNOWN_CALLER}. `earmark doctor` may say why."
_ITEMS_SHOWN = 150
_THREADS_SHOWN = 30
_EXCHANGE_CHARACTERS = 12_000


class Tool(Struct, forbid_unknown_fields=True):
    def run(self, project: Project) -> str:
        raise NotImplementedError


class Pause(Tool):
    thread: str | None = None
    notes: dict[str, Any] = {}
    hold: str | None = None

    def run(self, project: Project) -> str:
        notes = notes_from(self.notes)
        given = notes if notes != Notes() else None
        if not project.caller and not given:
            raise EarmarkError(_UNKNOWN_CALLER, way_out="Give `notes`, or have the user run `earmark pause`")
        request = Request(thread=self.thread, notes=given, guess_session=False)
        if self.hold:
            paused, about_hold = pause_and_hold(project, request, HoldOptions.from_text(self.hold))
        else:
            paused, about_hold = pause(project, request), ""
        lines = [describe_pause(paused), about_hold, "" if project.caller else _NO_SESSION]
        if paused.thread:
            lines += [file.describe(counts=False) for file in auto_export.after_pause(project, paused.thread)]
        return "\n".join(filter(None, lines))


class Note(Tool):
    notes: dict[str, Any]
    thread: str | None = None

    def run(self, project: Project) -> str:
        notes = notes_from(self.notes)
        if notes == Notes():
            return "Nothing was saved: the notes are empty."
        if project.caller or self.thread or project.active:
            noted = note(project, notes, self.thread)
        else:
            # `note` would take the newest session for this one.
            noted = pause(project, Request(notes=notes, guess_session=False))
        return "\n".join([describe_pause(noted), *([] if project.caller or self.thread else [_NO_SESSION])])


class Resume(Tool):
    thread: str | None = None

    def run(self, project: Project) -> str:
        resumed = resume(project, self.thread)
        with with_queue(project, resumed) as delivered:
            lines = [f"Resumed {resumed.thread.name}: {resumed.why}.", delivered.text]
        if not project.caller:
            lines.append(f"{_UNKNOWN_CALLER}, so pause with thread={resumed.thread.name}.")
        return "\n\n".join(map(str.strip, lines))


class Wrapup(Tool):
    close: bool
    thread: str | None = None

    def run(self, project: Project) -> str:
        if not project.caller and not self.thread:
            raise EarmarkError(_UNKNOWN_CALLER, way_out="Give `thread`")
        from earmark.layouts.export import thread_in_hand
        from earmark.layouts.wrapup import wrapup

        done = wrapup(project, thread_in_hand(project, self.thread), close=self.close)
        merged = f"{counted(done.snapshots, 'snapshot')} from {done.first} to {done.last}"
        log = (
            f"The log is in {done.path}."
            if done.path
            else f"`earmark show {done.thread}` shows what it holds."
        )
        return f"Wrapped up {done.thread}, which is now {done.status}: {merged}. {log}"


class List(Tool):
    def run(self, project: Project) -> str:
        now, caller = project.now(), project.caller
        threads = listing.named_threads(project)
        own = project.threads.of_session(caller.key).id if caller else ""
        lines = [
            f"{thread.name}{' (this session)' if thread.id == own else ''}: {describe_thread(thread, now)}"
            for thread in threads[:_THREADS_SHOWN]
        ]
        if older := threads[_THREADS_SHOWN:]:
            lines.append(f"{counted(len(older), 'older thread')}: `earmark list`")
        lines += [
            f"{short_id(session)} (never paused): {describe_session(session, now)}"
            for session in listing.unnamed_sessions(project).newest
            if not caller or session.key != caller.key
        ]
        return "\n".join(lines) or "There is no work to resume here."


class Show(Tool):
    what: str | None = None

    def run(self, project: Project) -> str:
        shown = show.show(project, self.what)
        # Rules and documents are the last to be left out.
        ranked = sorted(shown.items, key=lambda item: item.kind in ("rule", "document"))
        text = shown_text(replace(shown, items=ranked[-_ITEMS_SHOWN:]))
        is_document = [item.kind for item in shown.items] == ["document"]
        if shown.exchange and not is_document and len(text) > _EXCHANGE_CHARACTERS:
            return f"{text[:_EXCHANGE_CHARACTERS]}…\n\nFor the rest, run `earmark show {self.what}`."
        older = ranked[:-_ITEMS_SHOWN]
        return f"{text}\n\n{counted(len(older), 'older item')} left out: use search." if older else text


class Search(Tool):
    words: str

    def run(self, project: Project) -> str:
        return results.answer(project, self.words)


ARGUMENTS: dict[str, type[Tool]] = {
    tool.__name__.lower(): tool for tool in (Pause, Resume, Note, Wrapup, List, Show, Search)
}
