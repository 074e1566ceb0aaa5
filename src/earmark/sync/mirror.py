"""The private bare repository through which records are exchanged. Nothing in it is ever checked out."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from earmark.git.run import run_git
from earmark.model.errors import EarmarkError
from earmark.model.limits import MIB

_FETCHED = "refs/fetched"
_OUTGOING = "refs/outgoing"
_READ_AT_ONCE = 32 * MIB
_RACES = ("stale info", "cannot lock ref", "failed to update ref", "incorrect old value", "already exists")
_PLAIN_FILE = "100644"


class Entry(Struct, frozen=True, gc=False):
    """A file in the remote's tree."""

    path: str
    blob: str
    size: int
    is_plain: bool


class RemoteError(EarmarkError):
    def __init__(self, doing: str, said: bytes) -> None:
        lines = [line.removeprefix("fatal: ").strip() for line in said.decode(errors="replace").splitlines()]
        reason = next(
            (line for line in lines if line and not line.startswith(("To ", "hint:"))), "git failed"
        )
        reason = re.sub(r"://[^/@\s]+@", "://", reason)
        super().__init__(
            f"Cannot {doing}: {reason.rstrip('.')}", way_out="Nothing is lost; mend that and sync again"
        )


class Mirror:
    """Use it from one process at a time."""

    def __init__(self, path: Path, url: str, key: str) -> None:
        self._path, self._url, self._ref = path, url, f"refs/earmark/{key}"

    def fetch(self) -> str:
        """The remote's commit; empty if it has none for this project."""
        self._prepare()
        refspec = f"+{self._ref}:{_FETCHED}"
        done = run_git(self._path, *self._own, "fetch", "--no-tags", "--quiet", "--", self._url, refspec)
        if done.returncode and b"couldn't find remote ref" in done.stderr:
            return ""
        if done.returncode:
            raise RemoteError("reach the remote", done.stderr)
        return (self._path / "FETCH_HEAD").read_bytes().split()[0].decode()

    def entries(self, commit: str) -> list[Entry]:
        listing = self._git("ls-tree", "-r", "-l", "-z", commit) if commit else b""
        found = []
        for line in filter(None, os.fsdecode(listing).split("\0")):
            facts, _, path = line.partition("\t")
            mode, _, blob, size = facts.split()
            found.append(Entry(path, blob, int(size) if size.isdigit() else 0, mode == _PLAIN_FILE))
        return found

    def read(self, entries: list[Entry]) -> Iterator[tuple[Entry, bytes]]:
        start = 0
        while start < len(entries):
            end, size = start, 0
            while end < len(entries) and size < _READ_AT_ONCE:
                size, end = size + entries[end].size, end + 1
            batch, start, at = entries[start:end], end, 0
            data = self._git("cat-file", "--batch", stdin="".join(f"{e.blob}\n" for e in batch).encode())
            for entry in batch:
                at = data.index(b"\n", at) + 1
                yield entry, data[at : at + entry.size]
                at += entry.size + 1

    def commit(self, parent: str, files: Iterable[tuple[str, bytes]], kept: Iterable[Entry] = ()) -> str:
        """The parent's tree with these files added. Without a parent, a new history that has `kept` too."""
        script = [f"commit {_OUTGOING}\nmark :1\ncommitter earmark <> now\ndata 4\nSync\n".encode()]
        script += [f"from {parent}\n".encode()] if parent else []
        script += [f"M {_PLAIN_FILE} {entry.blob} {entry.path}\n".encode() for entry in kept]
        for path, data in files:
            script += [f"M {_PLAIN_FILE} inline {path}\ndata {len(data)}\n".encode(), data, b"\n"]
        script.append(b"\nget-mark :1\ndone\n")
        options = ("--quiet", "--force", "--done", "--date-format=now")
        return self._git("fast-import", *options, stdin=b"".join(script)).decode().strip()

    def push(self, commit: str, expected: str) -> bool:
        """False if somebody else pushed first."""
        lease = f"--force-with-lease={self._ref}:{expected}"
        options = ("--quiet", "--no-verify", "--no-signed", "--no-follow-tags", lease)
        done = run_git(self._path, *self._own, "push", *options, "--", self._url, f"{commit}:{self._ref}")
        if done.returncode and not any(race.encode() in done.stderr for race in _RACES):
            raise RemoteError("push to the remote", done.stderr)
        return not done.returncode

    def discard(self) -> None:
        with suppress(OSError):
            remove_tree(self._path)

    @property
    def _own(self) -> tuple[str, ...]:
        # Naming the git folder keeps git from falling back on the user's repository around it.
        settings = ("protocol.ext.allow=never", "gc.autoDetach=false", "maintenance.autoDetach=false")
        return "--git-dir=.", *(word for setting in settings for word in ("-c", setting))

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        done = run_git(self._path, *self._own, *arguments, stdin=stdin)
        if done.returncode:
            self.discard()
            raise RemoteError(f"use {self._path}", done.stderr)
        return done.stdout

    def _prepare(self) -> None:
        # A run that was killed may have left the repository half made, or locked.
        ready = self._path / "ready"
        if not ready.exists() or any(self._path.glob("*.lock")) or any(self._path.glob("refs/*.lock")):
            self.discard()
            self._path.mkdir(0o700, parents=True)
            self._git("init", "--quiet", "--bare", "--template=")
            ready.touch()


def remove_tree(folder: Path) -> None:
    """git makes its objects read-only, and Windows does not delete such a file."""
    for file in folder.rglob("*"):
        if not file.is_symlink() and file.is_file() and not file.stat().st_mode & 0o200:
            file.chmod(0o600)
    shutil.rmtree(folder)
