"""Matching folders against the config file's `ignore`. Hooks use it, so it imports no library."""

import os
import sys

_LONGEST_PATH = 4096


class IgnoredFolders:
    """The folders that the entries cover, all below them, and the worktrees of their repositories."""

    def __init__(self, entries: list[str]) -> None:
        self._patterns = [_parts(path) for entry in entries for path in _with_link_targets(entry)]

    def __contains__(self, folder: str) -> bool:
        if not self._patterns:
            return False
        folders = [_parts(path) for path in (folder, *_linked_git_folders(folder))]
        return any(_starts_with(parts, pattern) for parts in folders for pattern in self._patterns)


def _parts(folder: str) -> list[str]:
    """Return the names in a folder's real path, spelled so that they can be compared."""
    path = os.path.normcase(os.path.realpath(folder))
    if sys.platform == "darwin":  # Its usual file system ignores case.
        path = path.casefold()
    return path.rstrip(os.sep).split(os.sep)


def _has_wildcard(text: str) -> bool:
    return any(sign in text for sign in "*?[")


def _starts_with(parts: list[str], pattern: list[str]) -> bool:
    """Return whether a path lies in or below a folder that a pattern matches."""
    if not pattern:
        return True
    if pattern[0] == "**":
        return any(_starts_with(parts[skipped:], pattern[1:]) for skipped in range(len(parts) + 1))
    return bool(parts) and _matches(parts[0], pattern[0]) and _starts_with(parts[1:], pattern[1:])


def _matches(name: str, pattern: str) -> bool:
    if name == pattern or not _has_wildcard(pattern):  # A folder may really be called "[old]".
        return name == pattern
    from fnmatch import fnmatchcase

    return fnmatchcase(name, pattern)


def _with_link_targets(entry: str) -> list[str]:
    """Return an entry of `ignore`, and the links that it matches: agents report the real folder."""
    pattern = os.path.expanduser(entry)
    if not _has_wildcard(pattern):
        return [pattern]
    from glob import glob

    # `**` counts as one level here, since a hook has no time to walk a tree.
    return [pattern, *(path for path in glob(pattern) if os.path.realpath(path) != path)]


def _linked_git_folders(folder: str) -> list[str]:
    """Return where the `.git` files in and above a folder point. A worktree's points into its repository."""
    git_folders = []
    folder = os.path.realpath(folder)
    while (parent := os.path.dirname(folder)) != folder:
        link = os.path.join(folder, ".git")
        if os.path.isfile(link):
            with open(link, "rb") as file:
                target = os.fsdecode(file.readline(_LONGEST_PATH)).removeprefix("gitdir:").strip()
            git_folders.append(os.path.join(folder, target))
        folder = parent
    return git_folders
