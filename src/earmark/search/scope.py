"""What a search covers: one project or all, each with the transcripts that belong to it."""

import copy
import os
from pathlib import Path

from msgspec import Struct

from earmark import config
from earmark.model.errors import EarmarkError
from earmark.model.records import Retraction
from earmark.model.sessions import Transcript
from earmark.project import Project
from earmark.sessions import everywhere
from earmark.sessions.find import saved_here
from earmark.store import known_projects, purged_texts
from earmark.store.deletions import deletions_in
from earmark.store.location import FOLDER, Location, real
from earmark.store.purged_texts import Digest
from earmark.store.store import Store
from earmark.system import paths
from earmark.system.ignore import IgnoredFolders


class Scope(Struct, frozen=True):
    """What one index covers."""

    project: Project
    transcripts: dict[Transcript, Path]
    """Each with the worktree that it ran in."""
    ignore: list[str]
    """The config file's `ignore`."""
    may_write: bool = True
    """Whether the index may be kept on disk."""
    purged_elsewhere: list[Digest] = []


def scope_of(project: Project) -> Scope:
    """Return the scope of all of the project's worktrees. An ignored project is searched in memory."""
    try:
        ignore = config.ignore_entries()
    except EarmarkError as error:
        project.warn(str(error))
        ignore = [str(project.location.root)]  # The broken file may have meant any folder.
    ignored = IgnoredFolders(ignore)
    is_ignored = str(project.location.root) in ignored
    found = _with_worktrees(everywhere.sessions_of_project(project, removed_folders=True))
    if not is_ignored:
        hidden = {cwd for cwd in {transcript.cwd for transcript in found} if cwd in ignored}
        found = {
            transcript: worktree for transcript, worktree in found.items() if transcript.cwd not in hidden
        }
    taken = _sessions_by_store(_known_stores(project))
    return Scope(project, _own_transcripts(project, found, taken), ignore, may_write=not is_ignored)


def scopes_of_all_projects(here: Project) -> list[Scope]:
    """Return the scopes of all projects that have a store or a session, short of those under `ignore`."""
    ignore = config.ignore_entries()
    stores = _known_stores(here)
    found = {
        sessions.root: _with_worktrees(sessions) for sessions in everywhere.sessions_by_project(here.warn)
    }
    projects = _open_projects(here, [*found, *stores.values()], IgnoredFolders(ignore))

    folderless: dict[Transcript, Path] = {}
    for gone in [root for root in found if not os.path.isdir(root)]:
        if owner := _present_root(gone, projects):
            found.setdefault(owner, {}).update(dict.fromkeys(found[gone], owner))
        # Only its store knows what was forgotten in a project, and that may be on an unplugged disk.
        elif not any(gone.is_relative_to(root) and not os.path.isdir(root) for root in stores.values()):
            folderless |= found[gone]

    taken = _sessions_by_store(stores)
    scopes = [
        Scope(project, _own_transcripts(project, found.get(root, {}), taken), ignore)
        for root, project in projects.items()
    ]
    if folderless:
        nowhere = _project_without_folder(here)
        # Such a folder may have been a worktree of any project.
        purged = [digest for store in stores for digest in purged_texts.load(store)]
        transcripts = _own_transcripts(nowhere, folderless, taken)
        scopes.append(Scope(nowhere, transcripts, ignore, purged_elsewhere=purged))
    return scopes


def _with_worktrees(sessions: everywhere.ProjectSessions) -> dict[Transcript, Path]:
    return {one: worktree for worktree, transcripts in sessions.by_worktree.items() for one in transcripts}


def _known_stores(here: Project) -> dict[Store, Path]:
    """Return each store that was ever written on this machine, with its project's root."""
    return {Store(entry.paths[1], here.warn): entry.paths[0] for entry in known_projects.entries(here.warn)}


def _sessions_by_store(stores: dict[Store, Path]) -> dict[Store, set[str]]:
    return {store: _saved_or_deleted(store) for store in stores}


def _saved_or_deleted(store: Store) -> set[str]:
    try:
        return {*saved_here(store), *deletions_in(store).turns}
    except OSError:
        return set()


def _own_transcripts(
    project: Project, found: dict[Transcript, Path], taken: dict[Store, set[str]]
) -> dict[Transcript, Path]:
    """Leave out the sessions that were deleted, and those that began here but were saved to another project.

    Only that project knows what was forgotten in them.
    """
    elsewhere = set().union(*taken.values()) - _saved_or_deleted(project.store)
    deletions = deletions_in(project.store)

    def is_own(transcript: Transcript, worktree: Path) -> bool:
        if transcript.key not in elsewhere:
            return not deletions.hides(transcript)
        # Hooks save a session to the folder where it began, which may be above the project that it worked on.
        began_above = real(Path(transcript.cwd)) in worktree.parents
        stores = (store for store, keys in taken.items() if transcript.key in keys)
        return began_above and not any(_may_have_erased(store, transcript.key) for store in stores)

    return {transcript: worktree for transcript, worktree in found.items() if is_own(transcript, worktree)}


def _may_have_erased(store: Store, session_key: str) -> bool:
    """Return whether any of the session's words may have been forgotten, purged or deleted in a store."""
    if purged_texts.load(store) or session_key in deletions_in(store).turns:
        return True
    return any(
        isinstance(record, Retraction) and record.session == session_key
        for record in store.catalog().thread_records
    )


def _open_projects(here: Project, roots: list[Path], ignored: IgnoredFolders) -> dict[Path, Project]:
    own_root = everywhere.main_root(here.location)
    projects = {}
    for root in dict.fromkeys([own_root, *roots]):
        try:
            if root.is_dir() and str(root) not in ignored:
                projects[root] = here if root == own_root else everywhere.look_at(root, here)
        except (EarmarkError, OSError) as error:
            here.warn(f"Skipping {root}: {error}")
    return projects


def _present_root(gone: Path, projects: dict[Path, Project]) -> Path | None:
    """Return the root of the project with a store that a folder was in, even if the project has moved."""
    with_store = {root: project for root, project in projects.items() if project.store.records.is_dir()}
    for root in sorted(with_store, reverse=True):  # The innermost comes first.
        if any(map(gone.is_relative_to, [root, *with_store[root].former_roots])):
            return root
    return None


def _project_without_folder(here: Project) -> Project:
    """Return an empty project, for the sessions whose folders have been deleted."""
    project, root = copy.copy(here), Path(paths.data_folder(), "no-folder")
    project.location = Location(root=root, store=root / FOLDER)
    project.store = Store(project.location.store, here.warn)
    return project
