"""Each tool's arguments, the function that it calls, and its answer."""

import shlex
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from earmark.brief.input import checked_size
from earmark.confirmation import describe_pause
from earmark.holds import parts
from earmark.holds.options import HoldOptions
from earmark.model.errors import EarmarkError
from earmark.model.notes import notes_from
from earmark.model.text import counted
from earmark.note import note
from earmark.pause import PauseRequest, pause
from earmark.project import Project
from earmark.resume import resume
from earmark.search import search as searching
from earmark.store.threads import Threads
from earmark.threads import show
from earmark.threads.display import shown_text
from earmark.threads.way_back import way_back

_UNKNOWN_CALLER = "earmark could not tell which session is calling"
_NO_SESSION = f"No session was read: {_UNKNOWN_CALLER}. `earmark doctor` may say why."
_QUEUE_BYTES = 2500
"""The room that a brief leaves for the queue."""
_ITEMS_SHOWN = 150
_SESSIONS_SHOWN = 5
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
        request = PauseRequest(
            thread=self.thread,
            notes=notes_from(self.notes),
            guess_session=False,
            hold=HoldOptions.from_text(self.hold) if self.hold else None,
        )
        if not project.caller and not request.has_notes:
            raise EarmarkError(_UNKNOWN_CALLER, way_out="Give `notes`, or have the user run `earmark pause`")
        before = project.threads
        result = pause(project, request)
        if result.export_error:
            raise result.export_error
        lines = [describe_pause(project, result), result.about_hold, "" if project.caller else _NO_SESSION]
        lines += [file.describe(counts=False) for file in result.exported]
        return "\n".join(filter(None, [*lines, _way_back(project, before)]))


class Note(Tool):
    notes: dict[str, Any]
    thread: str | None = None

    def run(self, project: Project) -> str:
        notes = notes_from(self.notes)
        if notes.is_empty:
            return "Nothing was saved: the notes are empty."
        if project.caller or self.thread or project.active:
            result = note(project, notes, self.thread)
        else:
            # `note` would take the newest session for this one.
            result = pause(project, PauseRequest(notes=notes, guess_session=False))
        lines = [describe_pause(project, result), "" if project.caller or self.thread else _NO_SESSION]
        return "\n".join(filter(None, lines))


class Resume(Tool):
    thread: str | None = None
    budget: int | None = None
    part: int | None = None
    """It only makes the calls differ. The queue knows which part is next, so a model cannot skip one."""

    def run(self, project: Project) -> str:
        size = checked_size(self.budget, max_bytes=parts.answer_bytes(project.caller) - _QUEUE_BYTES)
        before = project.threads
        with resume(project, self.thread, size) as result:
            lines = [f"Resumed {result.name}: {result.why}.\n{_way_back(project, before)}", result.text]
        if not project.caller:
            lines.append(f"{_UNKNOWN_CALLER}, so pause with thread={result.name}.")
        return "\n\n".join(map(str.strip, lines))


class Wrapup(Tool):
    close: bool
    thread: str | None = None

    def run(self, project: Project) -> str:
        if not project.caller and not self.thread:
            raise EarmarkError(_UNKNOWN_CALLER, way_out="Give `thread`")
        from earmark.layouts.auto_export import thread_to_export
        from earmark.layouts.wrapup import wrapup

        done = wrapup(project, thread_to_export(project, self.thread), close=self.close)
        merged = f"{counted(done.snapshots, 'snapshot')} from {done.first} to {done.last}"
        log = (
            f"The log is in {done.path}."
            if done.path
            else f"`earmark show {done.thread}` shows what it holds."
        )
        outcome = f"Wrapped up {done.thread}, which is now {done.status}: {merged}. {log}"
        handover = f"Give the user this text, for a pull request or a stand-up:\n\n{done.summary}"
        return "\n\n".join(filter(None, [outcome, handover.strip(), done.describe_rules()]))


class List(Tool):
    def run(self, project: Project) -> str:
        from earmark.listing.list_ import unfinished_work

        (work,), now, caller = unfinished_work(project), project.now(), project.caller
        own = project.threads.of_session(caller.key).id if caller else ""
        threads = [row for row in work.rows if row.thread.name]
        lines = [
            f"{row.name}{' (this session)' if row.thread.id == own else ''}: {row.describe(now)}"
            for row in threads[:_THREADS_SHOWN]
        ]
        if older := threads[_THREADS_SHOWN:]:
            lines.append(f"{counted(len(older), 'older thread')}: `earmark list`")
        sessions = [
            f"{row.name} (never paused): {row.describe(now)}"
            for row in work.rows
            if not row.thread.name and row.thread.id != own and row.folder == project.location.root
        ]
        lines += sessions[:_SESSIONS_SHOWN]
        return "\n".join(lines) or "There is no work to resume here."


class Show(Tool):
    what: str | None = None
    part: int = 1

    def run(self, project: Project) -> str:
        pieces = parts.split(self._text(project), parts.answer_bytes(project.caller)) or [""]
        if not 1 <= self.part <= len(pieces):
            raise EarmarkError(f"There is no part {self.part}", way_out=f"Give 1 to {len(pieces)}")
        if len(pieces) == 1:
            return pieces[0]
        more = f" For the next, call show with part={self.part + 1}." if self.part < len(pieces) else ""
        return f"Part {self.part} of {len(pieces)}.{more}\n\n{pieces[self.part - 1]}"

    def _text(self, project: Project) -> str:
        shown = show.show(project, self.what)
        # Notes, and of those the rules, are the last to be left out.
        ranked = sorted(shown.items, key=lambda item: (item.kind in ("rule", "document"), item.noted))
        text = shown_text(replace(shown, items=ranked[-_ITEMS_SHOWN:]))
        is_document = [item.kind for item in shown.items] == ["document"]
        if shown.exchange and not is_document and len(text) > _EXCHANGE_CHARACTERS:
            return f"{text[:_EXCHANGE_CHARACTERS]}…\n\nFor the rest, run `earmark show {self.what}`."
        older = ranked[:-_ITEMS_SHOWN]
        return f"{text}\n\n{counted(len(older), 'older item')} left out: use search." if older else text


class Search(Tool):
    words: str

    def run(self, project: Project) -> str:
        return searching.answer(project, self.words)


def _way_back(project: Project, before: Threads) -> str:
    """Return the line that says how to put the calling session back, if the call has moved it."""
    if not project.caller or not (found := way_back(before, project.threads, project.caller.key)):
        return ""
    label, arguments = found
    return f"This session has changed threads. {label}, if the user asks: `earmark {shlex.join(arguments)}`"


ARGUMENTS: dict[str, type[Tool]] = {
    tool.__name__.lower(): tool for tool in (Pause, Resume, Note, Wrapup, List, Show, Search)
}
