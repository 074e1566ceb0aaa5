"""All unfinished work, as rows: for `list`, bare `earmark` and the browser."""

import copy
from collections import Counter
from collections.abc import Container
from datetime import timedelta
from pathlib import Path

from msgspec import Struct

from earmark.holds.status import HoldStatus, all_statuses
from earmark.listing import named_threads
from earmark.listing.cache import OverviewCache, Summary
from earmark.listing.projects import OpenProject, every_project
from earmark.listing.rows import Row, Stale, in_order, latest_notes, next_step, state_of, waits_for
from earmark.model.records import State
from earmark.model.sessions import Transcript
from earmark.model.threads import IDLE, Thread
from earmark.project import Project
from earmark.sessions.everywhere import sessions_of_project, worktrees_by_name
from earmark.store import overview_cache
from earmark.store.deletions import deletions_in
from earmark.sync import auto
from earmark.threads.describe import short_id, title_of_work

_SESSIONS_READ = 50
"""Of those on no thread, in each project."""
_TODAY = timedelta(days=1)


class ProjectWork(Struct, frozen=True):
    root: Path
    project: Project
    """Only for reading. To act on a row, open a project in its `folder`."""
    rows: list[Row]
    other_threads: int
    """Parked, done or a colleague's, and so left out."""
    other_sessions: Counter[str]
    """How many sessions have no row, by the reason: `merged`, `idle` or `other`."""


def unfinished_work(
    here: Project, *, all_projects: bool = False, everything: bool = False
) -> list[ProjectWork]:
    """Return the threads and never-paused sessions of all worktrees, the project with the newest work first.

    `everything` adds parked and done threads, and colleagues'.
    """
    quiet = copy.copy(here)
    quiet.on_progress = lambda done, total: None  # There is one progress bar for all sessions.
    projects = every_project(here) if all_projects else [OpenProject(quiet, sessions_of_project(here))]
    # A session may have started in one project, and be on a thread of another.
    transcripts = {t.key: t for opened in projects for t in opened.sessions.transcripts()}
    on_threads = {
        key for opened in projects for thread in opened.project.threads.named() for key in thread.joined
    }
    builders = [_Builder(opened, transcripts, on_threads, everything) for opened in projects]
    unread = [(builder, transcript) for builder in builders for transcript in builder.unread()]
    done, total = 0, sum(transcript.size for _, transcript in unread)
    for builder, transcript in unread:
        builder.cache.summary(transcript)
        done += transcript.size
        here.on_progress(done, total)
    if all_projects:
        overview_cache.erase_overviews(
            here.warn, kept=[overview_cache.path_of(opened.project.location) for opened in projects]
        )
    return sorted((builder.build() for builder in builders), key=_last_event, reverse=True)


def _last_event(work: ProjectWork) -> float:
    return max((row.updated.timestamp() for row in work.rows if row.updated), default=0)


class _Unnamed(Struct, frozen=True):
    transcript: Transcript
    folder: Path
    is_on_disk: bool


