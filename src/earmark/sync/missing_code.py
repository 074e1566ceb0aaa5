"""Sync carries what was said, not the code. This warns of code that the next machine will lack."""

from earmark.git import repository
from earmark.model.text import counted
from earmark.model.threads import Thread
from earmark.project import Project

_THREADS_CHECKED = 5


def warn_of_missing_code(project: Project, pushed: list[Thread]) -> None:
    """For the newest of these threads and the active one."""
    place, active = project.location, project.active
    if not place.git_folder:
        return
    in_hand = {thread.id: thread for thread in [*pushed, *([active] if active else [])]}
    checked = [t for t in in_hand.values() if t.status == "active" and t.branch and project.is_own(t)]
    newest = sorted(checked, key=lambda thread: thread.heads[-1].id, reverse=True)
    branches = {thread.branch: thread.name or "a session" for thread in reversed(newest[:_THREADS_CHECKED])}
    folders = (
        {branch: folder for folder, branch in repository.worktrees(place.root).items()} if branches else {}
    )
    for branch, name in branches.items():
        lacks = []
        if unpushed := repository.count_commits(place.root, f"refs/heads/{branch}", "--not", "--remotes"):
            lacks.append(f"{counted(unpushed, 'commit')} not pushed")
        if branch in folders and (uncommitted := repository.count_uncommitted(folders[branch])):
            lacks.append(f"{counted(uncommitted, 'file')} not committed")
        if lacks:
            project.warn(
                f"Branch {branch} of {name} has {' and '.join(lacks)}, which the next machine will lack"
            )
