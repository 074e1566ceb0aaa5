"""What the user lets hooks do.

Parsing the config file takes longer than a whole idle turn may, so the result is cached as JSON.
"""

import json
import os
import sys

from earmark.sessions.state import stamp
from earmark.system import paths

DEFAULTS: dict[str, bool | int] = {
    "checkpoints": True,
    "checkpoint_minutes": 10,
    "after_compaction": True,
    "after_clear": True,
    "reminder": True,
    "coming_back": True,
    "limit_notice": True,
    "introduction": True,
    "holds": True,
}


class HookSettings:
    def __init__(self) -> None:
        settings = _settings()
        self._ignored: list[str] = settings["ignore"]  # type: ignore[assignment]
        self._values = DEFAULTS | settings["hooks"]  # type: ignore[operator]

    def __getitem__(self, name: str) -> int:
        value: int = self._values[name]
        return value

    def ignores(self, folder: str) -> bool:
        inner = _comparable(folder)
        return any(inner.startswith(_comparable(os.path.expanduser(outer))) for outer in self._ignored)


def is_off() -> bool:
    return os.environ.get("EARMARK_OFF", "") not in ("", "0")


def silenced(folder: str | os.PathLike[str]) -> str:
    """Why hooks do nothing in this folder; empty if they do."""
    if HookSettings().ignores(os.fspath(folder)):
        return "`ignore` in the config file covers this folder"
    return "EARMARK_OFF is set" if is_off() else ""


def _comparable(folder: str) -> str:
    path = os.path.join(os.path.normcase(os.path.realpath(folder)), "")
    return path.casefold() if sys.platform == "darwin" else path  # Its usual file system ignores case.


def _settings() -> dict[str, object]:
    version = stamp(os.path.join(paths.config_folder(), "config.toml"))
    if not version:
        return {"ignore": [], "hooks": {}}
    cache = os.path.join(paths.data_folder(), "switches.json")
    try:
        with open(cache, "rb") as file:
            cached: dict[str, object] = json.load(file)[version]
            return cached
    except (OSError, ValueError, LookupError, TypeError):
        from contextlib import suppress
        from pathlib import Path

        from earmark.system.files import write_atomic

        settings = _parse()
        with suppress(OSError):
            write_atomic(Path(cache), json.dumps({version: settings}).encode(), durable=False)
        return settings


def _parse() -> dict[str, object]:
    import msgspec

    from earmark import config
    from earmark.holds.wake_permissions import wake_settings
    from earmark.model.errors import EarmarkError

    fields = [(name, type(default), default) for name, default in DEFAULTS.items()]
    hooks = config.read_settings(msgspec.defstruct("Hooks", fields, forbid_unknown_fields=True), "hooks")
    ignored = config.read_settings(config.Settings).ignore
    wake_settings()  # An `ignore` that is added at the end of the file lands in its table.
    for folder in ignored:
        if not os.path.isabs(os.path.expanduser(folder)):
            cause = f"`ignore` in {config.user_file()} lists {folder!r}, which is not a full path"
            raise EarmarkError(cause, way_out="Begin it with / or ~")
    return {"ignore": ignored, "hooks": msgspec.to_builtins(hooks)}
