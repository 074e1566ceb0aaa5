"""Which session a pause saves, and on which thread."""

from msgspec import Struct

from earmark.model.items import random_id
from earmark.model.sessions import Session, Transcript
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.sessions.find import refreshed
from earmark.sessions.peek import session_status
from earmark.sessions.save import was_saved_here
from earmark.threads import names
from earmark.threads.choose import latest_transcript


class SessionChoice(Struct, frozen=True):
    transcript: Transcript | None
    skipped_session: Session | None = None
    """The worktree's latest session, if it has unsaved work but is not on the thread that was named."""


def session_to_pause(project: Project, name: str | None, *, has_notes: bool) -> SessionChoice:
    """Choose for a pause from outside any session. A thread that exists gets only a session of its own."""
    latest = latest_transcript(project)
    wanted = _existing_thread(project, name)
    if name is not None and wanted and not _is_on(project, latest, wanted):
        skipped = None
        if latest and not _is_saved_on_named_thread(project, latest):
            skipped = session_status(project, latest)
        return SessionChoice(_last_transcript(project, wanted), skipped)
    if not latest:
        return SessionChoice(None)
    wants_other_thread = not _is_on(project, latest, wanted) if wanted else bool(name and has_notes)
    # A new name renames a thread that earmark named, so its session comes along.
    comes_along = bool(name) and names.is_automatic(project.threads.of_session(latest.key), latest.key)
    if wants_other_thread and not comes_along and _is_saved_on_named_thread(project, latest):
        return SessionChoice(None)
    return SessionChoice(latest)


def _is_on(project: Project, transcript: Transcript | None, thread: Thread) -> bool:
    return transcript is not None and project.threads.of_session(transcript.key).id == thread.id


def _is_saved_on_named_thread(project: Project, transcript: Transcript) -> bool:
    infos = project.threads.infos_of_session(transcript.key)
    saved = infos[-1].session if infos else None
    if not saved or not project.threads.of_session(transcript.key).name:
        return False
    return saved.prompts >= session_status(project, transcript).prompts


def _last_transcript(project: Project, thread: Thread) -> Transcript | None:
    """Return the transcript of the thread's last session, if that is still on it and has new work."""
    session = thread.last_session
    if not session or session.key not in thread.joined or not was_saved_here(project, session.transcript):
        return None
    transcript = refreshed(session.transcript)
    return transcript if transcript != session.transcript else None


class Destination:
    """The thread that a pause goes to. It may not exist until `create_and_join`."""

    def __init__(self, project: Project, name: str | None, transcript: Transcript | None) -> None:
        self._project, self._name = project, name
        self._session_key = transcript.key if transcript else ""
        thread = _existing_thread(project, name)
        if name is not None and not thread:
            names.check_new_name(name)
        self._sessions_thread = project.threads.of_session(self._session_key)
        self._merges_thread = bool(transcript) and names.is_automatic(
            self._sessions_thread, self._session_key
        )
        can_be_named = self._merges_thread or not (
            self._sessions_thread.name or self._sessions_thread.snapshot_infos
        )
        if transcript and (name is None or (can_be_named and not thread)):
            thread = self._sessions_thread
        self._id = thread.id if thread else random_id()

    @property
    def thread(self) -> Thread:
        return self._project.threads.by_id(self._id)

    @property
    def previous_thread(self) -> Thread | None:
        """The named thread that the session was on before, if it has moved."""
        previous = self._sessions_thread
        return previous if previous.name and previous.id not in self.thread.ids else None

    def create_and_join(self) -> None:
        """Put the session on the thread, then name it. Call it before any snapshot is made."""
        # In the other order, a crash could leave a named thread that refuses the session.
        if self._session_key:
            names.join(self._project, self._session_key, self.thread, merge=self._merges_thread)
        if self._name is not None and self._name not in (self.thread.name, *self.thread.names):
            names.create(self._project, self._name, self._id)


def _existing_thread(project: Project, name: str | None) -> Thread | None:
    return project.active if name is None else names.find_named(project, name)
