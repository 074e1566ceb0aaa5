"""Pausing work: the whole job, in order. The command line, MCP and the API all call `pause` and `note`."""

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
from earmark.sessions.new_work import NewWork, read_new_work
from earmark.sessions.snapshot_writer import SnapshotWriter
from earmark.sync import auto
from earmark.threads import names
from earmark.threads.choose import latest_transcript
from earmark.threads.describe import describe_session
from earmark.threads.destination import Destination, SessionChoice, session_to_pause
from earmark.work.save import SaveResult, save_work

if TYPE_CHECKING:
    from earmark.holds.options import HoldOptions
    from earmark.layouts.results import ExportResult


class PauseRequest(Struct, frozen=True, kw_only=True):
    thread: str | None = None
    transcript: Transcript | None = None
    """By default the calling session; else the named thread's own, or this worktree's latest."""
    guess_session: bool = True
    """False for a caller who is some session, but cannot tell which."""
    notes: Notes = field(default_factory=Notes)
    message: str = ""
    status: Status | Phase | None = None
    hold: "HoldOptions | None" = None
    export: ExportOptions = NO_OPTIONS
    confirm: Confirm = cannot_ask
    confirm_session: Confirm = cannot_ask
    """Asks a person whether a session belongs on the named thread. No flag answers for them."""

    @property
    def has_notes(self) -> bool:
        return bool(self.message.strip()) or not self.notes.is_empty or self.notes.is_full


class PauseResult(Struct, frozen=True, kw_only=True):
    thread: Thread | None = None
    """None if there was nothing to save and no thread to speak of."""
    snapshots: list[Snapshot] = []
    path: Path | None = None
    work: NewWork | None = None
    given: Notes = field(default_factory=Notes)
    trigger: Trigger = "pause"
    notes: NewNotes = field(default_factory=NewNotes)
    cover: Cover = field(default_factory=Cover)
    left: Thread | None = None
    """The named thread that the session was on before."""
    left_out: Session | None = None
    """The worktree's latest session, which was not saved since it is not on the named thread."""
    saved_work: SaveResult = field(default_factory=SaveResult)
    about_hold: str = ""
    exported: "list[ExportResult]" = []
    export_error: EarmarkError | None = None
    """The pause is saved even if a layout's file could not be written, so the caller raises this last."""

    @property
    def session(self) -> Session | None:
        return self.work.session if self.work else None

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

    # Compute first: whatever can be refused is refused before the first write.
    draft = project.dry_run()
    result = _compute(draft, request, transcript, "pause")
    if request.hold:
        from earmark.holds.options import hold_terms, start_hold

        held = result.thread or project.active
        if not held:
            raise EarmarkError(
                "There is no work here to hold", way_out="Start a thread with `earmark pause NAME -m TEXT`"
            )
        terms = hold_terms(project, request.hold, held.sessions)

    active_before = project.active
    result = _write(project, draft, result, request, transcript, "pause")
    result = replace(result, left_out=choice.left_out)
    if request.hold and (held := result.thread or project.active):
        result = replace(result, about_hold=start_hold(project, held, terms))
    # Only setting another thread's status or hold does not make this tree its work.
    was_active = result.thread and active_before and active_before.id in result.thread.ids
    if result.thread and (result.snapshots or result.work or was_active):
        location = save.location_of(project, transcript) if transcript else project.location
        saved = save_work(project, result.thread, location, skip=auto_export.own_files(project))
        if saved.is_new:
            auto.push_soon(project)
        result = replace(result, saved_work=saved)
    if result.thread:
        try:
            exported = auto_export.after_pause(project, result.thread, request.export, request.confirm)
            result = replace(result, exported=exported)
        except EarmarkError as error:
            result = replace(result, export_error=error)
    return result


def note(project: Project, notes: Notes, thread: str | None = None) -> PauseResult:
    """Add notes that cover nothing: to the thread named, else the calling session's, else the active one."""
    if thread is not None and not names.find_named(project, thread) and any(t.name for t in project.threads):
        raise names.unknown_thread(project, thread)
    transcript = project.caller if thread is None else None
    if thread is None and not transcript and not project.active:
        transcript = latest_transcript(project)
    request, draft = PauseRequest(thread=thread, notes=notes), project.dry_run()
    return _write(project, draft, _compute(draft, request, transcript, "note"), request, transcript, "note")


def _choose_session(project: Project, request: PauseRequest) -> SessionChoice:
    transcript = request.transcript or project.caller
    if transcript or not request.guess_session:
        return SessionChoice(transcript)
    choice = session_to_pause(project, request.thread, has_notes=request.has_notes)
    if other := choice.left_out:
        about = describe_session(other, project.now())
        if request.confirm_session(f"The latest session here is not on {request.thread}: {about}\nAdd it?"):
            return SessionChoice(other.transcript)
    return choice


