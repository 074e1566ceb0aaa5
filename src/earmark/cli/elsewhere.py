"""Going to the folder of a thread that is not in this one."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from earmark.cli.context import ask_if_ambiguous, open_project
from earmark.cli.output import complain, path_for_a_shell
from earmark.model.errors import AmbiguityError, EarmarkError, UnknownThreadError
from earmark.model.text import one_line
from earmark.project import Project
from earmark.system.files import short_path

T = TypeVar("T")


def project_with(here: Project, wanted: str | None, command: str) -> Project:
    """Return this project, unless only another one has the thread or session."""
    if not wanted or here.threads.called(wanted):
        return here
    from earmark.listing.elsewhere import places_elsewhere

    places = {
        f"earmark -C {path_for_a_shell(place.folder)} {command} {wanted}": place
        for place in places_elsewhere(here, wanted)
    }
    if not places:
        return here
    if here.caller and command == "resume":
        # The session would join a thread whose files it is not working on.
        folders = " and ".join(short_path(place.folder) for place in places.values())
        raise EarmarkError(
            f"{wanted!r} is in {folders}, and this session works in {short_path(here.location.root)}",
            way_out=f"Tell the user to start an agent there. To only read it, run `earmark brief {wanted}`",
        )

    def pick(line: str | None) -> Path:
        if not line and len(places) > 1:
            choices = {line: place.description for line, place in places.items()}
            raise AmbiguityError(f"Several projects have {wanted!r}", choices)
        return places[line or next(iter(places))].folder

    project = Project(ask_if_ambiguous(pick, None), warn=here.warn, now=here.now)
    complain(f"{wanted} is in {short_path(project.location.root)}.")
    project.on_progress = here.on_progress
    return project


def look_up(read: Callable[[Project, str | None], T], wanted: str | None, command: str) -> tuple[Project, T]:
    """Read from this project or, if that has no such thread, from the one that has."""
    here = open_project()
    try:
        return here, ask_if_ambiguous(lambda name: read(here, name), wanted)
    except UnknownThreadError:
        if (project := project_with(here, wanted, command)) is here:
            raise
    return project, ask_if_ambiguous(lambda name: read(project, name), wanted)


def pointing_elsewhere(error: UnknownThreadError, command: str) -> EarmarkError:
    """Return an error that says where the thread is. The command does not go there unasked."""
    from earmark.listing.elsewhere import places_elsewhere

    with suppress(EarmarkError, OSError):
        if places := places_elsewhere(Project(Path.cwd(), explicit=False, repair=False), error.name):
            folders = " and ".join(short_path(place.folder) for place in places)
            start = f"earmark -C {path_for_a_shell(places[0].folder)} {command}"
            return EarmarkError(f"{error.cause} here", way_out=f"It is in {folders}: begin with `{start}`")
    return error


def folder_notice(here: Project, project: Project) -> str:
    """Return what a brief must start with, if its work is in another folder. It may be piped to an agent."""
    if project is here:
        return ""
    return (
        f"This work is in another folder: {one_line(str(project.location.root))}\n"
        "Every path below is relative to that folder. Go there before you change or run anything.\n\n"
    )
