"""Reading the state of the user's repository, and what changed since a pause. Nothing here writes."""

import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from earmark.git.run import ask_git, asking_git
from earmark.model.limits import MIB
from earmark.model.records import Commit, GitState

_FILES_LISTED = 200
STATUS = ("status", "--porcelain=v2", "-bz", "--ahead-behind", "--no-renames", "-uall", "--ignored=matching")
_LOG = ("log", "-5", "--no-show-signature", "-z", "--format=%H %s")


class Status:
    """The parsed output of `git status`."""

    def __init__(self, output: str | None) -> None:
        self.branch = self.head = ""
        self.staged: list[str] = []
        self.modified: list[str] = []
        self.untracked: list[str] = []
        for entry in (output or "").split("\0"):
            if entry.startswith("# branch.oid ") and "(initial)" not in entry:
                self.head = entry.split()[-1]
            elif entry.startswith("# branch.head ") and "(detached)" not in entry:
                self.branch = entry.split(" ", 2)[-1]
            elif entry.startswith("? "):
                self.untracked.append(entry[2:])
            elif entry.startswith("u "):  # unmerged
                self.modified.append(entry.split(" ", 10)[-1])
            elif entry.startswith("1 "):  # changed
                in_index, in_worktree, path = entry[2], entry[3], entry.split(" ", 8)[-1]
                if in_index != ".":
                    self.staged.append(path)
                if in_worktree != ".":
                    self.modified.append(path)

    @property
    def uncommitted(self) -> set[str]:
        return {*self.staged, *self.modified, *self.untracked}


@contextmanager
def asking_state(root: Path, statuses: dict[Path, str]) -> Iterator[Callable[[], GitState]]:
    """Start reading the repository's state, and yield a function that waits for it.

    What `git status` prints is put in `statuses`, so that saving the work need not run it again.
    """

    def answer() -> GitState:
        statuses[root] = status() or ""
        return _state(root, Status(statuses[root]), log())

    with asking_git(root, *STATUS) as status, asking_git(root, *_LOG, "HEAD", "--") as log:
        yield answer


def read_status(root: Path) -> str:
    return ask_git(root, *STATUS) or ""


def _state(root: Path, status: Status, log: str | None) -> GitState:
    lists = status.staged, status.modified, status.untracked
    staged, modified, untracked = (tuple(paths[:_FILES_LISTED]) for paths in lists)
    return GitState(
        branch=status.branch,
        head=status.head,
        staged=staged,
        modified=modified,
        untracked=untracked,
        commits=_commits(log) if status.head else (),
        stamps=tuple(sorted({_stamp(root, path) for path in (*staged, *modified, *untracked)})),
        partial=any(len(paths) > _FILES_LISTED for paths in lists),
    )


def git_state_at(root: Path, branch: str, when: datetime) -> GitState:
    """Return the branch and its commits at a past time. What was uncommitted then is unknown."""
    known = branch and commit_of(root, f"refs/heads/{branch}")
    before = f"--before=@{int(when.timestamp())} +0000"
    commits = _commits(ask_git(root, *_LOG, before, known or "HEAD", "--"))
    return GitState(
        branch=branch or current_branch(root),
        head=commits[0].hash if commits else "",
        commits=commits,
        partial=True,
    )


