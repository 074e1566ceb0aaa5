"""Opening every project: those that have a store, and those that an agent has only worked in."""

import os
from functools import cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from earmark import config
from earmark.model.errors import EarmarkError
from earmark.project import Project
from earmark.sessions.everywhere import ProjectSessions, look_at, main_root, sessions_by_project
from earmark.store import known_projects
from earmark.store.known_projects import Entry
from earmark.store.store import Store
from earmark.system.ignore import IgnoredFolders


class OpenProject(Struct, frozen=True):
    project: Project
    sessions: ProjectSessions
    shares_store: bool = False
    """Whether an earlier one has the same store, as with `$EARMARK_DIR`."""


def every_project(here: Project) -> list[OpenProject]:
    """Return the projects that are still there, short of those under `ignore`."""
    sessions = {found.root: found for found in sessions_by_project(here.warn) if found.root.is_dir()}
    projects: dict[tuple[Path, Path], OpenProject] = {}

    def add(project: Project, found: ProjectSessions) -> None:
        store = project.store.path
        is_shared = any(store == other for _, other in projects)
        projects.setdefault((found.root, store), OpenProject(project, found, is_shared))

    for entry in _known_entries(here):
        root, store = entry.paths
        try:
            project = look_at(root, here)
            root = main_root(project.location)
            if store == project.store.path and root in sessions:
                found = _in_existing_folders(sessions.pop(root))
            else:
                found = ProjectSessions(root, {})
            if store != project.store.path:  # `$EARMARK_DIR` has changed since.
                project.location = replace(project.location, store=store, worktree=entry.worktree)
                project.store = Store(store, here.warn)
            project.store.catalog()
            add(project, found)
        except (EarmarkError, OSError) as error:
            here.warn(f"Skipping {root}: {error}")
    for root, found in sessions.items():
        try:
            project = look_at(root, here)
            project.store.catalog()
            add(project, _in_existing_folders(found))
        except (EarmarkError, OSError) as error:
            here.warn(f"Skipping {root}: {error}")
    return list(projects.values())


def _known_entries(here: Project) -> list[Entry]:
    """Return the projects with a store. One that has gone missing is reported once."""
    entries = {entry.key: entry for entry in known_projects.entries(here.warn)}
    own = known_projects.entry_of(here.location, here.store.path)
    # A project that has moved is found again from inside it.
    if own.key not in entries and here.store.records.is_dir():
        known_projects.remember(own)
        entries[own.key] = own
    ignored, found = IgnoredFolders(config.ignore_entries()), []
    for entry in entries.values():
        root, store = entry.paths
        if str(root) in ignored:
            continue
        missed = not (os.path.isdir(root) and os.path.isdir(store))
        if missed != entry.missed:
            known_projects.remember(replace(entry, missed=missed))
            if missed:
                here.warn(
                    f"The threads of {root} are no longer there. "
                    "If the project has moved, a pause or resume in its new place lists it again"
                )
        if not missed:
            found.append(entry)
    return found


def _in_existing_folders(found: ProjectSessions) -> ProjectSessions:
    """Leave out the sessions of deleted folders, as a project's own list does."""
    exists = cache(os.path.isdir)
    by_worktree = {
        root: [transcript for transcript in transcripts if exists(transcript.cwd)]
        for root, transcripts in found.by_worktree.items()
    }
    return ProjectSessions(found.root, by_worktree)
