"""The private bare repository through which records are exchanged. Nothing in it is ever checked out."""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import CompletedProcess

from msgspec import Struct

from earmark.git.run import run_git, running_git
from earmark.model.errors import EarmarkError
from earmark.model.limits import MIB
from earmark.store.purge import remove_tree

_FETCHED = "refs/fetched"
_OUTGOING = "refs/outgoing"
_BATCH_BYTES = 32 * MIB
_LOST_RACE_MESSAGES = (
    "stale info",
    "cannot lock ref",
    "failed to update ref",
    "incorrect old value",
    "already exists",
)
_PLAIN_FILE_MODE = "100644"
_GIT_OPTIONS = (
    "--git-dir=.",  # Keeps git from falling back on the user's repository around the mirror.
    *("-c", "protocol.ext.allow=never"),
    *("-c", "gc.autoDetach=false"),
    *("-c", "maintenance.autoDetach=false"),
)


class RemoteFile(Struct, frozen=True, gc=False):
    """A file in the remote's tree."""

    path: str
    blob: str
    size: int
    is_plain: bool


class RemoteError(EarmarkError):
    def __init__(self, action: str, stderr: bytes) -> None:
        lines = [
            line.removeprefix("fatal: ").strip() for line in stderr.decode(errors="replace").splitlines()
        ]
        reasons = [line for line in lines if line and not line.startswith(("To ", "hint:"))]
        reason = reasons[0] if reasons else "git failed"
        reason = re.sub(r"://[^/@\s]+@", "://", reason)  # A URL may hold a password.
        super().__init__(
            f"Cannot {action}: {reason.rstrip('.')}", way_out="Nothing is lost; fix that and sync again"
        )


class Mirror:
    """A local copy of one project's ref on the remote. Use it from one process at a time."""

    def __init__(self, path: Path, url: str, key: str) -> None:
        self._path, self._url, self._ref = path, url, f"refs/earmark/{key}"

    @contextmanager
    def fetching(self) -> Iterator[Callable[[], str]]:
        """Start a fetch, and yield a function that waits for the remote's commit.

        That is an empty string if the remote has nothing for this project.
        """

        def wait() -> str:
            _, stderr = git.communicate()
            if git.returncode == 0:
                return (self._path / "FETCH_HEAD").read_bytes().split()[0].decode()
            if b"couldn't find remote ref" in stderr:
                return ""
            raise RemoteError("reach the remote", stderr)

        self._prepare()
        fetch = ("fetch", "--no-tags", "--quiet", "--", self._url, f"+{self._ref}:{_FETCHED}")
        with running_git(self._path, *_GIT_OPTIONS, *fetch) as git:
            yield wait

    def files(self, commit: str) -> list[RemoteFile]:
        listing = self._git("ls-tree", "-r", "-l", "-z", commit) if commit else b""
        found = []
        for line in filter(None, os.fsdecode(listing).split("\0")):
            facts, _, path = line.partition("\t")
            mode, _, blob, size = facts.split()
            found.append(RemoteFile(path, blob, int(size) if size.isdigit() else 0, mode == _PLAIN_FILE_MODE))
        return found

    def read(self, files: list[RemoteFile]) -> Iterator[tuple[RemoteFile, bytes]]:
        """Yield each file with its contents."""
        for batch in _batches(files):
            blobs = "".join(f"{file.blob}\n" for file in batch)
            output = io.BytesIO(self._git("cat-file", "--batch", stdin=blobs.encode()))
            for file in batch:
                output.readline()  # git puts a header before each blob, and a newline after it.
                yield file, output.read(file.size)
                output.readline()

    def commit(self, parent: str, added: Iterable[tuple[str, bytes]], kept: Iterable[RemoteFile] = ()) -> str:
        """Commit the parent's tree with `added` and `kept` in it. An empty parent starts a new history."""
        script = [f"commit {_OUTGOING}\nmark :1\ncommitter earmark <> now\ndata 4\nSync\n".encode()]
        if parent:
            script.append(f"from {parent}\n".encode())
        for file in kept:
            script.append(f"M {_PLAIN_FILE_MODE} {file.blob} {file.path}\n".encode())
        for path, data in added:
            script += [f"M {_PLAIN_FILE_MODE} inline {path}\ndata {len(data)}\n".encode(), data, b"\n"]
        script.append(b"\nget-mark :1\ndone\n")
        options = ("--quiet", "--force", "--done", "--date-format=now")
        return self._git("fast-import", *options, stdin=b"".join(script)).decode().strip()

    def push(self, commit: str, expected: str) -> bool:
        """Push `commit` if the remote is still at `expected`. Return False if someone else pushed first."""
        lease = f"--force-with-lease={self._ref}:{expected}"
        options = ("--quiet", "--no-verify", "--no-signed", "--no-follow-tags", lease)
        done = self._run("push", *options, "--", self._url, f"{commit}:{self._ref}")
        if done.returncode and not any(message.encode() in done.stderr for message in _LOST_RACE_MESSAGES):
            raise RemoteError("push to the remote", done.stderr)
        return not done.returncode

    def discard(self) -> None:
        with suppress(OSError):
            remove_tree(self._path)

    def _run(self, *arguments: str, stdin: bytes = b"") -> CompletedProcess[bytes]:
        return run_git(self._path, *_GIT_OPTIONS, *arguments, stdin=stdin)

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """Run a local git command. If it fails, discard the mirror so that the next sync starts clean."""
        done = self._run(*arguments, stdin=stdin)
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


def _batches(files: list[RemoteFile]) -> Iterator[list[RemoteFile]]:
    """Split the files into groups that are small enough to hold in memory."""
    batch, size = [], 0
    for file in files:
        batch.append(file)
        size += file.size
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
