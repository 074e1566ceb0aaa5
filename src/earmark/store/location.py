"""Where a project is, and where its store lies."""

import os
import sys
from hashlib import blake2b
from pathlib import Path

from msgspec import Struct

from earmark.git.run import ask_git, find_git
from earmark.model.errors import EarmarkError, Warn
from earmark.system import files, paths

FOLDER = ".earmark"
_ROOT_MARKERS = (FOLDER, ".obsidian")


class Location(Struct, frozen=True, kw_only=True):
    root: Path
    """The top of this worktree, or the project's root outside git."""
    store: Path
    worktree: str = ""
    """What snapshots call this worktree."""
    git_folder: Path | None = None
    """The git folder that all worktrees share."""
    hook_store: Path | None = None
    """Where hooks save until a command has made `.earmark/`."""

    def owns(self, started_in: str) -> bool:
        """Return whether a session that started there is this worktree's, and not a nested one's."""
        folder = real(Path(started_in))
        if not started_in or not folder.is_dir() or not folder.is_relative_to(self.root):
            return False
        for ancestor in (folder, *folder.parents):
            if ancestor == self.root:
                break
            if (ancestor / ".git").exists():
                return False
        return bool(self.git_folder) or _root_outside_git(folder) == self.root


def cache_name(location: Location) -> str:
    """Return a file name for a cache of the project that lies outside it. Its worktrees share the name."""
    project = os.fsencode(location.git_folder or location.root) + b"\0" + os.fsencode(location.store)
    return blake2b(project, digest_size=8).hexdigest()


def real(path: Path) -> Path:
    """Resolve links. On Windows, also normalize the drive's case and drop the long-path prefix."""
    spelling = str(path).replace("\\\\?\\UNC\\", "\\\\", 1).removeprefix("\\\\?\\")
    return Path(os.path.realpath(spelling))


def locate(folder: Path, warn: Warn) -> Location:
    """Find the project that contains `folder`, and its store."""
    folder = real(folder)
    if not folder.is_dir():
        raise EarmarkError(f"There is no folder {folder}", way_out="Check the path")
    root, worktree, git_folder = _find_repository(folder) or (_root_outside_git(folder), "", None)
    if chosen := os.environ.get("EARMARK_DIR"):
        # Such a store may serve several projects, so only the path tells their worktrees apart.
        store = real(Path(chosen).expanduser())
        return Location(root=root, store=store, worktree=str(root), git_folder=git_folder)

    key = blake2b(os.fsencode(root), digest_size=8).hexdigest()
    hook_store = Path(paths.data_folder(), "projects", key)
    if not git_folder:
        return Location(root=root, store=root / FOLDER, hook_store=hook_store)
    main_root = git_folder.parent if git_folder.name == ".git" else root
    own_stores = (top / FOLDER for top in dict.fromkeys([main_root, root]) if _has_own_store(top, warn))
    return Location(
        root=root,
        store=next(own_stores, git_folder / "earmark"),
        worktree=worktree,
        git_folder=git_folder,
        hook_store=hook_store if hook_store.is_dir() else None,
    )


def adopt(hook_store: Path, store: Path) -> None:
    """Move what hooks saved in the user's data folder into the project's own store.

    It copies before it deletes, and a new store appears all at once, so a crash hides nothing.
    """
    import shutil

    with files.locked(hook_store.with_suffix(".lock")), files.locked(hook_store / "local" / "lock"):
        target = store if store.is_dir() else store.with_name(store.name + files.TEMPORARY)
        for folder in ("records", "local", "work.git"):
            for file in (hook_store / folder).rglob("*"):
                copy = target / file.relative_to(hook_store)
                if file.is_file() and file.name != "lock" and not copy.exists():
                    files.write_atomic(copy, file.read_bytes())
        if target != store and target.is_dir():
            os.replace(target, store)
            files.sync_folder(store.parent)
        shutil.rmtree(hook_store, ignore_errors=True)


def _find_repository(folder: Path) -> tuple[Path, str, Path] | None:
    """Return the worktree's root, its name, and the git folder that all worktrees share."""
    if _is_plain_repository(folder):
        return folder, "", folder / ".git"
    found = ask_git(folder, "rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-common-dir")
    if not found:
        return None
    root, own, common = (real(folder / line) for line in found.split("\n")[-3:])
    return root, "" if own == common else own.name, common


def _is_plain_repository(folder: Path) -> bool:
    """Return whether this is plainly the top of the user's own main worktree, without asking git."""
    git_folder = folder / ".git"
    if sys.platform == "win32" or git_folder.is_symlink() or not find_git():
        return False
    try:
        names = set(os.listdir(git_folder))
        config = (git_folder / "config").read_bytes().lower()
        # git refuses a repository that someone else owns.
        is_own = folder.stat().st_uid == git_folder.stat().st_uid == os.geteuid()
    except OSError:
        return False
    is_complete = {"HEAD", "objects", "refs"} <= names
    is_redirected = "commondir" in names or b"worktree" in config or b"bare = false" not in config
    return is_own and is_complete and not is_redirected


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
        if any((candidate / marker).is_dir() for marker in _ROOT_MARKERS):
            return candidate
    return folder
