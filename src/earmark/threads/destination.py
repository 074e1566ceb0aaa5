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
    left_out: Session | None = None
    """The worktree's latest session, if it has unsaved work but is not on the thread that was named."""


def session_to_pause(project: Project, name: str | None, *, has_notes: bool) -> SessionChoice:
    """Choose for a pause from outside any session. A thread that exists gets only a session of its own."""
    latest = latest_transcript(project)
    meant = _existing_thread(project, name)
    own = project.threads.of_session(latest.key) if latest else None
    if name is not None and meant and not (own and own.id == meant.id):
        left_out = latest and not _is_saved_on_named_thread(project, latest)
        return SessionChoice(
            _last_transcript(project, meant), session_status(project, latest) if latest and left_out else None
        )
    if not latest or not own:
        return SessionChoice(None)
    is_elsewhere = own.id != meant.id if meant else bool(name and has_notes)
    is_taken_along = bool(name) and names.is_automatic(own, latest.key)
    if is_elsewhere and not is_taken_along and _is_saved_on_named_thread(project, latest):
        return SessionChoice(None)
    return SessionChoice(latest)


def _is_saved_on_named_thread(project: Project, transcript: Transcript) -> bool:
    heads = project.threads.heads_of_session(transcript.key)
    saved = heads[-1].session if heads else None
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
        self._own = project.threads.of_session(self._session_key)
        self._takes_work_along = bool(transcript) and names.is_automatic(self._own, self._session_key)
        can_be_named = self._takes_work_along or not (self._own.name or self._own.heads)
        if transcript and (name is None or (can_be_named and not thread)):
            thread = self._own
        self._id = thread.id if thread else random_id()

    @property
    def thread(self) -> Thread:
        return self._project.threads.by_id(self._id)

    @property
    def left(self) -> Thread | None:
        """The named thread that the session was on before, if it has moved."""
        return self._own if self._own.name and self._own.id not in self.thread.ids else None

    def create_and_join(self) -> None:
        """Put the session on the thread and name it. That comes first, so that a crash hides no work."""
        # The name is last: after a crash, a named thread without its session would refuse that session.
        if self._session_key:
            names.join(self._project, self._session_key, self.thread, merge=self._takes_work_along)
        if self._name is not None and self._name not in (self.thread.name, *self.thread.names):
            names.create(self._project, self._name, self._id)


def _existing_thread(project: Project, name: str | None) -> Thread | None:
    return project.active if name is None else names.find_named(project, name)
