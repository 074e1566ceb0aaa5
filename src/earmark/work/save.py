"""Saving a worktree's work with a thread. With nothing to save, this imports and runs nothing more."""

import re
from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import replace

from earmark import config
from earmark.git import repository
from earmark.model.errors import EarmarkError
from earmark.model.records import SavedWork
from earmark.model.reports import WorkReport
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.redact import redact
from earmark.store.location import Location
from earmark.work.records import is_stored, some, summary, this_machine, work_of

USUAL_BRANCHES = ("main", "master", "trunk")


class WorkSettings(Struct, forbid_unknown_fields=True):
    save: bool = True


class SaveResult(Struct, frozen=True):
    work: SavedWork | None = None
    is_new: bool = False
    problem: str = ""
    """Why the files are not saved."""

    def report(self) -> WorkReport:
        if not self.work:
            return WorkReport(problem=self.problem)
        return WorkReport(files=self.work.files, commits=self.work.commits, left_out=self.work.left_out)


def work_settings() -> WorkSettings:
    return config.read_settings(WorkSettings, "work")


def save_work(
    project: Project, thread: Thread, location: Location, *, skip: Collection[str] = (), by_hand: bool = True
) -> SaveResult:
    """Save the work at `location`, except the paths in `skip`. A failure is returned, never raised."""
    try:
        thread = project.threads.by_id(thread.id)
        if not thread.snapshot_infos or not work_settings().save:
            return SaveResult()
        if not location.git_folder:
            return SaveResult(problem="this folder is not in a git repository")
        return _save(project, thread, location, skip, by_hand)
    except EarmarkError as error:
        return SaveResult(problem=error.cause)
    except OSError as error:
        return SaveResult(problem=str(error.strerror or error))


def describe_saved(result: SaveResult, *, dry_run: bool = False) -> list[str]:
    if result.problem:
        return [f"Files are not saved: {result.problem}."]
    if not (work := result.work):
        return []
    verb = "Would save the work" if dry_run else "Saved the work"
    lines = [f"{verb if result.is_new else 'The work is already saved'}: {summary(work)}."]
    return (lines if work.refs else []) + describe_left_out(work)


def describe_left_out(work: SavedWork) -> list[str]:
    lines = [f"Not saved: {line}." for line in work.left_out]
    return lines + ([f"Not saved, as git ignores them: {work.ignored}."] if work.ignored else [])


def has_remote(location: Location) -> bool:
    assert location.git_folder
    return b"[remote " in (location.git_folder / "config").read_bytes()


def _save(
    project: Project, thread: Thread, location: Location, skip: Collection[str], by_hand: bool
) -> SaveResult:
    output = project.git_statuses.pop(location.root, None) or repository.read_status(location.root)
    if not output:
        return SaveResult(problem="`git status` failed")
    status = repository.Status(output)
    if _is_other_work(location, thread, status):
        problem = f"the thread is on branch {thread.branch}, but {redact(status.branch)} is checked out"
        return SaveResult(problem=problem if by_hand and status.uncommitted else "")
    last = next(reversed(work_of(project, thread.snapshot_infos)), None)
    work = project.make(
        SavedWork,
        thread.id,
        snapshot=thread.snapshot_infos[-1].id,
        machine=this_machine(),
        branch=redact(status.branch),
        head=status.head,
    )
    is_pushed = _is_pushed(output)
    has_same_commits = (
        last and (last.branch, last.refs) == (work.branch, (work.commits_ref,)) and not is_pushed
    )
    if has_same_commits and not status.uncommitted and is_stored(project.store, work.commits_ref):
        return SaveResult(last)
    commits = [] if is_pushed else _unpushed_commits(location, status)
    if commits or status.uncommitted:
        from earmark.work.collect import collect

        work = collect(project, location, work, output, commits, skip)

    is_empty = not (work.refs or work.left_out)
    if not is_empty:
        work = replace(work, ignored=redact(some(re.findall(r"\0! ([^\0]+)", output))))
    if last and _identity(last) == _identity(work):
        return SaveResult(work)
    if is_empty and not (last and (last.refs or last.left_out)):
        return SaveResult()
    # A session that ends after `git stash`, or on a machine that lacks the work, must not hide that.
    if not by_hand and last and last.refs and not work.changes and not _has_gone_on(location, last, work):
        return SaveResult()
    with project.writing():
        project.add(work)
    return SaveResult(work, is_new=True)


def _is_other_work(location: Location, thread: Thread, status: repository.Status) -> bool:
    """Return whether the branch that is checked out is not the thread's, and lacks commits of it."""
    if not thread.branch or not status.branch or thread.branch == redact(status.branch):
        return False
    if status.branch.startswith(f"{thread.branch}-restored"):
        return False
    return repository.count_commits(location.root, f"refs/heads/{thread.branch}", "^HEAD") > 0


def _has_gone_on(location: Location, last: SavedWork, work: SavedWork) -> bool:
    """Return whether the same branch has new commits."""
    new = repository.count_commits(location.root, f"{last.head}..HEAD" if last.head else "HEAD")
    return last.branch == work.branch and new > 0


def _identity(work: SavedWork) -> object:
    return work.branch, work.head, work.refs, work.left_out


def _is_pushed(status_output: str) -> bool:
    """Return whether the branch is not ahead of its upstream on a remote."""
    return bool(re.search(r"# branch\.upstream [^\0]+/[^\0]+\0# branch\.ab \+0 ", status_output))


def _unpushed_commits(location: Location, status: repository.Status) -> list[str]:
    """Return the hashes of HEAD's commits that no remote has, and then `-HASH` for those that they build on.

    With no remote, the main branch stands in for one. Otherwise the whole history would be copied.
    """
    if not status.head:
        return []
    elsewhere = ["--remotes"]
    if not has_remote(location):
        if status.branch in USUAL_BRANCHES:
            return []
        elsewhere = [f"refs/heads/{branch}" for branch in USUAL_BRANCHES]
    return repository.list_commits(location.root, "--boundary", status.head, "--not", *elsewhere)
