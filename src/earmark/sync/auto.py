"""Syncing without being asked, for those who opted in; and telling what has not been pushed."""

import subprocess
from contextlib import suppress

from earmark.git.run import ask_git
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.redact import redact
from earmark.sync import remote
from earmark.system.processes import detach

_FETCH_SECONDS = 2
_FAULT = "sync-fault"


def push_soon(project: Project) -> None:
    _start(project, "push")


def fetch_first(project: Project) -> None:
    """A fetch that takes longer goes on by itself."""
    if child := _start(project, "fetch"):
        try:
            if child.wait(_FETCH_SECONDS):
                project.warn(f"Going on with what is on this machine. {fault(project)}")
        except subprocess.TimeoutExpired:
            project.warn(
                f"The remote did not answer in {_FETCH_SECONDS} seconds, so the brief may lack its news"
            )
        project.store.reload()


def unpushed(project: Project, threads: list[Thread]) -> set[str]:
    """The ids of those that have a snapshot which the remote lacks. None has, if there is no remote."""
    if not (target := remote.remembered(project.store)):
        return set()
    paths = remote.last_seen(project.store, target).paths
    return {t.id for t in threads if any(remote.path_of(h) not in paths for h in reversed(t.heads))}


def fault(project: Project) -> str:
    """Why the last automatic sync failed, if no sync has worked since."""
    return project.store.read_local_or_none(_FAULT, str) or ""


def note_fault(project: Project, error: Exception) -> None:
    with suppress(OSError):
        project.store.write_local(_FAULT, redact(str(error)))


def clear_fault(project: Project) -> None:
    if fault(project):
        project.store.write_local(_FAULT, "")


def notices(project: Project) -> list[str]:
    if failure := fault(project):
        return [f"The last automatic sync failed. {failure}"]
    place = project.location
    if place.git_folder and not any(t.name for t in project.threads) and ask_git(place.root, "remote"):
        return ["If you paused this project on another machine, `earmark sync REMOTE` fetches its threads"]
    return []


def _start(project: Project, job: str) -> "subprocess.Popen[bytes] | None":
    target = None if project.is_dry_run else remote.remembered(project.store)
    if not target or not target.automatic:
        return None
    return detach("earmark.sync.background", job, folder=project.location.root)
