"""Bringing saved work back: the whole job, in order. Whatever can be refused is refused first."""

import shlex
from collections.abc import Callable
from itertools import count
from pathlib import Path

from msgspec import Struct

from earmark.git import repository
from earmark.model.errors import EarmarkError, Warn
from earmark.model.records import SavedWork
from earmark.model.text import counted, printable
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.redact import redact
from earmark.store.location import real
from earmark.work import apply
from earmark.work.changes import Change, read_file
from earmark.work.git import Git, users_git, with_pack
from earmark.work.merge import diff, rebase_changes
from earmark.work.records import dropped_refs, is_stored, place_of, purged_refs, some, summary, work_of
from earmark.work.repository import WorkRepository
from earmark.work.save import describe_left_out
from earmark.work.uncommitted import read_entries
from earmark.work.whereabouts import find_work

_ELSEWHERE = "add `--worktree DIR` to get the work as it was in a new worktree"


class RestoreResult(Struct, frozen=True, kw_only=True):
    folder: str
    branch: str
    """Empty for a detached HEAD."""
    checked_out: bool
    """Whether HEAD moved, or went to another branch."""
    commits: int
    """How many saved commits HEAD lacked."""
    files: list[str]
    merged: bool
    """Whether the changes went onto another commit than the one that they were saved on."""
    notices: list[str]
    diff: str
    """Only in a dry run."""


class _Target(Struct, frozen=True):
    branch: str
    commit: str
    notice: str = ""


def restore(
    project: Project, work: SavedWork, *, worktree: Path | None = None, files_only: bool = False
) -> RestoreResult:
    """Restore here, or in a new `worktree`. With `files_only`, HEAD stays where it is."""
    root, git_folder = project.location.root, project.location.git_folder
    if not git_folder:
        raise EarmarkError(f"{root} is not in a git repository", way_out="Run this in a clone of the project")
    if worktree and worktree.exists() and (not worktree.is_dir() or any(worktree.iterdir())):
        raise EarmarkError(f"{worktree} is not an empty folder", way_out="Name a new one")
    changes, pack = _load(project, work, files_only)

    with with_pack(root, pack, objects=git_folder / "objects") as git:
        here = _Target(repository.current_branch(root), git.commit_of("HEAD"))
        target = here if files_only else _choose_target(git, work, here, is_new_worktree=bool(worktree))
        changes, conflicts = rebase_changes(git, changes, target.commit)
        if conflicts:
            raise EarmarkError(
                f"The saved work conflicts with later commits in {some(conflicts)}",
                way_out=f"Nothing was changed; {_ELSEWHERE}",
            )
        moves = bool(worktree) or (target.branch, target.commit) != (here.branch, here.commit)
        entries = {} if worktree else read_entries(root)
        if not worktree:
            tracked = [path for path, entry in entries.items() if not entry.is_untracked] if moves else []
            if blocked := tracked or apply.in_the_way(git, changes, entries, target.commit):
                raise EarmarkError(
                    f"You have changes of your own in {some(blocked)}",
                    way_out=f"Nothing was changed. Commit or stash them, or {_ELSEWHERE}",
                )
        lacking = git.ask("rev-list", "--count", target.commit, "--not", here.commit) if here.commit else None

    staged = apply.to_stage(changes, entries)
    paths = {c.path for c in changes if c.file != (c.base if moves else read_file(root, c.path))}
    paths |= {change.path for change in staged}
    folder = real(worktree) if worktree else root
    if not project.is_dry_run:
        if moves:
            _check_out(users_git(root), target, pack, folder)
        apply.write_files(folder, changes)
        apply.write_index(users_git(folder), staged)
    shown = "\n".join(diff([c for c in changes if c.path in paths])) if project.is_dry_run else ""
    return RestoreResult(
        folder=str(folder),
        branch=target.branch,
        checked_out=moves,
        commits=min(work.commits, int(lacking or work.commits)) if moves else 0,
        files=[printable(path) for path in sorted(paths)],
        merged=bool(paths) and target.commit != work.head,
        notices=[*filter(None, [target.notice]), *describe_left_out(work)],
        diff=redact(printable(shown)),
    )


def offer_restore(
    project: Project, thread: Thread, until: str, *, tell: Warn, ask: Callable[[str], bool] | None
) -> None:
    """Restore the thread's work if it is missing here and the user says so. A refusal stops nothing."""
    saves = work_of(project, [info for info in thread.snapshot_infos if not until or info.id <= until])
    if not (ask and saves and saves[-1].refs and project.location.git_folder):
        return
    work = saves[-1]
    if find_work(project, work, thread.name).can_restore and ask(
        f"The saved work ({summary(work)}) is not in this tree. Restore it?"
    ):
        try:
            tell(describe_restored(restore(project, work), thread.name))
        except EarmarkError as error:
            tell(
                f"Not restored: {error.cause}. `earmark restore {thread.name} --worktree DIR` is another way"
            )


