"""The `[layouts]` table of a project's settings, which may have come with a clone.

It therefore names no path and no program.
"""

import os
from collections.abc import Callable
from typing import Annotated

from msgspec import Meta, Struct

from earmark.config import PROJECT_FILE, read_settings
from earmark.layouts import LAYOUTS
from earmark.model.errors import EarmarkError
from earmark.model.limits import NOTES_BYTES, refuse_above
from earmark.model.text import one_line
from earmark.project import Project
from earmark.system import files

Confirm = Callable[[str], bool | None]
"""Asks a question whose default is no. None if there is nobody to ask."""


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    keep: tuple[str, ...] = ()
    move_finished: bool = True
    retention_days: Annotated[int, Meta(ge=0, le=99_999)] | None = None


def nobody(question: str) -> None:
    return None


def settings_of(project: Project) -> Settings:
    """Broken settings must not stop a pause or a resume."""
    try:
        return checked_settings(project)
    except EarmarkError as error:
        project.warn(str(error))
        return Settings()


def keep_current(project: Project, names: list[str]) -> None:
    import tomlkit

    kept, path = checked_settings(project).keep, project.location.root / PROJECT_FILE
    try:
        document = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else "")
        document.setdefault("layouts", tomlkit.table())["keep"] = list(dict.fromkeys([*kept, *names]))
        files.write_atomic(path, tomlkit.dumps(document).encode(), mode=0o666)
    except OSError as error:
        raise EarmarkError(f"Cannot write {path}: {error.strerror}", way_out=how_to_keep(names)) from error


def how_to_keep(names: list[str]) -> str:
    return f"Put `keep = {names}` under `[layouts]` in {PROJECT_FILE}".replace("'", '"')


def checked_settings(project: Project) -> Settings:
    path = project.location.root / PROJECT_FILE
    if not os.path.lexists(path):
        return Settings()
    if path.is_symlink():
        raise EarmarkError(f"Ignoring {path}: it is a link", way_out="Make it a plain file")
    refuse_above(NOTES_BYTES, path.stat().st_size, str(path))
    if strays := read_settings(dict[str, object], path=path).keys() & Settings.__struct_fields__:
        raise EarmarkError(
            f"`{min(strays)}` in {path} is outside its table", way_out="Put `[layouts]` above it"
        )
    settings = read_settings(Settings, "layouts", path=path)
    if unknown := [name for name in settings.keep if name not in LAYOUTS]:
        cause = f"{path} names a layout that does not exist, {one_line(unknown[0], 40)!r}"
        raise EarmarkError(cause, way_out=f"Choose from {', '.join(LAYOUTS)}")
    return settings
