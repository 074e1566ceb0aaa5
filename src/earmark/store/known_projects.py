"""The user's projects that have a store: one file each in the data folder, so writers need no lock."""

import os
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

import msgspec
from msgspec import Struct

from earmark.model.errors import Warn
from earmark.store.location import Location
from earmark.system import files, paths


class Entry(Struct, frozen=True, kw_only=True):
    key: str
    # Bytes, since a folder's name need not be valid Unicode.
    root: bytes
    store: bytes
    worktree: str
    missed: bool = False
    """Whether the user was told that it is gone. The entry stays, as its disk may only be unplugged."""

    @property
    def paths(self) -> tuple[Path, Path]:
        return Path(os.fsdecode(self.root)), Path(os.fsdecode(self.store))


def entry_of(location: Location, store: Path) -> Entry:
    """Return the project's entry. Worktrees share one, as do projects with the same `$EARMARK_DIR`."""
    root, worktree, known_by = location.root, location.worktree, store
    if not os.environ.get("EARMARK_DIR"):
        if location.git_folder and location.git_folder.name == ".git":
            root, worktree = location.git_folder.parent, ""
        # By the root where possible: the store moves when a command adopts what the hooks saved.
        known_by = location.git_folder if location.git_folder and location.git_folder.name != ".git" else root
    key = blake2b(os.fsencode(known_by), digest_size=8).hexdigest()
    return Entry(key=key, root=os.fsencode(root), store=os.fsencode(store), worktree=worktree)


def remember(entry: Entry) -> None:
    """Write the entry if possible. A sandbox may allow writes to the project but not to the home folder."""
    path = _folder() / f"{entry.key}.json"
    with suppress(OSError, UnicodeError):
        data = msgspec.json.encode(entry)
        if not path.is_file() or path.read_bytes() != data:
            files.write_atomic(path, data)


def forget(entry: Entry) -> None:
    (_folder() / f"{entry.key}.json").unlink(missing_ok=True)


def entries(warn: Warn) -> list[Entry]:
    found = []
    for path in sorted(_folder().glob("*.json")):
        try:
            found.append(msgspec.json.decode(path.read_bytes(), type=Entry))
        except ValueError as error:
            warn(f"Skipping {path}, which is damaged ({error}). The next pause in its project repairs it")
    return found


def _folder() -> Path:
    return Path(paths.data_folder(), "register")