def describe_restored(result: RestoreResult, name: str, *, dry_run: bool = False) -> str:
    if not (result.files or result.checked_out):
        return f"The work of {name} is already here."
    parts = {"commit": result.commits, "changed file": len(result.files)}
    what = " and ".join(counted(number, noun) for noun, number in parts.items() if number) or "the work"
    place = f"branch {result.branch}" if result.branch else "a detached HEAD"
    lines = [f"{'Would restore' if dry_run else 'Restored'} {what} of {name} on {place}, in {result.folder}."]
    if result.merged:
        lines.append("The base has moved, so the changes are merged with it. Run the tests again.")
    return "\n  ".join([*lines, *result.notices])


def _load(project: Project, work: SavedWork, files_only: bool) -> tuple[list[Change], bytes]:
    store, stored = project.store, WorkRepository(project.store)
    has_pack = bool(work.commits) and not files_only and is_stored(store, work.commits_ref)
    lacks_commits = work.commits and not files_only and not has_pack
    if (work.changes and not is_stored(store, work.changes_ref)) or (
        lacks_commits and not repository.commit_of(project.location.root, work.head)
    ):
        if not purged_refs(store).isdisjoint(work.refs):
            raise EarmarkError("A purge erased that work", way_out="Restore another snapshot's")
        if not dropped_refs(store).isdisjoint(work.refs):
            raise EarmarkError(
                "`earmark archive` dropped that work once it was committed", way_out="See `git log`"
            )
        raise EarmarkError(
            f"That work is only on {place_of(work)}",
            way_out="Run `earmark sync --work` there, and then here",
        )
    changes = stored.read_changes(work.changes_ref) if work.changes else []
    return changes, stored.read_commits(work.commits_ref) if has_pack else b""


def _choose_target(git: Git, work: SavedWork, here: _Target, *, is_new_worktree: bool) -> _Target:
    """Return the branch and the commit to put the changes on. No branch ever loses a commit."""
    branch, head = work.branch, work.head
    if branch and git.ask("check-ref-format", "--branch", branch) != branch:
        branch = "restored"  # The name was redacted or purged, or a fetched record made it up.
    if not head:
        if is_new_worktree:
            raise EarmarkError("That work was saved before the first commit", way_out="Restore it here")
        return here if here.commit else _Target(branch or here.branch, "")
    if git.ask("rev-list", "--objects", "--quiet", head, "--not", "--all") is None:
        raise EarmarkError(
            "The work builds on a commit that this repository lacks",
            way_out="Run `git fetch` first, or add --files-only to merge the changes into this HEAD",
        )
    if not branch:
        return _Target("", head)
    tip = git.commit_of(f"refs/heads/{branch}")
    users = [folder for folder, name in repository.worktrees(git.folder).items() if name == branch]
    if users and not is_new_worktree and here.branch != branch:
        raise EarmarkError(
            f"Branch {branch} is checked out in {users[0]}",
            way_out=f"Run `earmark -C {shlex.quote(str(users[0]))} restore`, or {_ELSEWHERE}",
        )
    if not (users and is_new_worktree) and (not tip or git.is_ancestor(tip, head)):
        return _Target(branch, head)
    # `git cherry` marks with a plus each commit that the branch lacks, even in a rebased form.
    if not is_new_worktree and (not work.commits or "+" not in (git.ask("cherry", tip, head) or "")):
        return _Target(branch, tip)
    names = (f"{branch}-restored{f'-{number}' if number > 1 else ''}" for number in count(1))
    for name in names:
        taken_by = git.commit_of(f"refs/heads/{name}")
        if not taken_by or (taken_by == head and name == here.branch and not is_new_worktree):
            break
    reason = "is checked out elsewhere" if users and is_new_worktree else "has other commits now"
    return _Target(name, head, f"Branch {branch} {reason}, and is left as it is.")


def _check_out(git: Git, target: _Target, pack: bytes, folder: Path) -> None:
    if pack:
        git.run("index-pack", "--stdin", stdin=pack)
    branch = ["-B", target.branch] if target.branch else ["--detach"]
    if folder != git.folder:
        git.run("worktree", "add", "--quiet", *branch, str(folder), target.commit)
    elif target.commit:
        git.run("checkout", "--quiet", "--no-overwrite-ignore", *branch, target.commit, "--")
    else:
        git.run("symbolic-ref", "HEAD", f"refs/heads/{target.branch}")
