"""Pausing work: the whole job, in order. The command line, MCP and the API all call `pause`."""

from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct, field
from msgspec.structs import replace

from earmark.conversation.contents import Contents
from earmark.conversation.excerpt import covered
from earmark.conversation.items import count_items
from earmark.layouts import auto_export
from earmark.layouts.settings import NO_OPTIONS, Confirm, ExportOptions, cannot_ask
from earmark.model.errors import EarmarkError
from earmark.model.notes import Notes
from earmark.model.records import Phase, Snapshot, Status, Trigger
from earmark.model.reports import PauseReport
from earmark.model.sessions import Session, Transcript
from earmark.model.threads import Thread
from earmark.notes.add import NewNotes, prepare_notes
from earmark.notes.cover import Cover, cover_of
from earmark.notes.forget import retract
from earmark.project import Project
from earmark.sessions import save, seen
from earmark.sessions.new_events import NewEvents, read_new_events
from earmark.sessions.snapshot_writer import SnapshotWriter
from earmark.sync.auto import push_soon
from earmark.threads import names
from earmark.threads.describe import describe_session
from earmark.threads.destination import Destination, SessionChoice, session_to_pause
from earmark.work.save import SaveResult, save_work

if TYPE_CHECKING:
    from earmark.holds.hold import Terms
    from earmark.holds.options import HoldOptions
    from earmark.layouts.results import ExportResult


class PauseRequest(Struct, frozen=True, kw_only=True):
    thread: str | None = None
    transcript: Transcript | None = None
    """By default the calling session; else the named thread's own, or this worktree's latest."""
    guess_session: bool = True
    """Whether to fall back on the latest session. An agent that cannot name its own must not."""
    notes: Notes = field(default_factory=Notes)
    message: str = ""
    status: Status | Phase | None = None
    hold: "HoldOptions | None" = None
    export: ExportOptions = NO_OPTIONS
    confirm: Confirm = cannot_ask
    confirm_session: Confirm = cannot_ask
    """Asks whether the latest session belongs on the named thread. `--yes` does not skip this question."""

    @property
    def has_notes(self) -> bool:
        return bool(self.message.strip()) or not self.notes.is_empty or self.notes.is_full


class PauseResult(Struct, frozen=True, kw_only=True):
    thread: Thread | None = None
    """None if there was nothing to save and no thread to speak of."""
    snapshots: list[Snapshot] = []
    path: Path | None = None
    new_events: NewEvents | None = None
    """Set if a session was read, even if it had nothing new."""
    requested_notes: Notes = field(default_factory=Notes)
    trigger: Trigger = "pause"
    notes: NewNotes = field(default_factory=NewNotes)
    """What the requested notes changed, once checked."""
    cover: Cover = field(default_factory=Cover)
    previous_thread: Thread | None = None
    """The named thread that the session was on before."""
    skipped_session: Session | None = None
    """The worktree's latest session, which was not saved since it is not on the named thread."""
    saved_work: SaveResult = field(default_factory=SaveResult)
    """The worktree's uncommitted changes and unpushed commits."""
    about_hold: str = ""
    exported: "list[ExportResult]" = []
    export_error: EarmarkError | None = None
    """The pause is saved even if a layout's file could not be written, so the caller raises this last."""

    @property
    def session(self) -> Session | None:
        return self.new_events.session if self.new_events else None

    def report(self) -> PauseReport:
        return PauseReport(
            thread=self.thread.name if self.thread else None,
            snapshot=self.snapshots[-1].id if self.snapshots else None,
            path=str(self.path) if self.path else None,
            counts=count_items(self.snapshots),
            failed_checks=self.notes.failures,
            work=self.saved_work.report(),
        )


def pause(project: Project, request: PauseRequest) -> PauseResult:
    """Save a session and its notes on a thread. For a dry run, give it `project.dry_run()`."""
    choice = _choose_session(project, request)
    transcript = choice.transcript

    # Compute first, so that bad notes or a bad hold are refused before anything is written.
    draft = Draft(project, request, transcript, "pause")
    hold_terms = _hold_terms(project, request.hold, draft.result.thread) if request.hold else None

    active_before = project.active
    result = replace(draft.write(), skipped_session=choice.skipped_session)
    if hold_terms:
        result = replace(result, about_hold=_start_hold(project, result.thread, hold_terms))
    thread = result.thread
    if not thread:
        return result

    # If only another thread's status or hold was set, this worktree's changes are not that thread's.
    was_active = active_before is not None and active_before.id in thread.ids
    if result.snapshots or result.new_events or was_active:
        result = replace(result, saved_work=_save_work(project, thread, transcript))
    try:
        exported = auto_export.after_pause(project, thread, request.export, request.confirm)
    except EarmarkError as error:
        return replace(result, export_error=error)
    return replace(result, exported=exported)


