"""Telling whether a branch's work is in the default branch, also after a squash or the branch's deletion."""

from collections import Counter
from functools import cached_property
from pathlib import Path

from earmark.git import repository
from earmark.git.run import ask_git

_COMMITS_SEARCHED = 200
_MOVES_SEARCHED = 2000
_FILES_NAMED = 200
_PATCH = ("--patch", "--unified=0", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames")


class MergedBranches:
    """It costs several calls to git for each branch, so keep the answers."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def __contains__(self, branch: str) -> bool:
        if not self._default or branch == self._default:
            return False
        if tip := repository.commit_of(self._root, f"refs/heads/{branch}"):
            if repository.is_merged(self._root, branch, self._default):
                return True
        elif not (tip := self._last_commits.get(branch, "")):
            return False
        elif any(repository.count_commits(self._root, tip, f"^{target}") == 0 for target in self._targets):
            return True
        return any(self._has_same_changes(target, tip) for target in self._targets)

    @cached_property
    def _default(self) -> str:
        return repository.default_branch(self._root)

    @cached_property
    def _targets(self) -> set[str]:
        refs = f"refs/heads/{self._default}", f"refs/remotes/origin/{self._default}"
        return set((ask_git(self._root, "for-each-ref", "--format=%(objectname)", *refs) or "").split())

    @cached_property
    def _last_commits(self) -> dict[str, str]:
        """The last commit that was made on each branch in this worktree. It outlasts the branch."""
        moves = ask_git(self._root, "reflog", "show", f"-{_MOVES_SEARCHED}", "--format=%H %gs", "HEAD", "--")
        found: dict[str, str] = {}
        branch = ""
        for move in (moves or "").splitlines():  # The latest comes first.
            commit, _, action = move.partition(" ")
            if action.startswith("checkout: moving from "):
                branch = action.split(" ")[3]
            elif action.startswith("commit"):
                found.setdefault(branch, commit)
        return found

    def _has_same_changes(self, target: str, tip: str) -> bool:
        """Return whether the target has changed every line that the branch did, since the two parted."""
        names = ask_git(self._root, "diff", "--name-only", "--no-renames", "-z", f"{target}...{tip}", "--")
        if not (paths := [f":(literal){name}" for name in (names or "").split("\0") if name][:_FILES_NAMED]):
            return False
        log = ("log", f"-{_COMMITS_SEARCHED}", "--format=", *_PATCH, f"{tip}..{target}", "--", *paths)
        if not (landed := ask_git(self._root, *log)):
            return False
        wanted = ask_git(self._root, "diff", *_PATCH, f"{target}...{tip}", "--", *paths)
        return bool(wanted) and _changes_in(wanted or "") <= _changes_in(landed)


def _changes_in(patch: str) -> Counter[tuple[str, str]]:
    """Count the added and removed lines, by file. A binary file's change is its pair of hashes."""
    changes: Counter[tuple[str, str]] = Counter()
    file = hashes = ""
    for line in patch.split("\n"):
        if line.startswith("diff --git "):
            file = line
            changes[file, ""] = 1
        elif line.startswith("index "):
            hashes = line
        elif line.startswith("Binary files "):
            changes[file, hashes] += 1
        elif line.startswith(("+", "-", "new mode ")):
            changes[file, line] += 1
    return changes
