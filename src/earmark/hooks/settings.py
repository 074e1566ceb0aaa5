"""What the user lets hooks do.

Parsing the config file takes longer than a whole idle turn may, so the result is cached as JSON.
"""

import json
import os
import re
import sys

from earmark.sessions.state import stamp
from earmark.system import paths

_LONGEST_PATH = 4096


class HookSettings:
    """The keys of the config file's `[hooks]` table, with their defaults, and its `ignore` list."""

    checkpoints: bool = True
    checkpoint_minutes: int = 10
    after_compaction: bool = True
    after_clear: bool = True
    reminder: bool = True
    coming_back: bool = True
    limit_notice: bool = True
    introduction: bool = True
    holds: bool = True

    def __init__(self, ignore: list[str], hooks: dict[str, int]) -> None:
        self._ignored = ignore
        vars(self).update(hooks)

    def ignores(self, folder: str) -> bool:
        """Return whether `ignore` covers a folder, or the repository of which it is a worktree."""
        if not folder or not self._ignored:
            return False
        folders = [_parts(path) for path in (folder, *_linked_git_folders(folder))]
        patterns = [_parts(path) for entry in self._ignored for path in _with_link_targets(entry)]
        return any(_starts_with(parts, pattern) for parts in folders for pattern in patterns)


def load_settings() -> HookSettings:
    """Return the settings, from the cache unless the config file has changed."""
    version = stamp(os.path.join(paths.config_folder(), "config.toml"))
    if not version:
        return HookSettings([], {})
    cache = os.path.join(paths.data_folder(), "switches.json")
    try:
        with open(cache, "rb") as file:
            return HookSettings(**json.load(file)[version])
    except (OSError, ValueError, LookupError, TypeError):
        return _parse_and_cache(cache, version)


def is_off() -> bool:
    return os.environ.get("EARMARK_OFF", "") not in ("", "0")


def why_hooks_are_off(folder: os.PathLike[str]) -> str:
    """Return why hooks do nothing in this folder, or "" if they run."""
    if load_settings().ignores(os.fspath(folder)):
        return "`ignore` in the config file covers this folder"
    return "EARMARK_OFF is set" if is_off() else ""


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


def _parse_and_cache(cache: str, version: str) -> HookSettings:
    from contextlib import suppress
    from pathlib import Path

    import msgspec

    from earmark import config
    from earmark.brief.build import brief_settings
    from earmark.holds.wake_permissions import wake_settings
    from earmark.model.errors import EarmarkError
    from earmark.notes import writer
    from earmark.system.files import write_atomic

    fields = [(key, kind, getattr(HookSettings, key)) for key, kind in HookSettings.__annotations__.items()]
    table = msgspec.defstruct("Hooks", fields, forbid_unknown_fields=True)
    hooks = msgspec.to_builtins(config.read_settings(table, "hooks"))
    ignore = config.read_settings(config.Settings).ignore
    # Only to validate the other tables: an `ignore` at the end of the file would be lost in the last.
    wake_settings()
    brief_settings()
    writer.settings()
    for folder in ignore:
        if not os.path.isabs(os.path.expanduser(folder)):
            cause = f"`ignore` in {config.user_file()} lists {folder!r}, which is not a full path"
            raise EarmarkError(cause, way_out="Begin it with / or ~")
        if re.search(r"\{.*,.*\}|\$[{A-Z]", folder) and not os.path.isdir(os.path.expanduser(folder)):
            cause = f"`ignore` in {config.user_file()} lists {folder!r}, which only a shell would expand"
            raise EarmarkError(cause, way_out="Write each folder out, or use * and **")

    with suppress(OSError):
        cached = {version: {"ignore": ignore, "hooks": hooks}}
        write_atomic(Path(cache), json.dumps(cached).encode(), durable=False)
    return HookSettings(ignore, hooks)
