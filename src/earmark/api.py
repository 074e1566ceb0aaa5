"""The Python API."""

import os
import warnings
from collections.abc import Mapping
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import get_args

from earmark import listing, pause, resume
from earmark.brief.input import checked_size
from earmark.confirmation import about_skipped_session
from earmark.model.errors import EarmarkError
from earmark.model.hits import HITS_SHOWN, Filters, HitReport
from earmark.model.limits import NOTES_BYTES, refuse_above
from earmark.model.notes import NoteKind, notes_from, single_note
from earmark.model.records import Phase, Status
from earmark.model.reports import (
    BriefReport,
    DiffReport,
    ItemReport,
    PauseReport,
    SessionReport,
    ShowReport,
    SnapshotReport,
    ThreadReport,
    item_reports,
)
from earmark.model.text import strip_control_chars
from earmark.note import note
from earmark.notes import forget
from earmark.project import Project as OpenProject
from earmark.search.search import Searcher
from earmark.sessions.find import transcript_given
from earmark.threads import move, show
from earmark.threads.diff import compare
from earmark.threads.log import thread_log
from earmark.tidy.delete import delete
from earmark.tidy.delete_project import delete_project
from earmark.tidy.park import park


class Project:
    """The threads of the project that a folder lies in.

    Each method does what the command of its name does.
    A failure raises `EarmarkError`; what was skipped is reported through `warnings`.
    """

    def __init__(self, folder: str | PathLike[str] = ".") -> None:
        self._folder = Path(folder).absolute()

    def pause(
        self,
        thread: str | None = None,
        *,
        transcript: str | PathLike[str] | None = None,
        session: str | None = None,
        message: str | None = None,
        notes: Mapping[str, object] | None = None,
        status: Status | Phase | None = None,
    ) -> PauseReport:
        """Save what is new in a transcript or session; by default, in the worktree's latest."""
        if status is not None:
            _check_one_of("status", status, (*get_args(Status), *get_args(Phase)))
        refuse_above(NOTES_BYTES, len(str(notes or "")) + len(message or ""), "The notes")
        project = self._open()
        request = pause.PauseRequest(
            thread=thread,
            transcript=transcript_given(project, Path(transcript) if transcript else None, session),
            notes=notes_from(dict(notes or {})),
            message=message or "",
            status=status,
        )
        result = pause.pause(project, request)
        for line in about_skipped_session(result):
            project.warn(line)
        if result.export_error:
            raise result.export_error
        return result.report()

    def resume(self, thread: str | None = None, *, budget: int | None = None) -> BriefReport:
        """Catch up with the thread, make it the active one, lift its hold, and give its brief and queue."""
        with resume.resume(self._open(), thread, checked_size(budget)) as result:
            return result.report()

    def brief(
        self,
        thread: str | None = None,
        *,
        transcript: str | PathLike[str] | None = None,
        budget: int | None = None,
    ) -> BriefReport:
        """Return what `resume` would give, or the brief of one transcript. Changes nothing."""
        if transcript and thread:
            raise EarmarkError("Two things to make a brief of", way_out="Give `thread` or `transcript`")
        if transcript:
            return resume.preview_transcript(self._open(), Path(transcript), checked_size(budget)).report()
        return resume.preview(self._open(), thread, checked_size(budget)).report()

    def note(self, kind: NoteKind, text: str, *, thread: str | None = None, why: str = "") -> ItemReport:
        """Add one item; by default, to the active thread."""
        _check_one_of("kind", kind, get_args(NoteKind))
        notes = single_note(kind, strip_control_chars(text), {}, why)
        return item_reports(note(self._open(), notes, thread).notes.items)[0]

    def forget(self, item: str | None = None, *, match: str | None = None, purge: bool = False) -> list[str]:
        """Retract the item with that id, or with those words. Returns the ids that were retracted."""
        if (item is None) == (match is None):
            raise EarmarkError("Nothing, or two things, to forget", way_out="Give either `item` or `match`")
        return [one.id for one in forget.forget(self._open(), item=item, match=match, purge=purge).items]

    def move(self, thread: str, to: str, *, merge: bool = False, session: str | None = None) -> str:
        """Rename a thread, merge it into another, or refile one session. Returns the resulting name."""
        if merge and session:
            raise EarmarkError("One session cannot be merged", way_out="Give `merge` or `session`")
        return move.move(self._open(), thread, to, merge=merge, session=session).name

    def park(self, *threads: str, status: Status = "parked") -> list[str]:
        """Set threads aside, or give them another status. Returns their names."""
        _check_one_of("status", status, get_args(Status))
        return [target.name for target in park(self._open(), threads, status)]

    def delete(self, *threads: str) -> list[str]:
        """Erase threads for good, without asking. Returns their names."""
        return list(delete(self._open(), threads).threads)

    def delete_project(self) -> list[str]:
        """Remove all that this machine keeps of the project, without asking. Returns its threads' names."""
        return list(delete_project(self._open()).threads)

    def threads(self, *, everything: bool = False) -> list[ThreadReport]:
        """Return the threads, as `earmark list` does.

        `everything` adds the parked, the done and colleagues'.
        """
        project = self._open()
        return listing.thread_reports(project, listing.named_threads(project, everything=everything))

    def sessions(self) -> list[SessionReport]:
        """Return the sessions of every worktree, newest first."""
        from earmark.listing.sessions import recent_sessions

        return recent_sessions(self._open(), None)

    def show(self, what: str | None = None) -> ShowReport:
        """Return the items of a thread or a snapshot, or one item."""
        return show.show(self._open(), what).report()

    def search(
        self, words: str, *, thread: str | None = None, limit: int = HITS_SHOWN, all_projects: bool = False
    ) -> list[HitReport]:
        """Return the items and dialogue that have all of the words, saved or not, the best first."""
        if limit < 1:
            raise EarmarkError(f"A limit of {limit} leaves no hit", way_out="Give at least 1")
        project = self._open()
        is_here = project.location.owns(os.getcwd())
        with closing(Searcher(project, all_projects=all_projects, user_is_here=is_here)) as searcher:
            return searcher.search(words, Filters(thread=thread), limit).hits

    def log(self, thread: str | None = None) -> list[SnapshotReport]:
        """Return a thread's snapshots, newest first."""
        return thread_log(self._open(), thread)[1]

    def diff(self, first: str | None = None, second: str | None = None) -> DiffReport:
        """Compare two snapshots or threads; by default, return what the last snapshot changed."""
        return compare(self._open(), first, second).report()

    def _open(self) -> OpenProject:
        return OpenProject(self._folder, warn=lambda message: warnings.warn(message, stacklevel=2))


def _check_one_of(name: str, given: str, choices: tuple[str, ...]) -> None:
    if given not in choices:
        raise EarmarkError(f"There is no {name} {given!r}", way_out=f"Use one of {', '.join(choices)}")
