"""Which session a pause saves, and on which thread."""

from earmark.model.items import random_id
from earmark.model.sessions import Transcript
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.sessions.status import session_status
from earmark.threads import names
from earmark.threads.choose import latest_transcript


def session_to_pause(project: Project, name: str | None, *, has_notes: bool) -> Transcript | None:
    """Return the worktree's latest session, unless all of it is saved on another thread than that."""
    transcript = latest_transcript(project)
    if not transcript:
        return None
    own = project.threads.of_session(transcript.key)
    heads = project.threads.heads_of_session(transcript.key)
    saved = heads[-1].session if heads else None
    if not saved or not own.name:
        return transcript
    meant = _existing_thread(project, name)
    is_elsewhere = own.id != meant.id if meant else bool(name and has_notes)
    is_taken_along = bool(name) and names.is_automatic(own, transcript.key)
    if is_elsewhere and not is_taken_along and saved.prompts >= session_status(project, transcript).prompts:
        return None
    return transcript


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
        if transcript and (name is None or (self._takes_work_along and not thread)):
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
        """Name the thread and put the session on it. That comes first, so that a crash hides no work."""
        if self._name is not None and self._name not in (self.thread.name, *self.thread.names):
            names.create(self._project, self._name, self._id)
        if self._session_key:
            names.join(self._project, self._session_key, self.thread, merge=self._takes_work_along)


def _existing_thread(project: Project, name: str | None) -> Thread | None:
    return project.active if name is None else names.find_named(project, name)
