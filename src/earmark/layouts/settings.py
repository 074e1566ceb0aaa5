"""What the user asks of the layouts: the `[layouts]` table of the project's settings, and export flags.

The table may have come with a clone, so it names no path and no program.
"""

import os
from collections.abc import Callable
from pathlib import Path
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
"""Asks a question whose default is no. Returns None if there is nobody to ask."""


def cannot_ask(question: str) -> None:
    return None


class ExportOptions(Struct, frozen=True, kw_only=True):
    """The flags that choose and shape the written files. None of them changes what is stored."""

    layouts: tuple[str, ...] = ()
    path: Path | None = None
    """One file, or a folder that stands for the project's root."""
    omitted: frozenset[str] = frozenset()
    as_json: bool = False

    @property
    def file(self) -> Path | None:
        """The path, if it names a file rather than a folder."""
        if not self.path or self.path.is_dir():
            return None
        return (
            self.path if self.path.suffix.lower() in (".md", ".json", ".txt") or self.path.is_file() else None
        )


NO_OPTIONS = ExportOptions()


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    keep: tuple[str, ...] = ()
    move_finished: bool = True
    retention_days: Annotated[int, Meta(ge=0, le=99_999)] | None = None


def load_settings(project: Project) -> Settings:
    """Return the settings, or warn and return the defaults: an error must not stop a pause or a resume."""
    try:
        return checked_settings(project)
    except EarmarkError as error:
        project.warn(str(error))
        return Settings()


def checked_settings(project: Project) -> Settings:
    path = project.location.root / PROJECT_FILE
    if not os.path.lexists(path):
        return Settings()
    if path.is_symlink():
        raise EarmarkError(f"Ignoring {path}: it is a link", way_out="Make it a plain file")
    refuse_above(NOTES_BYTES, path.stat().st_size, str(path))
    if misplaced := read_settings(dict[str, object], path=path).keys() & Settings.__struct_fields__:
        cause = f"`{min(misplaced)}` in {path} is outside its table"
        raise EarmarkError(cause, way_out="Put `[layouts]` above it")
    settings = read_settings(Settings, "layouts", path=path)
    if unknown := [name for name in settings.keep if name not in LAYOUTS]:
        cause = f"{path} names a layout that does not exist, {one_line(unknown[0], 40)!r}"
        raise EarmarkError(cause, way_out=f"Choose from {', '.join(LAYOUTS)}")
    return settings


def offer_to_keep(project: Project, names: list[str], confirm: Confirm, reason: str = "") -> None:
    """Ask whether to keep these layouts current. With nobody to ask, say how to."""
    new = [name for name in names if name not in load_settings(project).keep]
    if not new:
        return
    offer = f"keep the {', '.join(new)} files current at every pause"
    answer = confirm(f"{reason}Should earmark {offer}?")
    if answer:
        _add_to_kept(project, new)
    elif answer is None:
        project.warn(f"{reason}earmark can {offer}. {_how_to_keep(new)}")


def _add_to_kept(project: Project, names: list[str]) -> None:
    import tomlkit

    kept, path = checked_settings(project).keep, project.location.root / PROJECT_FILE
    try:
        document = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else "")
        document.setdefault("layouts", tomlkit.table())["keep"] = list(dict.fromkeys([*kept, *names]))
        files.write_atomic(path, tomlkit.dumps(document).encode(), mode=0o666)
    except OSError as error:
        raise EarmarkError(f"Cannot write {path}: {error.strerror}", way_out=_how_to_keep(names)) from error


def _how_to_keep(names: list[str]) -> str:
    return f"Put `keep = {names}` under `[layouts]` in {PROJECT_FILE}".replace("'", '"')
