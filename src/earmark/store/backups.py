"""Which backup is a project's. Each store has its own, and a new store takes over that of a deleted one."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from earmark.git.repository import commit_of
from earmark.git.run import ask_git
from earmark.model.records import Snapshot
from earmark.store.backup import ID_FILE, Backup, read_or_empty
from earmark.store.catalog import read_record
from earmark.store.codec import UnreadableError
from earmark.store.location import Location
from earmark.system import files, paths

_OWNER_FILE = "owner.json"


class Owner(Struct, frozen=True, kw_only=True):
    """The project that a backup is of. Paths are bytes, since they need not be valid Unicode."""

    store: bytes
    root: bytes
    remote: str = ""
    first_commit: str = ""
    """Only looked up if there is no remote."""
    config_time: int = 0
    """Of git's config file, when the remote was read from it."""
    since: int = 0
    """When the backup was begun, in seconds."""


class Backups:
    """The backups in the data folder, as one project's store sees them."""

    def __init__(self, location: Location) -> None:
        self._location, self._store = location, location.store
        git_folder = location.git_folder
        self._root = git_folder.parent if git_folder and git_folder.name == ".git" else location.root

    def own(self) -> Backup | None:
        """Return the store's backup, which need not exist. A copy of a whole project has none yet."""
        if not (backup_id := _id_of(self._store)):
            return None
        folder = _folder() / backup_id
        owner = _owner_of(folder)
        if owner and owner.store != os.fsencode(self._store) and _is_in_use(folder, owner):
            return None
        return Backup(self._store, folder)

    def update(self, *, thorough: bool = False) -> None:
        """Bring the store's backup up to date, or begin one. Call it with the store's lock."""
        backup = self.own()
        if not backup:
            if not (self._store / "records").is_dir():
                return
            backup = Backup(self._store, _folder() / os.urandom(8).hex())
            files.make_folder(backup.folder, durable=False)
            files.write_atomic(self._store / ID_FILE, backup.folder.name.encode())
        known = _owner_of(backup.folder)
        if (owner := self._describe(known)) != known:
            files.write_atomic(backup.folder / _OWNER_FILE, msgspec.json.encode(owner), durable=False)
        backup.update(thorough=thorough)

    def left_behind(self) -> list[Backup]:
        """Return the backups of this project's deleted stores, if the store is new or not there at all."""
        if _id_of(self._store):
            return []
        owners = {folder: _owner_of(folder) for folder in sorted(_folder().glob("*"))}
        orphans = {f: owner for f, owner in owners.items() if owner and not _is_in_use(f, owner)}
        if not orphans:
            return []
        here = self._describe(None)
        found = [f for f, owner in orphans.items() if owner.root == here.root and self._was_here(owner, here)]
        if not found and here.remote:
            clones = [folder for folder, owner in orphans.items() if owner.remote == here.remote]
            found = [folder for folder in clones if self._is_clone_of(folder, orphans[folder])]
        return [Backup(self._store, folder) for folder in found]

    def _was_here(self, owner: Owner, here: Owner) -> bool:
        """Return whether a project that was in this folder is this one."""
        if owner.remote:
            return owner.remote == here.remote
        commit, committed = self._first_commit()
        if owner.first_commit:
            return owner.first_commit == commit
        return not commit or committed >= owner.since  # It had no history then, so any must be younger.

    def _is_clone_of(self, folder: Path, owner: Owner) -> bool:
        """Return whether this project is a clone of the backup's.

        Projects that were cloned from one starter may share a remote, but not a name or their commits.
        """
        if Path(os.fsdecode(owner.root)).name == self._root.name:
            return True
        for path in sorted(folder.glob("records/*/*.json"), key=lambda path: path.name, reverse=True):
            with suppress(UnreadableError):
                record = read_record(path)
                if isinstance(record, Snapshot) and record.git and record.git.head:
                    return bool(commit_of(self._root, record.git.head))
        return False

    def _describe(self, known: Owner | None) -> Owner:
        """Return the project as it is now. git is asked only if its answers may have changed."""
        remote = first_commit = ""
        config_time = 0
        if git_folder := self._location.git_folder:
            with suppress(OSError):
                config_time = (git_folder / "config").stat().st_mtime_ns
            if known and known.config_time == config_time and (known.remote or known.first_commit):
                remote, first_commit = known.remote, known.first_commit
            elif not (remote := self._remote()):
                first_commit, _ = self._first_commit()
        return Owner(
            store=os.fsencode(self._store),
            root=os.fsencode(self._root),
            remote=remote,
            first_commit=first_commit,
            config_time=config_time,
            since=known.since if known else int(time.time()),
        )

    def _remote(self) -> str:
        """Return the address of `origin`, or else of the first remote, the same over ssh and https."""
        lines = (ask_git(self._root, "config", "--get-regexp", r"^remote\..*\.url$") or "").splitlines()
        urls = dict(line.partition(" ")[::2] for line in lines)
        url = urls.get("remote.origin.url") or next(iter(urls.values()), "")
        if url.startswith("."):
            url = os.path.normpath(self._root / url)
        address = re.sub(r"^(\w+://)?([^/]*@)?", "", url)  # The user's name may come with a token.
        return address.replace(":", "/").rstrip("/").removesuffix(".git").rstrip("/")

    def _first_commit(self) -> tuple[str, int]:
        """Return its hash and its time; nothing outside git, or before the first commit."""
        if not self._location.git_folder:
            return "", 0
        found = ask_git(self._root, "rev-list", "--max-parents=0", "--first-parent", "--timestamp", "HEAD")
        committed, _, commit = (found or "0").partition(" ")
        return commit, int(committed)


def _folder() -> Path:
    return Path(paths.data_folder(), "backups")


def _id_of(store: Path) -> str:
    backup_id = read_or_empty(store / ID_FILE).decode(errors="replace")
    return backup_id if re.fullmatch(r"[0-9a-f]{16}", backup_id) else ""


def _owner_of(folder: Path) -> Owner | None:
    try:
        return msgspec.json.decode(read_or_empty(folder / _OWNER_FILE), type=Owner)
    except ValueError:
        return None


def _is_in_use(folder: Path, owner: Owner) -> bool:
    return _id_of(Path(os.fsdecode(owner.store))) == folder.name
