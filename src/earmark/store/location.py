"""Where a project is, and where its store lies."""

import os
from hashlib import blake2b
from pathlib import Path

from msgspec import Struct

from earmark.git.run import ask_git
from earmark.model.errors import EarmarkError, Warn
from earmark.system import paths

FOLDER = ".earmark"
_MARKERS = (FOLDER, ".obsidian")


class Location(Struct, frozen=True, kw_only=True):
    root: Path
    """The top of this worktree, or the project's root outside git."""
    store: Path
    worktree: str = ""
    """What snapshots call this worktree."""
    git_folder: Path | None = None
    """The git folder that all worktrees share."""
    waiting: Path | None = None
    """Where hooks save until a command has made `.earmark/`."""

    def owns(self, started_in: str) -> bool:
        """Whether a session that started there is this worktree's, not a neighbour's or a nested one's."""
        folder = real(Path(started_in))
        if not started_in or not folder.is_dir() or not folder.is_relative_to(self.root):
            return False
        below = [
            step for step in (folder, *folder.parents) if step != self.root and step.is_relative_to(self.root)
        ]
        if any((step / ".git").exists() for step in below):
            return False
        return bool(self.git_folder) or _root_outside_git(folder) == self.root


def real(path: Path) -> Path:
    """One spelling per folder. On Windows that also settles the drive's case and the long-path prefix."""
    spelling = str(path).replace("\\\\?\\UNC\\", "\\\\", 1).removeprefix("\\\\?\\")
    return Path(os.path.realpath(spelling))


def locate(folder: Path, warn: Warn) -> Location:
    folder = real(folder)
    if not folder.is_dir():
        raise EarmarkError(f"There is no folder {folder}", way_out="Check the path")
    chosen = os.environ.get("EARMARK_DIR")
    found = ask_git(folder, "rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-common-dir")
    if found:
        root, own, common = (real(folder / line) for line in found.split("\n")[-3:])
    else:
        root, own, common = _root_outside_git(folder), None, None
    if chosen:
        # Such a store may serve several projects, so only the path tells their worktrees apart.
        return Location(
            root=root, store=real(Path(chosen).expanduser()), worktree=str(root), git_folder=common
        )

    key = blake2b(os.fsencode(root), digest_size=8).hexdigest()
    waiting = Path(paths.data_folder(), "projects", key)
    if not own or not common:
        return Location(root=root, store=root / FOLDER, waiting=waiting)
    main = common.parent if common.name == ".git" else root
    kept = next((top / FOLDER for top in dict.fromkeys([main, root]) if _has_own_store(top, warn)), None)
    return Location(
        root=root,
        store=kept or common / "earmark",
        worktree="" if own == common else own.name,
        git_folder=common,
        waiting=waiting if waiting.is_dir() else None,
    )


def _has_own_store(root: Path, warn: Warn) -> bool:
    if not (root / FOLDER).is_dir():
        return False
    if ask_git(root, "ls-files", "--", f":(icase){FOLDER}") != "":
        warn(f"Ignoring {root / FOLDER}: git tracks it, so anyone who can commit could plant rules there")
        return False
    return True


def _root_outside_git(folder: Path) -> Path:
    home = real(Path.home())
    for candidate in (folder, *folder.parents):
        if home.is_relative_to(candidate):
            break
        if any((candidate / marker).is_dir() for marker in _MARKERS):
            return candidate
    return folder