class _Builder:
    """Makes one project's rows."""

    def __init__(
        self,
        opened: OpenProject,
        on_disk: dict[str, Transcript],
        on_threads: Container[str],
        everything: bool,
    ) -> None:
        project = self._project = opened.project
        self._opened, self._now = opened, project.now()
        self.cache = OverviewCache(project)
        self._worktrees = worktrees_by_name(project.location)
        self._holds = {thread.id: status for thread, status in all_statuses(project)}
        self._retractions = project.retractions
        self._with_retractions = {retraction.session for retraction in self._retractions}
        self._active = project.active
        self._left_out: Counter[str] = Counter()
        self._everything = everything
        self._threads = [] if opened.shares_store else named_threads(project, everything=everything)
        self._unpushed = auto.unpushed(project, self._threads)
        self._latest = {thread.id: _latest_transcript(thread, on_disk) for thread in self._threads}
        self._unnamed = self._recent_unnamed(on_disk, on_threads)

    def unread(self) -> list[Transcript]:
        return [transcript for transcript in self._transcripts() if not self.cache.has(transcript)]

    def build(self) -> ProjectWork:
        project = self._project
        rows = [self._thread_row(thread) for thread in self._threads]
        rows += self._session_rows()
        self.cache.save(self._transcripts() + self._opened.sessions.transcripts())
        named = 0 if self._opened.shares_store else len(project.threads.named())
        root = self._opened.sessions.root
        return ProjectWork(root, project, in_order(rows), named - len(self._threads), self._left_out)

    def _transcripts(self) -> list[Transcript]:
        found = [*self._latest.values(), *(one.transcript for one in self._unnamed if one.is_on_disk)]
        return [transcript for transcript in found if transcript]

    def _recent_unnamed(self, on_disk: Container[str], on_threads: Container[str]) -> list[_Unnamed]:
        """Return the newest sessions on no named thread, and count the others."""
        threads, deletions = self._project.threads, deletions_in(self._project.store)
        put_away = [] if self._everything else [t for t in threads.with_record(State) if t.status != "active"]
        found = [
            _Unnamed(transcript, folder, is_on_disk=True)
            for folder, transcripts in self._opened.sessions.by_worktree.items()
            for transcript in transcripts
            if not deletions.hides(transcript)
        ]
        found += self._only_saved(on_disk)
        found.sort(key=lambda one: (not one.transcript.headless, one.transcript.modified), reverse=True)
        idle_before = (self._now - IDLE).timestamp()
        recent: list[_Unnamed] = []
        for one in found:
            key = one.transcript.key
            if key in on_threads or (put_away and threads.of_session(key) in put_away):
                continue
            if one.transcript.modified < idle_before:  # No event is later than its file.
                self._left_out["idle"] += 1
            elif len(recent) == _SESSIONS_READ:
                self._left_out["other"] += 1
            else:
                recent.append(one)
        return recent

    def _only_saved(self, on_disk: Container[str]) -> list[_Unnamed]:
        """Return the user's sessions that were saved here, and whose transcripts are gone."""
        project, found = self._project, {}
        for info in () if self._opened.shares_store else project.store.catalog().snapshot_infos:
            if info.session and info.session_key not in on_disk and info.worktree in self._worktrees:
                folder = self._worktrees[info.worktree]
                found[info.session_key] = _Unnamed(info.session.transcript, folder, is_on_disk=False)
        return [one for key, one in found.items() if project.is_own(project.threads.of_session(key))]

    def _session_rows(self) -> list[Row]:
        rows: list[Row] = []
        minor: list[Row] = []
        for one in self._unnamed:
            thread = self._project.threads.of_session(one.transcript.key)
            summary = self._summary(one.transcript if one.is_on_disk else None, thread)
            if not summary or not summary.session.did_work or not summary.session.updated:
                continue
            row = self._row(thread, summary, one.folder)
            # Work may go on in a branch after its merge, so what was done today stays in view.
            if row.stale and self._now - summary.session.updated > _TODAY:
                self._left_out[row.stale] += 1
            elif summary.session.transcript.headless or summary.session.is_greeting:
                minor.append(row)
            else:
                rows.append(row)
        # A script's session or a greeting is only shown where there is no other.
        if rows and minor:
            self._left_out["other"] += len(minor)
        return rows or minor

    def _thread_row(self, thread: Thread) -> Row:
        folder = self._worktrees.get(thread.last.worktree) if thread.last else None
        summary = self._summary(self._latest[thread.id], thread)
        return self._row(thread, summary, folder or self._project.location.root)

    def _summary(self, transcript: Transcript | None, thread: Thread) -> Summary | None:
        """Return the later of what the transcript says and what was saved, perhaps on another machine."""
        saved = thread.last_session
        read = self.cache.summary(transcript) if transcript else None
        if not read or not read.session.updated:
            return Summary(saved) if saved else None
        return Summary(saved) if saved and saved.updated and saved.updated > read.session.updated else read

    def _row(self, thread: Thread, summary: Summary | None, folder: Path) -> Row:
        project, now = self._project, self._now
        session = summary.session if summary else None
        # Its last reply may be among the words that were retracted.
        last_reply = (
            summary.last_reply if summary and summary.session.key not in self._with_retractions else ""
        )
        notes = latest_notes(project, thread, self._retractions) if thread.snapshot_infos else []
        step, status = next_step(notes, session), self._holds.get(thread.id) or HoldStatus()
        times = [session.updated if session else None, thread.last.worked if thread.last else None]
        updated = max(filter(None, times), default=thread.latest)
        has_gone_on = session is not None and (not thread.last or updated != thread.last.worked)
        branch = (session.branch if session and has_gone_on else "") or thread.branch
        is_own = not thread.name or project.is_own(thread)
        is_open = is_own and thread.status == "active"

        stale: Stale = ""
        if is_open and status == HoldStatus():
            if updated and now - updated > IDLE:
                stale = "idle"
            elif self.cache.is_merged(branch):
                stale = "merged"
        waiting = waits_for(session, step, status, now) if is_open and not stale else ""
        if session and project.caller and session.key == project.caller.key:
            waiting = ""
        return Row(
            name=thread.name or (short_id(session) if session else ""),
            root=self._opened.sessions.root,
            folder=folder,
            thread=thread,
            session=session,
            title=title_of_work(thread, session, branch, notes),
            state=state_of(session, last_reply, step, waiting, now),
            branch=branch,
            updated=updated,
            waiting=waiting,
            stale=stale,
            hold=status,
            is_active=self._active is not None and self._active.id == thread.id,
            is_own=is_own,
            is_unpushed=thread.id in self._unpushed,
        )


def _latest_transcript(thread: Thread, on_disk: dict[str, Transcript]) -> Transcript | None:
    """Return the transcript on the thread that was written last, if any is here."""
    transcripts = [on_disk[key] for key in thread.joined if key in on_disk]
    return max(transcripts, key=lambda transcript: transcript.modified, default=None)
