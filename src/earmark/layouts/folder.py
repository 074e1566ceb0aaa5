"""Safe access to a layout's files, which anybody may have prepared: no name or link leads out of the root."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from earmark.model.errors import EarmarkError, Warn
from earmark.model.limits import FILE_BYTES, refuse_above
from earmark.project import Project
from earmark.system import files as disk
from earmark.system.encoding import decode_text

_PRIVATE = {".git", ".earmark"}


class Folder:
    def __init__(self, root: Path, now: datetime, warn: Warn) -> None:
        self.root = Path(os.path.realpath(root))
        self.now = now
        self.warn = warn

    def relative(self, path: Path) -> str:
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def contains(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        parts = real.parts[len(self.root.parts) :]
        return real.is_relative_to(self.root) and _PRIVATE.isdisjoint(map(str.casefold, parts))

    def files(self, folder: Path, name: re.Pattern[str], *, depth: int = 0) -> list[Path]:
        """List the files that match `name`, in a folder and down to `depth` folders below it."""
        if not os.path.isdir(folder) or not self.contains(folder):
            return []
        with self._checked("list", folder), os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        paths = []
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                if depth:
                    paths += self.files(Path(entry.path), name, depth=depth - 1)
            elif name.fullmatch(entry.name):
                paths.append(Path(entry.path))
        return paths

    def read(self, path: Path) -> str | None:
        """Return a file's text, or None if there is no such file."""
        if not os.path.lexists(path):
            return None
        with self._checked("read", path):
            if not path.is_file():  # A pipe would never end.
                raise EarmarkError(f"{self.relative(path)} is not a plain file", way_out="Move it away")
            refuse_above(FILE_BYTES, path.stat().st_size, self.relative(path))
            text = decode_text(path.read_bytes(), self.relative(path))
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def read_optional(self, path: Path) -> str:
        """Return a file's text. If it cannot be read, warn and return an empty string."""
        try:
            return self.read(path) or ""
        except EarmarkError as error:
            self.warn(str(error))
            return ""

    def write(self, path: Path, text: str, *, read_only: bool = False) -> None:
        data = text.encode(errors="replace")
        with self._checked("write", path, unsaved=text):
            for leftover in path.parent.glob(f".*{disk.TEMPORARY}"):  # Left by a run that was killed.
                leftover.unlink(missing_ok=True)
            if path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data:
                return
            mode = path.stat().st_mode & 0o777 if path.exists() else 0o666
            disk.write_atomic(path.resolve(), data, mode=0o444 if read_only else mode)
            if read_only and path.stat().st_mode & 0o222:
                self.warn(f"{self.relative(path)} could not be made read-only")

    def move(self, path: Path, target: Path) -> None:
        """Move a file to a path that is free."""
        with self._checked("move", path), self._checked("write", target):
            disk.make_folder(target.parent, private=False)
            os.rename(path, target)
            disk.sync_folder(target.parent)

    def remove(self, path: Path) -> None:
        with self._checked("remove", path):
            path.unlink(missing_ok=True)

    @contextmanager
    def _checked(self, verb: str, path: Path, *, unsaved: str = "") -> Iterator[None]:
        """Refuse a path outside the root, and turn an OSError into an EarmarkError."""
        cannot = f"Cannot {verb} {self.relative(path)}"
        if not self.contains(path) or not (path == self.root or self.contains(path.parent)):
            cause = f"{cannot}: it leads outside the files of {self.root}"
            raise EarmarkError(cause, way_out="Remove the link, or name the real place", unsaved=unsaved)
        try:
            yield
        except OSError as error:
            way_out = (
                "Fix that, or choose another place with --path" if unsaved else "Fix that and run it again"
            )
            raise EarmarkError(f"{cannot}: {error.strerror}", way_out=way_out, unsaved=unsaved) from error


def folder_at(project: Project, root: Path | None = None) -> Folder:
    """Return the project's folder, or one that the user named. A link inside the project may not lead out."""
    folder = Folder(project.location.root, project.now().astimezone(), project.warn)
    if root is None:
        return folder
    if Path(os.path.abspath(root)).is_relative_to(folder.root) and not folder.contains(root):
        raise EarmarkError(f"{root} leads outside the project's files", way_out="Name the real place")
    return Folder(root, folder.now, project.warn)


def free_name(pattern: str, path: Path, *, first: int) -> Path:
    """Return `path` if nothing is there, else the first free name that `pattern` makes from a number."""
    number = first
    while os.path.lexists(path):
        path = path.with_name(pattern.format(number))
        number += 1
    return path
