"""The state of the user's repository, and what has happened to it since a pause. Only ever read."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from earmark.git.run import ask_git, asking_git
from earmark.model.limits import MIB
from earmark.model.records import Commit, GitState

_FILES_LISTED = 200
_STATUS = ("status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", "-uall", "-z")
_LOG = ("log", "-5", "--no-show-signature", "-z", "--format=%H %s")


@contextmanager
def asking_state(root: Path) -> Iterator[Callable[[], GitState]]:
    """The caller can work until it needs the answer."""
    with asking_git(root, *_STATUS) as status, asking_git(root, *_LOG, "HEAD", "--") as log:
        yield lambda: _state(root, status(), log())


def _state(root: Path, status: str | None, log: str | None) -> GitState:
    branch, head, staged, modified, untracked = _status(status)
    listed = [tuple(paths[:_FILES_LISTED]) for paths in (staged, modified, untracked)]
    return GitState(
        branch=branch,
        head=head,
        staged=listed[0],
        modified=listed[1],
        untracked=listed[2],
        commits=_commits(log) if head else (),
        stamps=tuple(sorted({_stamp(root, path) for paths in listed for path in paths})),
        partial=max(map(len, (staged, modified, untracked))) > _FILES_LISTED,
    )


def git_state_at(root: Path, branch: str, when: datetime) -> GitState:
    """As much as can still be told of a moment that nobody paused at."""
    known = branch and commit_of(root, f"refs/heads/{branch}")
    before = f"--before=@{int(when.timestamp())} +0000"
    commits = _commits(ask_git(root, *_LOG, before, known or "HEAD", "--"))
    return GitState(
        branch=branch or current_branch(root),
        head=commits[0].hash if commits else "",
        commits=commits,
        partial=True,
    )


def current_branch(root: Path) -> str:
    return ask_git(root, "branch", "--show-current") or ""


def default_branch(root: Path) -> str:
    """The branch that others are merged into; empty if there is no telling."""
    usual = ["refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master", "refs/heads/trunk"]
    lines = ask_git(root, "for-each-ref", "--format=%(refname) %(symref)", *usual) or ""
    found = {name: target or name for name, _, target in (line.partition(" ") for line in lines.splitlines())}
    name = next((found[ref] for ref in usual if ref in found), "")
    return name.removeprefix("refs/remotes/origin/").removeprefix("refs/heads/")


def commit_of(root: Path, revision: str) -> str:
    return (
        ask_git(root, "rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}") or ""
    )


def has_branch(root: Path, branch: str) -> bool:
    """Here or on a remote."""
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
    """Each worktree's folder, with the branch that it has checked out."""
    found = {}
    for entry in (ask_git(root, "worktree", "list", "--porcelain") or "").split("\n\n"):
        facts = dict(line.partition(" ")[::2] for line in entry.splitlines())
        if "worktree" in facts:
            found[Path(facts["worktree"])] = facts.get("branch", "").removeprefix("refs/heads/")
    return found


def count_commits(root: Path, *revisions: str) -> int:
    return int(ask_git(root, "rev-list", "--count", *revisions, "--") or 0)


def count_uncommitted(root: Path) -> int:
    _, _, *lists = _status(ask_git(root, *_STATUS))
    return len({path for paths in lists for path in paths})


def changed_files(root: Path, then: GitState, when: datetime) -> list[str]:
    """The files that differ from what they were at `when`."""
    _, head, *lists = _status(ask_git(root, *_STATUS))
    uncommitted = {path for paths in lists for path in paths}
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

    return sorted(filter(changed, uncommitted | recorded | committed))


def _status(status: str | None) -> tuple[str, str, list[str], list[str], list[str]]:
    branch, head, staged, modified, untracked = "", "", [], [], []
    for entry in (status or "").split("\0"):
        if entry.startswith("# branch.oid ") and "(initial)" not in entry:
            head = entry.split()[-1]
        elif entry.startswith("# branch.head ") and "(detached)" not in entry:
            branch = entry.split(" ", 2)[-1]
        elif entry.startswith("? "):
            untracked.append(entry[2:])
        elif entry.startswith("u "):
            modified.append(entry.split(" ", 10)[-1])
        elif entry.startswith("1 "):
            path = entry.split(" ", 8)[-1]
            if entry[2] != ".":
                staged.append(path)
            if entry[3] != ".":
                modified.append(path)
    return branch, head, staged, modified, untracked


def _commits(log: str | None) -> tuple[Commit, ...]:
    return tuple(Commit(*entry.partition(" ")[::2]) for entry in (log or "").split("\0") if entry)


def _stamp(root: Path, path: str) -> str:
    file, content = root / path, b""
    if not file.is_symlink() and file.is_file() and file.resolve().is_relative_to(root):
        try:
            with file.open("rb") as opened:
                content = b"%d %b" % (file.stat().st_size, opened.read(MIB))
        except OSError:
            content = b"unreadable"
    return f"{zlib.crc32(content, zlib.crc32(path.encode())):08x}"
