"""Finding threads by name, giving them names and statuses, and putting sessions on them."""

from itertools import count
from typing import get_args

from earmark.git import repository
from earmark.model.errors import AmbiguityError, EarmarkError, UnknownThreadError
from earmark.model.items import random_id
from earmark.model.records import Join, Merge, Name, Phase, State, Status
from earmark.model.sessions import Session
from earmark.model.threads import Thread, automatic_id, check_name, slug
from earmark.model.titles import is_request, is_topic_branch, name_of_request, name_of_title
from earmark.project import Project
from earmark.redact import redact
from earmark.store.fold import fold
from earmark.threads.describe import describe_thread

_SEARCHED_FOR_A_GOAL = 10


def find_named(project: Project, name: str) -> Thread | None:
    """Return the thread that has or had exactly that name. Commands that write never guess."""
    found = project.threads.called(name)
    if len(found) > 1:
        found = [thread for thread in found if project.is_own(thread)] or found
    if len(found) > 1:
        choices = {thread.name: describe_thread(thread, project.now()) for thread in found}
        raise AmbiguityError(f"Several threads are called {name!r}", choices)
    return found[0] if found else None


def named(project: Project, name: str) -> Thread:
    if thread := find_named(project, name):
        return thread
    raise unknown_thread(project, name)


def unknown_thread(project: Project, name: str) -> EarmarkError:
    known = sorted((t for t in project.threads if t.name), key=lambda t: (t.latest, t.name), reverse=True)
    listed = ", ".join(thread.name for thread in known[:12]) + (", …" if known[12:] else "")
    way_out = (
        f"The threads here are {listed}" if known else "There are none here yet: `earmark pause` makes one"
    )
    error = UnknownThreadError(f"No thread is named {redact(name)[:80]!r}", way_out=way_out)
    error.name = name
    return error


def create(project: Project, name: str, thread_id: str = "") -> Thread:
    """Give a name by hand, to a new thread unless one is given."""
    check_new_name(name)
    record = project.record(Name, thread_id or random_id(), name=name, by_hand=True)
    return project.threads.by_id(record.thread)


def check_new_name(name: str) -> None:
    if redact(name) != name:
        raise EarmarkError("That name looks like a secret", way_out="Choose another")
    check_name(name)


def ensure_name(project: Project, thread: Thread) -> Thread:
    """Name a thread that has no name. The first title that notes give renames one that earmark named."""
    thread = project.threads.by_id(thread.id)
    if not thread.name or _should_take_title(thread):
        project.record(Name, thread.id, name=proposed_name(project, thread))
    return project.threads.by_id(thread.id)


def proposed_name(project: Project, thread: Thread) -> str:
    """Return a free name: from the notes' title, the session's, its branch, or else the first request."""
    base, session = name_of_title(thread.title), thread.last_session
    if not base and session:
        is_default = not session.title and thread.branch == repository.default_branch(project.location.root)
        base = name_of_session(
            session, "" if is_default else thread.branch, default=_noted_goal(project, thread)
        )
    base = base or name_of_request(_noted_goal(project, thread)) or "notes"
    taken = {
        name for other in project.threads if other.id != thread.id for name in (other.name, *other.names)
    }
    numbered = (f"{base}-{number}" if number > 1 else base for number in count(1))
    return next(name for name in numbered if name not in taken)


def name_of_session(session: Session, branch: str, *, default: str = "") -> str:
    topic = slug(branch, words=8) if is_topic_branch(branch) else ""
    request = default or (session.first_prompt if is_request(session.first_prompt) else "")
    name = name_of_title(session.title) or topic or name_of_request(request)
    return name or f"{slug(session.transcript.agent)}-session"


def _noted_goal(project: Project, thread: Thread) -> str:
    snapshots = project.store.snapshots(thread.snapshot_infos[-_SEARCHED_FOR_A_GOAL:])
    texts = {item.kind: item.text for item in fold(snapshots, project.retractions) if item.noted}
    return texts.get("goal") or ("" if thread.last_session else texts.get("stopped", ""))


def _should_take_title(thread: Thread) -> bool:
    titled = [info for info in thread.snapshot_infos if info.title]
    is_automatic = any(automatic_id(key) in thread.ids for key in thread.joined)
    if thread.by_hand or not is_automatic or titled != list(thread.snapshot_infos[-1:]):
        return False
    name = name_of_title(thread.title)
    return bool(name) and not thread.name.startswith(name)


def is_automatic(thread: Thread, session_key: str) -> bool:
    """Return whether this is still the session's own thread, which nobody has named or joined."""
    return automatic_id(session_key) in thread.ids and not thread.by_hand and thread.joined <= {session_key}


def join(project: Project, session_key: str, thread: Thread, *, merge: bool) -> None:
    current = project.threads.of_session(session_key)
    if thread.id not in current.ids:
        if merge and current.snapshot_infos:
            project.record(Merge, current.id, into=thread.id)
        latest = project.after(current.latest, project.threads.by_id(thread.id).latest)
        project.record(Join, thread.id, at=latest, session=session_key)


def set_status(project: Project, thread: Thread, status: Status | Phase) -> None:
    """Record a new status or phase. A phase also makes the thread active."""
    phase = status if status in get_args(Phase) else None
    wanted = "active" if phase else status
    if thread.status != wanted or (phase and thread.phase != phase):
        project.record(State, thread.id, status=wanted, phase=phase)


def record_pause(project: Project, thread: Thread) -> None:
    """Record that the user paused the thread, which lets it sync. A snapshot may have done so already."""
    if not project.threads.by_id(thread.id).is_synced:
        project.record(State, thread.id)
