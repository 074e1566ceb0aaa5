"""A layout's files, which anybody may have prepared. No name or link in them leads out of the root."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from earmark.model.errors import EarmarkError, Warn
from earmark.model.limits import FILE_BYTES, refuse_above
from earmark.system import files as disk

_PRIVATE = {".git", ".earmark"}


class Folder:
    def __init__(self, root: Path, now: datetime, warn: Warn) -> None:
        self.root = Path(os.path.realpath(root))
        self.now = now
        self.warn = warn

    def shown(self, path: Path) -> str:
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def holds(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        parts = real.parts[len(self.root.parts) :]
        return real.is_relative_to(self.root) and _PRIVATE.isdisjoint(map(str.casefold, parts))

    def files(self, folder: Path, name: re.Pattern[str], *, depth: int = 0) -> list[Path]:
        """The files so named in a folder, and down to `depth` folders below it."""
        if not os.path.isdir(folder) or not self.holds(folder):
            return []
        with self._explained("list", folder), os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        paths = []
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                paths += [Path(entry.path)] if name.fullmatch(entry.name) else []
            elif depth:
                paths += self.files(Path(entry.path), name, depth=depth - 1)
        return paths

    def read(self, path: Path) -> str | None:
        """None if there is no such file."""
        if not os.path.lexists(path):
            return None
        with self._explained("read", path):
            if not path.is_file():  # A pipe would never end.
                raise EarmarkError(f"{self.shown(path)} is not a plain file", way_out="Move it away")
            refuse_above(FILE_BYTES, path.stat().st_size, self.shown(path))
            try:
                return path.read_text(encoding="utf-8-sig")
            except UnicodeDecodeError as error:
                cause = f"{self.shown(path)} is not UTF-8 text (at byte {error.start:,})"
                raise EarmarkError(cause, way_out="Save it as UTF-8") from error

    def read_optional(self, path: Path) -> str:
        """For a file that the work can do without."""
        try:
            return self.read(path) or ""
        except EarmarkError as error:
            self.warn(str(error))
            return ""

    def write(self, path: Path, text: str, *, read_only: bool = False) -> None:
        data = text.encode(errors="replace")
        with self._explained("write", path, unsaved=text):
            for stray in path.parent.glob(f".*{disk.TEMPORARY}"):  # Left by a run that was killed.
                stray.unlink(missing_ok=True)
            if path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data:
                return
            mode = 0o444 if read_only else path.stat().st_mode & 0o777 if path.exists() else 0o666
            disk.write_atomic(path.resolve(), data, mode=mode)
            if read_only and path.stat().st_mode & 0o222:
                self.warn(f"{self.shown(path)} could not be made read-only")

    def move(self, path: Path, target: Path) -> None:
        """The target must be free."""
        with self._explained("move", path), self._explained("write", target):
            disk.make_folder(target.parent, private=False)
            os.rename(path, target)
            disk.sync_folder(target.parent)

    def remove(self, path: Path) -> None:
        with self._explained("remove", path):
            path.unlink(missing_ok=True)

    @contextmanager
    def _explained(self, verb: str, path: Path, *, unsaved: str = "") -> Iterator[None]:
        cannot = f"Cannot {verb} {self.shown(path)}"
        if not self.holds(path) or not (path == self.root or self.holds(path.parent)):
            cause = f"{cannot}: it leads outside the files of {self.root}"
            raise EarmarkError(cause, way_out="Remove the link, or name the real place", unsaved=unsaved)
        try:
            yield
        except OSError as error:
            way_out = (
                "Fix that, or choose another place with --path" if unsaved else "Fix that and run it again"
            )
            raise EarmarkError(f"{cannot}: {error.strerror}", way_out=way_out, unsaved=unsaved) from error


def free_name(pattern: str, path: Path, *, first: int) -> Path:
    """`path` if nothing is there, else the first free name that `pattern` makes from a number."""
    number = first
    while os.path.lexists(path):
        path = path.with_name(pattern.format(number))
        number += 1
    return path
