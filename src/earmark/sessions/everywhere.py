"""Finding the sessions of every worktree and every project on this machine. Nothing is written."""

import os
import sys
from pathlib import Path
from string import ascii_uppercase

from msgspec import Struct

from earmark import config
from earmark.model.errors import EarmarkError, Warn
from earmark.model.sessions import Transcript
from earmark.project import Project
from earmark.sessions.find import transcripts_here, transcripts_under
from earmark.store.location import Location, locate, real
from earmark.system.ignore import IgnoredFolders


class ProjectSessions(Struct, frozen=True):
    root: Path
    """The main worktree, or the project's root outside git. It may have been deleted."""
    by_worktree: dict[Path, list[Transcript]]
    """The sessions of each worktree that has any."""

    def transcripts(self) -> list[Transcript]:
        """Return the sessions of all worktrees, the last written first."""
        found = [transcript for transcripts in self.by_worktree.values() for transcript in transcripts]
        return sorted(found, key=lambda transcript: transcript.modified, reverse=True)


def sessions_by_project(warn: Warn) -> list[ProjectSessions]:
    """Return every project that an agent has worked in, short of the folders under `ignore`."""
    entries = config.ignore_entries()
    ignored = IgnoredFolders(entries)
    by_folder: dict[str, list[Transcript]] = {}
    for transcript in transcripts_under(file_system_roots(), warn):
        by_folder.setdefault(transcript.cwd, []).append(transcript)

    located: dict[Path, tuple[Path, Path]] = {}
    projects: dict[Path, ProjectSessions] = {}
    for folder, transcripts in by_folder.items():
        if not os.path.isabs(folder) or folder in ignored:
            continue
        top = _top_folder(real(Path(folder)))
        # A folder that is gone may have been a worktree of an ignored project, and nothing says so now.
        if entries and not os.path.isdir(top):
            continue
        if top not in located:
            located[top] = _project_and_worktree(top, warn)
        root, worktree = located[top]
        project = projects.setdefault(root, ProjectSessions(root, {}))
        project.by_worktree.setdefault(worktree, []).extend(transcripts)
    return list(projects.values())


def sessions_of_project(project: Project, *, removed_folders: bool = False) -> ProjectSessions:
    """Return the sessions of all of one project's worktrees. `ignore` does not hide the project at hand.

    `removed_folders` adds those that began in a folder of this worktree that is no longer there.
    """
    here = transcripts_here(project)
    by_worktree = {project.location.root: here} if here else {}
    if others := [
        root for root in worktrees(project.location) if removed_folders or root != project.location.root
    ]:
        listed = {transcript.key for transcript in here}
        for transcript in transcripts_under(others, project.warn):
            top = _top_folder(real(Path(transcript.cwd)))
            if top in others and transcript.key not in listed:
                by_worktree.setdefault(top, []).append(transcript)
    return ProjectSessions(main_root(project.location), by_worktree)


def look_at(folder: Path, here: Project) -> Project:
    """Return the project in another folder, for reading. It gets no store if it has none."""
    return Project(folder, warn=here.warn, now=here.now, explicit=False, repair=False)


def main_root(location: Location) -> Path:
    """Return the folder that stands for all of a project's worktrees."""
    git_folder = location.git_folder
    if git_folder and git_folder.name == ".git":
        return git_folder.parent
    # A bare repository has no main worktree, and a submodule's git folder lies elsewhere.
    return worktrees(location)[0]


def worktrees(location: Location) -> list[Path]:
    """Return the roots of a project's worktrees that still exist, the main one first."""
    return list(dict.fromkeys(worktrees_by_name(location).values()))


def worktrees_by_name(location: Location) -> dict[str, Path]:
    """Return those roots by what snapshots call them."""
    found = {}
    if git_folder := location.git_folder:
        if git_folder.name == ".git":
            found[""] = git_folder.parent
        for link in sorted(git_folder.glob("worktrees/*/gitdir")):
            git_file = link.parent / os.fsdecode(link.read_bytes()).rstrip("\r\n")
            if git_file.is_file():
                found[link.parent.name] = real(git_file.parent)
    if os.environ.get("EARMARK_DIR"):
        found = {str(root): root for root in found.values()}
    return found | {location.worktree: location.root}


def file_system_roots() -> list[Path]:
    if sys.platform == "win32":
        return [drive for letter in ascii_uppercase if (drive := Path(f"{letter}:\\")).is_dir()]
    return [Path("/")]


def _top_folder(folder: Path) -> Path:
    """Return the top of the worktree that a folder is or was in; outside git, the folder itself."""
    return next((top for top in (folder, *folder.parents) if os.path.exists(top / ".git")), folder)


def _project_and_worktree(top: Path, warn: Warn) -> tuple[Path, Path]:
    try:
        location = locate(top, warn)
        return main_root(location), location.root
    except (EarmarkError, OSError):  # The folder is gone, or may not be read.
        return top, top
