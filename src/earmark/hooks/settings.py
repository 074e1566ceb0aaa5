"""What the user lets hooks do.

Parsing the config file takes longer than a whole idle turn may, so the result is cached as JSON.
"""

import json
import os

from earmark.sessions.state import stamp
from earmark.system import paths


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
        from earmark.system.ignore import IgnoredFolders

        return folder in IgnoredFolders(self._ignored)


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


def _parse_and_cache(cache: str, version: str) -> HookSettings:
    from contextlib import suppress
    from pathlib import Path

    import msgspec

    from earmark import config
    from earmark.brief.build import brief_settings
    from earmark.holds.wake_permissions import wake_settings
    from earmark.notes import writer
    from earmark.system.files import write_atomic

    fields = [(key, kind, getattr(HookSettings, key)) for key, kind in HookSettings.__annotations__.items()]
    table = msgspec.defstruct("Hooks", fields, forbid_unknown_fields=True)
    hooks = msgspec.to_builtins(config.read_settings(table, "hooks"))
    ignore = config.ignore_entries()
    # Only to validate the other tables: an `ignore` at the end of the file would be lost in the last.
    wake_settings()
    brief_settings()
    writer.settings()

    with suppress(OSError):
        cached = {version: {"ignore": ignore, "hooks": hooks}}
        write_atomic(Path(cache), json.dumps(cached).encode(), durable=False)
    return HookSettings(ignore, hooks)
