"""Removing all that earmark keeps about a project on this machine."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from earmark.git import repository
from earmark.holds import limits, wake_permissions
from earmark.layouts.leftovers import exported_files
from earmark.model.records import DeletedTurns
from earmark.model.sessions import Transcript
from earmark.model.text import counted
from earmark.project import Project
from earmark.redact import redact
from earmark.sessions import state
from earmark.sessions.everywhere import sessions_of_project
from earmark.sessions.find import refreshed
from earmark.store import known_projects
from earmark.store.deletions import deleted_sessions_file, deletions_in, keep_out_for_good
from earmark.store.location import FOLDER, real
from earmark.store.overview_cache import erase_overviews
from earmark.store.purge import remove_tree
from earmark.store.search_indexes import erase_indexes
from earmark.sync import remote
from earmark.system import files, hook_log
from earmark.tidy.delete import describe_thread, refuse_if_busy

_PARTS = ("cache", "work.git", "records", "local")
"""What earmark puts in a store. `local` names the second copy, so it goes last."""


class DeletedProject(Struct, frozen=True):
    """What `delete --project` takes, or would."""

    threads: dict[str, str]
    """What each holds, in words, by its name."""
    folders: list[Path]
    """The store, its second copy, and the one where hooks save until there is a store."""
    sessions: list[Transcript]
    """Saved or not. What they have said so far is never read again."""
    size: int
    exported: list[Path]
    remote: str

    def report(self) -> dict[str, object]:
        return {"threads": list(self.threads), "bytes_freed": self.size, "exported": self.exported}

    def what_stays(self) -> list[str]:
        lines = ["The agents' own transcripts are not touched."]
        if self.sessions:
            lines.append(
                f"earmark no longer reads what was said in {counted(len(self.sessions), 'session')}, "
                f"whose ids it keeps in {deleted_sessions_file()}."
            )
        lines.append(
            "New work here is saved and found, unless you add the folder to `ignore` in the configuration."
        )
        if self.remote:
            lines.append(f"What was synced stays on {self.remote}, and on other machines.")
        if self.exported:
            lines += ["These files stay too:", *(f"  {path}" for path in self.exported)]
        return lines


def preview(project: Project) -> DeletedProject:
    """Return what `delete_project` would take, and change nothing."""
    store, threads = project.store, list(project.threads)
    for thread in threads:
        refuse_if_busy(project, thread)
    backups = [store.backups.own(), *store.backups.left_behind()] if store.backups else []
    places = [*(backup.folder for backup in backups if backup), project.location.hook_store, store.path]
    folders = [folder for folder in dict.fromkeys(places) if folder and folder.is_dir()]
    found = (file for folder in folders for part in _PARTS for file in (folder / part).rglob("*"))
    target = remote.load(store)
    return DeletedProject(
        threads={thread.name: describe_thread(project, thread) for thread in threads if thread.name},
        folders=folders,
        sessions=_sessions(project),
        size=sum(file.lstat().st_size for file in found if not file.is_dir()),
        exported=exported_files(project, {thread_id for thread in threads for thread_id in thread.ids}),
        remote=redact(target.url) if target else "",
    )


def delete_project(project: Project) -> DeletedProject:
    """Remove it all. The store goes last, so that a second run can finish a killed one."""
    deleted, store = preview(project), project.store
    _keep_sessions_out(project, deleted.sessions)
    _remove_from_data_folder(project)
    if not store.path.is_dir():
        _remove_copies(project, deleted)
        return deleted
    # Not the store's own `locked`, which would make a new second copy when it ends.
    with files.locked(store.local / "lock"):
        _remove_copies(project, deleted)
        for part in _PARTS[:-1]:
            if (store.path / part).is_dir():
                remove_tree(store.path / part)
    remove_tree(store.local)
    # A folder that the user chose may hold other things.
    if store.path.name == FOLDER:
        (store.path / ".gitignore").unlink(missing_ok=True)
    with suppress(OSError):
        store.path.rmdir()
    return deleted


def _sessions(project: Project) -> list[Transcript]:
    found = {one.key: one for one in sessions_of_project(project, removed_folders=True).transcripts()}
    saved = {info.session_key: info.session for info in project.store.catalog().snapshot_infos}
    for key, session in saved.items():
        if session and key not in found and (transcript := refreshed(session.transcript)):
            found[key] = transcript
    deletions = deletions_in(project.store)
    return [transcript for transcript in found.values() if not deletions.hides(transcript)]


def _keep_sessions_out(project: Project, sessions: list[Transcript]) -> None:
    """Mark the sessions as deleted, or the next search or hook would bring them back, purges and all."""
    now, turns = project.now(), deletions_in(project.store).turns
    turns |= {one.key: [DeletedTurns(session=one.key, until=now, size=one.size)] for one in sessions}
    if turns:
        keep_out_for_good(turns)


def _remove_copies(project: Project, deleted: DeletedProject) -> None:
    for folder in deleted.folders:
        if folder != project.store.path:
            remove_tree(folder)
    if hook_store := project.location.hook_store:
        hook_store.with_suffix(".lock").unlink(missing_ok=True)


def _remove_from_data_folder(project: Project) -> None:
    """Remove the wakes, hook state, log entries, caches and the entry in the list of projects."""
    location, store = project.location, project.store
    roots = {location.root, *(repository.worktrees(location.root) if location.git_folder else ())}
    sessions = {info.session_key for info in store.catalog().snapshot_infos if info.session_key}
    thread_ids = {thread_id for thread in project.threads for thread_id in thread.ids}

    for permission in wake_permissions.read_all(project.warn):
        if permission.thread in thread_ids and any(map(real(Path(permission.folder)).is_relative_to, roots)):
            wake_permissions.remove(permission.id)  # Its waiter then leaves.
    worktrees = [replace(location, root=root) for root in roots]
    for session in state.read_all():
        if session.key in sessions or any(worktree.owns(session.folder) for worktree in worktrees):
            sessions.add(session.key)
            state.remove(session.key)
    names = [name for thread in project.threads for name in thread.names]
    hook_log.remove_entries([*map(str, roots), *names, *(key.partition(":")[2] for key in sessions)])
    for path in {store.path, location.store}:
        erase_indexes(path, sessions, project.warn)
    erase_overviews(project.warn)
    limits.cache_file().unlink(missing_ok=True)  # It names the folders of recent sessions.
    known_projects.forget(known_projects.entry_of(location, store.path))
