"""Pausing work, and adding notes to it."""

from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from earmark.model.errors import EarmarkError
from earmark.model.items import Item, random_id
from earmark.model.notes import Notes
from earmark.model.records import Phase, Snapshot, Status, Trigger
from earmark.model.reports import PauseReport
from earmark.model.sessions import Session, Transcript
from earmark.model.threads import SnapshotInfo, Thread
from earmark.notes.add import Noted
from earmark.notes.forget import retract
from earmark.project import Project
from earmark.sessions import seen
from earmark.sessions.save import catch_up, git_state, saving, session_status
from earmark.sessions.snapshot_writer import SnapshotWriter
from earmark.sync import auto
from earmark.threads import names
from earmark.threads.choose import latest_transcript

if TYPE_CHECKING:
    from earmark.holds.options import HoldOptions

_LARGEST_EMPTY = 200_000  # bytes that a harness writes before the first prompt


class Paused(Struct, frozen=True, kw_only=True):
    thread: Thread | None = None
    """None if there was nothing to save and no thread to speak of."""
    snapshot: Snapshot | None = None
    path: Path | None = None
    session: Session | None = None
    counts: dict[str, int] = {}
    noted: list[Item] = []
    dropped: list[Item] = []
    since: list[Item] = []
    """What was saved since the last pause, by hooks too."""
    left: Thread | None = None
    """The named thread that the session was on before."""

    def report(self) -> PauseReport:
        return PauseReport(
            thread=self.thread.name if self.thread else None,
            snapshot=self.snapshot.id if self.snapshot else None,
            path=str(self.path) if self.path else None,
            counts=self.counts,
        )


class Request(Struct, frozen=True, kw_only=True):
    thread: str | None = None
    transcript: Transcript | None = None
    """By default the calling session, else this worktree's latest."""
    guess_session: bool = True
    """False for a caller who is some session, but cannot tell which."""
    notes: Notes | None = None
    status: Status | Phase | None = None
    make_thread: bool = False
    """Make the named thread even if there is nothing to save on it, as for a hold."""


def pause(project: Project, request: Request) -> Paused:
    """For a dry run, give it a rehearsal."""
    if request.thread is not None and not names.find_named(project, request.thread):
        names.check_new_name(request.thread)
    transcript = request.transcript or project.caller
    if not transcript and request.guess_session:
        transcript = _guess(project, request)
    has_thread = _existing(project, request.thread) or (request.make_thread and request.thread)
    if not transcript and not request.notes and not has_thread:
        raise EarmarkError(
            f"There is no session to pause in {project.location.root}",
            way_out="Give one with --transcript FILE or --session ID, or save a message with -m",
        )
    return _or_print(project, request, transcript, "pause")


def pause_and_hold(project: Project, request: Request, options: "HoldOptions") -> tuple[Paused, str]:
    """Pause, then hold the thread. A bad hold is refused before anything is saved."""
    from earmark.holds.options import hold_terms, start_hold

    request = replace(request, make_thread=True)
    preview = pause(project.dry_run(), request).thread if options.until or options.wake else None
    terms = hold_terms(project, options, preview.sessions if preview else [])
    paused = pause(project, request)
    thread = paused.thread or project.active
    if not thread:
        raise EarmarkError(
            "There is no work here to hold", way_out="Start a thread with `earmark pause NAME -m TEXT`"
        )
    return paused, start_hold(project, thread, terms)


def note(project: Project, notes: Notes, thread: str | None = None) -> Paused:
    """Add to a thread: the one named, else the calling session's, else the active one."""
    if thread is not None and not names.find_named(project, thread):
        if any(other.name for other in project.threads):
            raise names.unknown_thread(project, thread)
        names.check_new_name(thread)
    transcript = project.caller if thread is None else None
    if thread is None and not transcript and not project.active:
        transcript = latest_transcript(project)
    return _or_print(project, Request(thread=thread, notes=notes), transcript, "note")


def _guess(project: Project, request: Request) -> Transcript | None:
    """The latest session, unless all of it is saved on a thread other than the one in hand."""
    transcript = latest_transcript(project)
    if not transcript:
        return None
    key = transcript.key
    heads, own = project.threads.heads_of_session(key), project.threads.of_session(key)
    saved = heads[-1].session if heads else None
    if saved and own.name:
        in_hand = _existing(project, request.thread)
        elsewhere = own.id != in_hand.id if in_hand else bool(request.thread and request.notes)
        stays = elsewhere and not (request.thread and names.is_automatic(own, key))
        if stays and saved.prompts >= session_status(project, transcript).prompts:
            return None
    return transcript


def _existing(project: Project, name: str | None) -> Thread | None:
    return project.active if name is None else names.find_named(project, name)