def branch_during(root: Path, start: datetime, end: datetime, recorded: str) -> str:
    """Return the branch that a session ended on, or an empty string if nothing tells.

    Some agents record no branch, and some only the first, so git's log of checkouts fills in.
    """
    log = ask_git(root, "reflog", "show", "-n", "500", "--date=unix", "--format=%gd %gs", "HEAD", "--") or ""
    if "checkout: " not in log and "Branch: " not in log:
        return recorded
    existing = (ask_git(root, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads") or "").split()
    branch = recorded
    for line in reversed(log.splitlines()):
        if moved := re.fullmatch(r"HEAD@\{(\d+)\} checkout: moving from (\S+) to (\S+)", line):
            second = int(moved[1])
            if start.timestamp() < second < int(end.timestamp()):
                branch = moved[3] if moved[3] in existing else branch
            elif second > end.timestamp() and not branch and not re.fullmatch("[0-9a-f]{40,}", moved[2]):
                branch = moved[2]
        elif branch not in existing and f"Branch: renamed refs/heads/{branch} to " in line:
            branch = line.rpartition(" refs/heads/")[2]
    return branch


def current_branch(root: Path) -> str:
    return ask_git(root, "branch", "--show-current") or ""


def default_branch(root: Path) -> str:
    """Return the branch that others are merged into, or an empty string if it is unknown."""
    usual = ["refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master", "refs/heads/trunk"]
    lines = ask_git(root, "for-each-ref", "--format=%(refname) %(symref)", *usual) or ""
    found = {}
    for line in lines.splitlines():
        ref, _, target = line.partition(" ")
        found[ref] = target or ref
    name = next((found[ref] for ref in usual if ref in found), "")
    return name.removeprefix("refs/remotes/origin/").removeprefix("refs/heads/")


def commit_of(root: Path, revision: str) -> str:
    return (
        ask_git(root, "rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}") or ""
    )


def has_branch(root: Path, branch: str) -> bool:
    """Return whether the branch exists here or on a remote."""
    return bool(
        ask_git(root, "for-each-ref", "--count=1", f"refs/heads/{branch}", f"refs/remotes/*/{branch}")
    )


def is_merged(root: Path, branch: str, default: str) -> bool:
    if not branch or not default or branch == default:
        return False
    ref = f"refs/heads/{branch}"
    targets = (f"refs/heads/{default}", f"refs/remotes/origin/{default}")
    if all(ask_git(root, "merge-base", "--is-ancestor", ref, target) is None for target in targets):
        return False
    # A branch with no commit of its own is contained in the default one too.
    moves = ask_git(root, "reflog", "show", "--format=%gs", ref, "--") or ""
    return any(move.startswith("commit") for move in moves.splitlines())


def worktrees(root: Path) -> dict[Path, str]:
    """Return each worktree's folder, with the branch that it has checked out."""
    found = {}
    for entry in (ask_git(root, "worktree", "list", "--porcelain") or "").split("\n\n"):
        facts = dict(line.partition(" ")[::2] for line in entry.splitlines())
        if "worktree" in facts:
            found[Path(facts["worktree"])] = facts.get("branch", "").removeprefix("refs/heads/")
    return found


def count_commits(root: Path, *revisions: str) -> int:
    return int(ask_git(root, "rev-list", "--count", *revisions, "--") or 0)


def list_commits(root: Path, *revisions: str) -> list[str]:
    return (ask_git(root, "rev-list", "--ignore-missing", *revisions, "--") or "").split()


def count_uncommitted(root: Path) -> int:
    return len(Status(ask_git(root, *STATUS)).uncommitted)


def changed_files(root: Path, then: GitState, when: datetime) -> list[str]:
    """Return the files that differ from what they were at `when`."""
    status = Status(ask_git(root, *STATUS))
    head = status.head
    recorded = {*then.staged, *then.modified, *then.untracked}
    committed: set[str] = set()
    if head and head != then.head and commit_of(root, then.head):
        names = ask_git(
            root, "diff", "--name-only", "--no-renames", "-z", "--end-of-options", then.head, head, "--"
        )
        committed = set(filter(None, (names or "").split("\0")))

    def changed(path: str) -> bool:
        if path in recorded:
            return _stamp(root, path) not in then.stamps
        if path in committed or not then.partial:
            return True
        return (root / path).exists() and (root / path).stat().st_mtime > when.timestamp()

    return sorted(filter(changed, status.uncommitted | recorded | committed))


def _commits(log: str | None) -> tuple[Commit, ...]:
    return tuple(Commit(*entry.partition(" ")[::2]) for entry in (log or "").split("\0") if entry)


def _stamp(root: Path, path: str) -> str:
    """Return a digest of the file's path, size and first MiB."""
    file, content = root / path, b""
    if not file.is_symlink() and file.is_file() and file.resolve().is_relative_to(root):
        try:
            with file.open("rb") as opened:
                content = b"%d %b" % (file.stat().st_size, opened.read(MIB))
        except OSError:
            content = b"unreadable"
    return f"{zlib.crc32(content, zlib.crc32(path.encode())):08x}"
