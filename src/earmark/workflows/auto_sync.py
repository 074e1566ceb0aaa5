"""Syncing without being asked, for those who opted in; and telling what has not been pushed."""

import subprocess
from contextlib import suppress

from earmark.capture.redact import redact
from earmark.detach import detach
from earmark.model.threads import Thread
from earmark.store import remote
from earmark.store.git import ask_git
from earmark.workflows.workspace import Workspace

_FETCH_SECONDS = 2
_FAULT = "sync-fault"


def push_soon(workspace: Workspace) -> None:
    _start(workspace, "push")


def fetch_first(workspace: Workspace) -> None:
    """A fetch that takes longer goes on by itself."""
    if child := _start(workspace, "fetch"):
        try:
            if child.wait(_FETCH_SECONDS):
                workspace.warn(f"Going on with what is on this machine. {fault(workspace)}")
        except subprocess.TimeoutExpired:
            workspace.warn(
                f"The remote did not answer in {_FETCH_SECONDS} seconds, so the brief may lack its news"
            )
        workspace.store.reload()


def unpushed(workspace: Workspace, threads: list[Thread]) -> set[str]:
    """The ids of those that have a snapshot which the remote lacks. None has, if there is no remote."""
    if not (target := remote.remembered(workspace.store)):
        return set()
    paths = remote.last_seen(workspace.store, target).paths
    return {t.id for t in threads if any(remote.path_of(h) not in paths for h in reversed(t.heads))}


def fault(workspace: Workspace) -> str:
    """Why the last automatic sync failed, if no sync has worked since."""
    return workspace.store.recall(_FAULT, str) or ""


def note_fault(workspace: Workspace, error: Exception) -> None:
    with suppress(OSError):
        workspace.store.write_local(_FAULT, redact(str(error)))


def clear_fault(workspace: Workspace) -> None:
    if fault(workspace):
        workspace.store.write_local(_FAULT, "")


def notices(workspace: Workspace) -> list[str]:
    if failure := fault(workspace):
        return [f"The last automatic sync failed. {failure}"]
    place = workspace.place
    if place.git_folder and not any(t.name for t in workspace.threads) and ask_git(place.root, "remote"):
        return ["If you paused this project on another machine, `earmark sync REMOTE` fetches its threads"]
    return []


def _start(workspace: Workspace, job: str) -> "subprocess.Popen[bytes] | None":
    target = None if workspace.rehearsing else remote.remembered(workspace.store)
    if not target or not target.automatic:
        return None
    return detach("earmark.workflows.background_sync", job, folder=workspace.place.root)