def _choose_session(project: Project, request: PauseRequest) -> SessionChoice:
    """Return the session to save, and the worktree's latest if that has unsaved turns and is passed over."""
    transcript = request.transcript or project.caller
    if transcript or not request.guess_session:
        return SessionChoice(transcript)
    choice = session_to_pause(project, request.thread, has_notes=request.has_notes)
    if skipped := choice.skipped_session:
        about = describe_session(skipped, project.now())
        if request.confirm_session(f"The latest session here is not on {request.thread}: {about}\nAdd it?"):
            return SessionChoice(skipped.transcript)
    return choice


class Draft:
    """The records of a pause or a note. They are made in a copy of the project whose store is in memory."""

    def __init__(
        self, project: Project, request: PauseRequest, transcript: Transcript | None, trigger: Trigger
    ) -> None:
        self._project, self._request, self._transcript, self._trigger = project, request, transcript, trigger
        self._copy = project.dry_run()
        self.result = self._compute()

    def _compute(self) -> PauseResult:
        copy, request, transcript = self._copy, self._request, self._transcript
        is_pause = self._trigger == "pause"

        # 1. The thread, and what is new in the session.
        destination = Destination(copy, request.thread, transcript)
        is_named = destination.thread.is_named
        # Notes, or a hold with a name, are reason enough for a thread. Otherwise it takes a session.
        needs_thread = request.has_notes or bool(request.hold and request.thread)
        if not (transcript or is_named or needs_thread):
            raise EarmarkError(
                f"There is no session to pause in {copy.location.root}",
                way_out="Give one with --transcript FILE or --session ID, or save a message with -m",
            )
        new_events = read_new_events(copy, transcript) if transcript else None
        if needs_thread or (new_events and self._is_worth_saving(new_events.session, is_named)):
            destination.create_and_join()
        elif not is_named:
            return PauseResult(new_events=new_events)
        if new_events and not new_events.session.did_work and not request.has_notes:
            new_events = None

        # 2. The notes, checked against the conversation.
        if not transcript and request.has_notes and (request.notes.drop or copy.note_source == "agent"):
            save.catch_up(copy, destination.thread)  # What the notes quote may not be saved yet.
        notes, cover = self._check_notes(destination.thread, new_events)

        # 3. The snapshots. `pause NAME` from outside any session saves the thread's other sessions too.
        snapshots = self._add_snapshots(destination.thread, new_events, notes, cover)
        if is_pause and request.thread and not (request.transcript or copy.caller):
            snapshots = [*save.catch_up(copy, destination.thread), *snapshots]
        retract(copy, destination.thread, notes.dropped)

        # 4. The thread's name and status.
        thread = names.ensure_name(copy, destination.thread)
        if request.status or (is_pause and snapshots):
            names.set_status(copy, thread, request.status or "active")
        if is_pause:
            names.record_pause(copy, thread)
        return PauseResult(
            thread=destination.thread,
            snapshots=snapshots,
            new_events=new_events,
            requested_notes=request.notes,
            trigger=self._trigger,
            notes=_with_labels(notes, thread),
            cover=cover,
            previous_thread=destination.previous_thread,
        )

    def _is_worth_saving(self, session: Session, is_named: bool) -> bool:
        """Return whether the session did anything. A greeting starts no thread unless one is asked for."""
        request = self._request
        keeps_greeting = is_named or bool(request.thread or request.hold or request.status)
        return session.did_work and (keeps_greeting or not session.is_greeting)

    def _check_notes(self, thread: Thread, new_events: NewEvents | None) -> tuple[NewNotes, Cover]:
        """Check the notes against the thread as it will be with the new events, and see what they cover."""
        request = self._request
        if not request.has_notes:
            return NewNotes(), Cover()
        # The real snapshots will hold the notes, so these ones go in a copy that is thrown away.
        scratch = self._copy.dry_run()
        session_key = scratch.caller.key if scratch.caller else ""
        if new_events:
            session_key = new_events.session.key
            writer = SnapshotWriter(scratch, thread.id, self._trigger)
            writer.add_parts(new_events.parts)
            writer.write()
        contents = Contents(scratch, thread)
        notes = prepare_notes(
            scratch, contents, request.notes, message=request.message, session_key=session_key
        )
        may_cover = new_events and request.notes.is_full and self._trigger == "pause"
        return notes, cover_of(scratch, contents, session_key) if may_cover else Cover()

    def _add_snapshots(
        self, thread: Thread, new_events: NewEvents | None, notes: NewNotes, cover: Cover
    ) -> list[Snapshot]:
        """Make none if nothing is new, one as a rule, and several of a very long session."""
        copy = self._copy
        parts = new_events.parts if new_events else []
        if not (parts or notes.items or notes.closed or notes.title or cover.own_session):
            return []
        writer = SnapshotWriter(copy, thread.id, self._trigger)
        if new_events:
            location = save.location_of(copy, new_events.session.transcript)
            writer.session, writer.worktree = new_events.session, location.worktree
            writer.git = save.session_git_state(copy, location, new_events.session, self._trigger)
        elif self._trigger == "pause":
            git = save.git_state(copy.location, copy.git_statuses)
            # A message about a thread does not move it to whatever branch is checked out.
            if git and (thread.branch in ("", git.branch) or not thread.sessions):
                writer.git = git
        if cover.own_session:
            parts = [replace(part, excerpt=covered(part.excerpt)) for part in parts]
        writer.add_parts(parts)
        writer.add([*notes.items, *notes.closed])
        # Only now, or they would go on the first of several snapshots and not on the last.
        writer.title = notes.title
        writer.covers = cover.others if cover.own_session else None
        writer.write()
        return writer.written

    def write(self) -> PauseResult:
        """Write the records. If that fails, the error carries what they held, so nothing is lost."""
        project = self._project
        if not self.result.thread:
            return self.result
        try:
            with project.writing():
                if project.has_changed_since(self._copy):  # Another process has written meanwhile.
                    self._copy = project.dry_run()
                    self.result = self._compute()
                project.commit(self._copy)
                self._remember_locally()
        except OSError as error:
            raise EarmarkError(
                f"Cannot write to {project.store.path}: {error.strerror or error}",
                way_out="What was not saved is printed above. Fix that and try again, or set EARMARK_DIR",
                unsaved=self._full_brief(),
            ) from error
        push_soon(project)
        if self.result.snapshots and not project.is_dry_run:
            return replace(self.result, path=project.store.path_of(self.result.snapshots[-1]))
        return self.result

    def _remember_locally(self) -> None:
        """Update what only this machine keeps: the active thread, and how far the session was read."""
        project, result, is_pause = self._project, self.result, self._trigger == "pause"
        if result.thread and (is_pause or not project.active):
            project.activate(result.thread)
        if result.new_events:
            session = result.new_events.session
            save.remember_read(project, result.new_events)
            if is_pause:
                seen.remember_pause(project, session)
            if result.cover.lacking:
                seen.mark_prompts_resent(project, session.key, result.cover.compaction)

    def _full_brief(self) -> str:
        from earmark.brief.build import build_brief
        from earmark.brief.input import Size

        thread = self.result.thread
        return build_brief(self._copy, thread, Size(full=True), stored=False).text if thread else ""


