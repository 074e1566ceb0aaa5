"""Settings files. Each feature declares the table that it reads as a `Struct`."""

import os
import re
from pathlib import Path
from typing import TypeVar

import msgspec

from earmark.model.errors import EarmarkError, Warn
from earmark.system import paths

PROJECT_FILE = ".earmark.toml"

T = TypeVar("T")


class Settings(msgspec.Struct, forbid_unknown_fields=True):
    """The top level of the user's file. A misspelt `ignore` must not pass for an absent one."""

    ignore: list[str] = []
    emails: list[str] = []
    hooks: dict[str, object] = {}
    holds: dict[str, object] = {}
    brief: dict[str, object] = {}
    notes: dict[str, object] = {}
    work: dict[str, object] = {}


def user_file() -> Path:
    return Path(paths.config_folder(), "config.toml")


def read_settings(shape: type[T], table: str | None = None, *, path: Path | None = None) -> T:
    """Return a table, or the top level, of the user's file or of `path`; the defaults if it is absent."""
    path = path or user_file()
    try:
        settings = {}
        if path.is_file():
            import tomllib

            settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return msgspec.convert(settings.get(table, {}) if table else settings, shape)
    except (OSError, ValueError, RecursionError) as error:
        where = f"[{table}] of {path}" if table and isinstance(error, msgspec.ValidationError) else path
        raise EarmarkError(f"Cannot read {where}: {error}", way_out="Fix or remove that setting") from error


def settings_or_defaults(warn: Warn) -> Settings:
    """Return the settings, or warn and return the defaults. Broken ones must not stop a pause."""
    try:
        return read_settings(Settings)
    except EarmarkError as error:
        warn(str(error))
        return Settings()


def ignore_entries() -> list[str]:
    """Return the `ignore` list. It raises if the file is broken, since any folder may have been meant."""
    ignore = read_settings(Settings).ignore
    for folder in ignore:
        if not os.path.isabs(os.path.expanduser(folder)):
            cause = f"`ignore` in {user_file()} lists {folder!r}, which is not a full path"
            raise EarmarkError(cause, way_out="Begin it with / or ~")
        if re.search(r"\{.*,.*\}|\$[{A-Z]", folder) and not os.path.isdir(os.path.expanduser(folder)):
            cause = f"`ignore` in {user_file()} lists {folder!r}, which only a shell would expand"
            raise EarmarkError(cause, way_out="Write each folder out, or use * and **")
    return ignore