def _compute(
    draft: Project, request: PauseRequest, transcript: Transcript | None, trigger: Trigger
) -> PauseResult:
    """Make the pause's records in `draft`, whose store is in memory."""
    destination = Destination(draft, request.thread, transcript)
    starts_thread = request.has_notes or bool(request.hold and request.thread)
    if not transcript and not destination.thread.name and not starts_thread:
        raise EarmarkError(
            f"There is no session to pause in {draft.location.root}",
            way_out="Give one with --transcript FILE or --session ID, or save a message with -m",
        )
    work = read_new_work(draft, transcript) if transcript else None
    is_bare = not (request.thread or request.hold or request.status or destination.thread.name)
    has_work = bool(work and work.session.did_work and not (is_bare and work.session.is_greeting))
    if not (has_work or starts_thread or destination.thread.name):
        return PauseResult(work=work)
    if has_work or starts_thread:
        destination.create_and_join()
    if not transcript and request.has_notes and (request.notes.drop or draft.note_source == "agent"):
        save.catch_up(draft, destination.thread)  # What the notes quote may not be saved yet.

    work = work if has_work or request.has_notes else None
    notes, cover = _check_notes(draft, destination.thread, work, request, trigger)
    snapshots = _add_snapshots(draft, destination.thread, work, notes, cover, trigger)
    if request.thread and trigger == "pause" and not (request.transcript or draft.caller):
        snapshots = [*save.catch_up(draft, destination.thread), *snapshots]
    retract(draft, destination.thread, notes.dropped)
    thread = names.ensure_name(draft, destination.thread)
    if request.status or (snapshots and trigger == "pause"):
        names.set_status(draft, thread, request.status or "active")
    if trigger == "pause":
        names.mark_paused(draft, thread)
    labels = {item_id: label for head in thread.heads for item_id, label in head.labels.items()}
    labelled = [replace(item, label=labels.get(item.id, "")) for item in notes.items]
    return PauseResult(
        thread=destination.thread,
        snapshots=snapshots,
        work=work,
        given=request.notes,
        trigger=trigger,
        notes=replace(notes, items=labelled),
        cover=cover,
        left=destination.left,
    )


def _check_notes(
    draft: Project, thread: Thread, work: NewWork | None, request: PauseRequest, trigger: Trigger
) -> tuple[NewNotes, Cover]:
    """Hold the notes against the thread as it will be with the new work, and see what they cover."""
    if not request.has_notes:
        return NewNotes(), Cover()
    preview = draft.dry_run()
    if work:
        writer = SnapshotWriter(preview, thread.id, trigger)
        writer.add_parts(work.parts)
        writer.write()
    contents = Contents(preview, thread)
    session_key = work.session.key if work else draft.caller.key if draft.caller else ""
    notes = prepare_notes(preview, contents, request.notes, message=request.message, session_key=session_key)
    if not (work and request.notes.is_full and trigger == "pause"):
        return notes, Cover()
    return notes, cover_of(preview, contents, session_key)


def _add_snapshots(
    draft: Project, thread: Thread, work: NewWork | None, notes: NewNotes, cover: Cover, trigger: Trigger
) -> list[Snapshot]:
    writer = SnapshotWriter(draft, thread.id, trigger)
    parts = work.parts if work else []
    if not (parts or notes.items or notes.closed or notes.title or cover.others is not None):
        return []
    location = save.location_of(draft, work.session.transcript) if work else draft.location
    writer.worktree = location.worktree
    if work:
        writer.git = save.session_git_state(draft, location, work.session, trigger)
    elif trigger == "pause":
        git = save.git_state(location, draft.git_statuses)
        # A message about a thread does not move it to whatever branch is checked out.
        writer.git = git if git and (thread.branch in ("", git.branch) or not thread.sessions) else None
    writer.session = work.session if work else None
    if cover.others is not None:
        parts = [replace(part, excerpt=covered(part.excerpt)) for part in parts]
    writer.add_parts(parts)
    writer.add([*notes.items, *notes.closed])
    writer.title, writer.covers = notes.title, cover.others
    writer.write()
    return writer.written


def _write(
    project: Project,
    draft: Project,
    result: PauseResult,
    request: PauseRequest,
    transcript: Transcript | None,
    trigger: Trigger,
) -> PauseResult:
    """Write the draft's records. If that fails, the error carries what they held, so nothing is lost."""
    if not result.thread:
        return result
    try:
        with project.writing():
            if project.has_changed_since(draft):
                draft = project.dry_run()
                result = _compute(draft, request, transcript, trigger)
            project.commit(draft)
            _remember(project, result, trigger)
    except OSError as error:
        from earmark.brief.build import build_brief
        from earmark.brief.input import Size

        raise EarmarkError(
            f"Cannot write to {project.store.path}: {error.strerror or error}",
            way_out="What was not saved is printed above. Fix that and try again, or set EARMARK_DIR",
            unsaved=build_brief(draft, result.thread, Size(full=True), stored=False).text
            if result.thread
            else "",
        ) from error
    auto.push_soon(project)
    is_on_disk = result.snapshots and not project.is_dry_run
    return replace(result, path=project.store.path_of(result.snapshots[-1]) if is_on_disk else None)


def _remember(project: Project, result: PauseResult, trigger: Trigger) -> None:
    """Update what only this machine keeps."""
    if result.thread and (trigger == "pause" or not project.active):
        project.activate(result.thread)
    if result.work:
        save.remember_read(project, result.work)
        if trigger == "pause":
            seen.mark_paused(project, result.work.session)
        if result.cover.lacking:
            seen.mark_handed_prompts(project, result.work.session.key, result.cover.compaction)
