"""Finding a thread or a session that is in another folder. Only the command line looks there."""

import re
from pathlib import Path

from msgspec import Struct

from earmark.listing.projects import every_project
from earmark.model.errors import AmbiguityError, EarmarkError
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.sessions.everywhere import worktrees_by_name
from earmark.sessions.find import is_part_of_id
from earmark.store.deletions import deletions_in
from earmark.store.location import locate
from earmark.sync import auto
from earmark.threads.choose import choose
from earmark.threads.describe import describe_thread


class Place(Struct, frozen=True):
    folder: Path
    description: str


def places_elsewhere(here: Project, wanted: str) -> list[Place]:
    """Return the other folders with exactly that thread or session. None count if something here is meant."""
    if not re.fullmatch(r"[^\s/\\]+", wanted) or _is_here(here, wanted):
        return []
    try:
        projects = every_project(here)
    except EarmarkError as error:
        here.warn(f"Other projects were not searched. {error}")
        return []
    threads: list[tuple[Thread, Place]] = []
    sessions: list[Place] = []
    for opened in projects:
        project = opened.project
        for thread in project.threads.called(wanted):
            # A store that `$EARMARK_DIR` once named is not the one that a command there would open.
            if locate(project.location.root, here.warn).store == project.location.store:
                worktree = worktrees_by_name(project.location).get(
                    thread.last.worktree if thread.last else ""
                )
                place = Place(worktree or project.location.root, describe_thread(thread, here.now()))
                threads.append((thread, place))
        deletions = deletions_in(project.store)
        for folder, transcripts in opened.sessions.by_worktree.items():
            sessions += [
                Place(folder, f"session {transcript.id}")
                for transcript in transcripts
                if is_part_of_id(wanted, transcript.id) and not deletions.hides(transcript)
            ]
    active = [place for thread, place in threads if thread.status == "active"]
    found = active or [place for _, place in threads] or sessions
    if found:
        auto.fetch_first(here)  # It may be this project's, and still on its way.
    return [] if here.threads.called(wanted) else [one for one in found if one.folder != here.location.root]


def _is_here(project: Project, wanted: str) -> bool:
    try:
        choose(project, wanted)
    except EarmarkError as error:
        return isinstance(error, AmbiguityError)
    return True