def _with_labels(notes: NewNotes, thread: Thread) -> NewNotes:
    """Return the notes with the `DEC-` labels that their snapshot gave to decisions."""
    labels = {item_id: label for info in thread.snapshot_infos for item_id, label in info.labels.items()}
    return replace(notes, items=[replace(item, label=labels.get(item.id, "")) for item in notes.items])


def _hold_terms(project: Project, options: "HoldOptions", thread: Thread | None) -> "Terms":
    from earmark.holds.options import hold_terms  # Most pauses hold nothing, and need not load it.

    return hold_terms(project, options, _thread_to_hold(project, thread).sessions)


def _start_hold(project: Project, thread: Thread | None, terms: "Terms") -> str:
    from earmark.holds.options import start_hold

    return start_hold(project, _thread_to_hold(project, thread), terms)


def _thread_to_hold(project: Project, paused: Thread | None) -> Thread:
    if thread := paused or project.active:
        return thread
    raise EarmarkError(
        "There is no work here to hold", way_out="Start a thread with `earmark pause NAME -m TEXT`"
    )


def _save_work(project: Project, thread: Thread, transcript: Transcript | None) -> SaveResult:
    location = save.location_of(project, transcript) if transcript else project.location
    saved = save_work(project, thread, location, skip=auto_export.own_files(project))
    if saved.is_new:
        push_soon(project)
    return saved
