"""Setting threads aside. No session is read."""

from collections.abc import Sequence

from msgspec import Struct

from earmark.model.errors import EarmarkError
from earmark.model.limits import SHORTEST_PREFIX
from earmark.model.records import Status
from earmark.model.sessions import Transcript
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.sessions.find import transcript_called, transcripts_called
from earmark.sync import auto
from earmark.threads import names
from earmark.threads.describe import shortened

VERBS = {"parked": "Parked", "done": "Closed", "active": "Reopened"}
"""How to say that a thread was given a status."""


class Target(Struct, frozen=True):
    """A thread that the user named, as it was before the command."""

    name: str
    """Its name, or the short id of its session if it has none."""
    thread: Thread
    transcript: Transcript | None = None
    """The session by whose id it was named. That may never have been saved."""


def park(project: Project, wanted: Sequence[str], status: Status = "parked") -> list[Target]:
    """Give the threads this status. If one of the names is wrong, none changes."""
    find_targets(project, wanted)  # Before the lock, which would create a store.
    with project.writing():
        targets = find_targets(project, wanted)
        for target in targets:
            names.set_status(project, target.thread, status)
    auto.push_soon(project)
    return targets


def find_targets(project: Project, wanted: Sequence[str]) -> list[Target]:
    """Return each thread once, by its exact name or by the id of a session that is on no named thread."""
    targets = [_find_target(project, name) for name in wanted]
    return list({target.thread.id: target for target in targets}.values())


def _find_target(project: Project, name: str) -> Target:
    if thread := names.find_named(project, name):
        return Target(thread.name, thread)
    if len(name) < SHORTEST_PREFIX or not transcripts_called(project, name):
        raise names.unknown_thread(project, name)
    transcript = transcript_called(project, name)
    thread = project.threads.of_session(transcript.key)
    if thread.name:
        raise EarmarkError(
            f"Session {name} is on {thread.name}",
            way_out=f"Name that thread, or first take the session off it with "
            f"`earmark move {thread.name} NEW --session {shortened(transcript.id)}`",
        )
    return Target(shortened(transcript.id), thread, transcript)
