"""Automatic sync, for those who turned it on. Run as a module, this is the background process."""

import subprocess
import sys
from pathlib import Path

from earmark.git.run import ask_git
from earmark.model.errors import EarmarkError
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.store.codec import RECORD_SUFFIX
from earmark.sync import remote

_FETCH_SECONDS = 2


def push_soon(project: Project) -> None:
    """Start a sync in the background, if automatic sync is on."""
    _start(project, "push")


def fetch_first(project: Project) -> None:
    """Fetch, if automatic sync is on. A slow fetch is left to finish in the background."""
    process = _start(project, "fetch")
    if not process:
        return
    try:
        if process.wait(_FETCH_SECONDS) != 0:
            project.warn(f"Going on with what is on this machine. {remote.last_error(project.store)}")
    except subprocess.TimeoutExpired:
        project.warn(
            f"The remote did not answer in {_FETCH_SECONDS} seconds, so the brief may be out of date"
        )
    project.store.reload()


def unpushed(project: Project, threads: list[Thread]) -> set[str]:
    """Return the ids of the threads with a snapshot that the remote lacks, if there is a remote."""
    target = remote.load(project.store)
    if not target:
        return set()
    pushed = remote.load_state(project.store, target).paths
    return {
        thread.id
        for thread in threads
        if thread.is_synced
        and any(
            f"{info.thread}/{info.id}{RECORD_SUFFIX}" not in pushed
            for info in reversed(thread.snapshot_infos)
        )
    }


def notices(project: Project) -> list[str]:
    """Return what `earmark list` has to say about sync."""
    if error := remote.last_error(project.store):
        return [f"The last automatic sync failed. {error}"]
    has_threads = any(thread.name for thread in project.threads)
    if not has_threads and project.location.git_folder and ask_git(project.location.root, "remote"):
        return ["If you paused this project on another machine, `earmark sync REMOTE` fetches its threads"]
    return []


def _start(project: Project, job: str) -> "subprocess.Popen[bytes] | None":
    target = None if project.is_dry_run else remote.load(project.store)
    if not target or not target.automatic:
        return None
    from earmark.system.processes import detach

    return detach("earmark.sync.auto", job, folder=project.location.root)


def _refuse_first_push(notice: str) -> None:
    raise EarmarkError("The first push is never automatic", way_out="Run `earmark sync`")


def _run_in_background(job: str) -> None:
    from earmark.redact import redact
    from earmark.sync.sync import Exchange
    from earmark.sync.work import sync_work

    project = Project(Path.cwd(), explicit=False)
    try:
        if target := remote.load(project.store):
            Exchange(project, target).run(_refuse_first_push, push=job == "push")
            work = sync_work(project, target, None, _refuse_first_push, push=job == "push")
            if work.withheld:
                cause = f"Work with a secret was not sent ({', '.join(work.withheld)})"
                raise EarmarkError(cause, way_out="`earmark sync` names the file")
    except (EarmarkError, OSError) as error:
        remote.set_last_error(project.store, redact(str(error)))
        sys.exit(1)


if __name__ == "__main__":
    _run_in_background(sys.argv[1])