def _or_print(project: Project, request: Request, transcript: Transcript | None, trigger: Trigger) -> Paused:
    """Whatever can be refused is refused before the first write, and a failed write loses nothing."""
    notes = request.notes or Notes()
    may_be_refused = notes.drop or any(getattr(decision, "supersedes", "") for decision in notes.decisions)
    may_be_empty = not request.notes and transcript is not None and transcript.size < _LARGEST_EMPTY
    if not project.is_dry_run and (may_be_refused or (may_be_empty and not project.store.path.is_dir())):
        rehearsed = _pause(project.dry_run(), request, transcript, trigger)
        if not rehearsed.thread:
            return rehearsed
    try:
        with project.writing():
            paused = _pause(project, request, transcript, trigger)
    except OSError as error:
        from earmark.brief.build import subject_of
        from earmark.brief.render import render

        rehearsal = project.dry_run()
        thread = _pause(rehearsal, request, transcript, trigger).thread
        raise EarmarkError(
            f"Cannot write to {project.store.path}: {error.strerror or error}",
            way_out="What was not saved is printed above. Fix that and try again, or set EARMARK_DIR",
            unsaved=render(subject_of(rehearsal, thread), None).text if thread else "",
        ) from error
    auto.push_soon(project)
    return paused


def _pause(project: Project, request: Request, transcript: Transcript | None, trigger: Trigger) -> Paused:
    earlier_pauses = {head.id for head in project.store.catalog().heads if head.trigger == "pause"}
    own = project.threads.of_session(transcript.key) if transcript else None
    target = _Target(project, request.thread, transcript)
    if transcript:
        draft, noted = _save_session(target, transcript, request.notes, trigger)
    else:
        draft, noted = _save_notes(target, request, trigger)

    thread = target.thread
    if not thread.heads and not thread.name:
        return Paused(session=draft.session)
    retract(project, thread, noted.dropped if noted else [])
    thread = names.ensure_name(project, thread)
    if request.status or (draft.last and trigger == "pause"):
        names.set_status(project, thread, request.status or "active")
    if trigger == "pause" or not project.active:
        project.activate(thread)
    if trigger == "pause" and draft.session:
        seen.mark_paused(project, draft.session)
    labels = {item_id: label for head in thread.heads for item_id, label in head.labels.items()}
    return Paused(
        thread=target.thread,
        snapshot=draft.last,
        path=project.store.path_of(draft.last) if draft.last and not project.is_dry_run else None,
        session=draft.session,
        counts=dict(draft.counts),
        noted=[replace(item, label=labels.get(item.id, "")) for item in noted.items] if noted else [],
        dropped=noted.dropped if noted else [],
        since=project.recent_items(_since_last_pause(thread, earlier_pauses)),
        left=own if own and own.name and own.id not in thread.ids else None,
    )


class _Target:
    """The thread that a pause goes to, which may not exist until it is settled."""

    def __init__(self, project: Project, name: str | None, transcript: Transcript | None) -> None:
        self.project, self._name = project, name
        self._session = transcript.key if transcript else ""
        thread, own = _existing(project, name), project.threads.of_session(self._session)
        self._takes_along = bool(transcript) and names.is_automatic(own, self._session)
        if transcript and (name is None or (self._takes_along and not thread)):
            thread = own
        self._id = thread.id if thread else random_id()

    @property
    def thread(self) -> Thread:
        return self.project.threads.by_id(self._id)

    def settle(self) -> None:
        """Name it and join it. That comes before the snapshot, so that a crash hides no work."""
        if self._name is not None and self._name not in (self.thread.name, *self.thread.names):
            names.create(self.project, self._name, self._id)
        if self._session:
            names.join(self.project, self._session, self.thread, merge=self._takes_along)


def _save_session(
    target: _Target, transcript: Transcript, notes: Notes | None, trigger: Trigger
) -> tuple[SnapshotWriter, Noted | None]:
    project = target.project
    if project.threads.of_session(transcript.key).heads:
        target.settle()
    with saving(project, transcript, trigger, thread_id=target.thread.id) as draft:
        if noted := Noted(draft, notes, transcript.key) if notes else None:
            draft.add(noted.items)
        if noted or (draft.session and draft.session.did_work):
            target.settle()
    return draft, noted


def _save_notes(target: _Target, request: Request, trigger: Trigger) -> tuple[SnapshotWriter, Noted | None]:
    project, notes = target.project, request.notes
    if notes and notes.drop:
        catch_up(project, target.thread)
    draft = SnapshotWriter(project, target.thread.id, trigger)
    if noted := Noted(draft, notes, project.caller.key if project.caller else "") if notes else None:
        draft.add(noted.items)
    if not draft.is_empty or request.make_thread:
        draft.git = git_state(project.location) if trigger == "pause" else None
        target.settle()
    draft.write()
    return draft, noted


def _since_last_pause(thread: Thread, earlier_pauses: set[str]) -> tuple[SnapshotInfo, ...]:
    ends = [index + 1 for index, head in enumerate(thread.heads) if head.id in earlier_pauses]
    return thread.heads[max(ends, default=0) :]
