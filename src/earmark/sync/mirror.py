"""The private bare repository through which records are exchanged. Nothing in it is ever checked out."""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from subprocess import CompletedProcess

from msgspec import Struct

from earmark.git.run import ask_git, run_git, running_git
from earmark.model.errors import EarmarkError
from earmark.model.limits import MIB
from earmark.store.purge import remove_tree

_REFS = "refs/earmark/"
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
_OTHER_HASH_MESSAGES = (b"mismatched algorithms", b"hash algorithm", b"object format")
_CONNECTION_SETTINGS = r"^(core\.(sshcommand|askpass|gitproxy)$|(credential|http|protocol|ssh|url)\.)"
_PLAIN_FILE_MODE = "100644"
COMMITTER = "earmark <>"
_GIT_OPTIONS = (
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

    def __init__(self, path: Path, url: str, project_root: Path) -> None:
        # git runs in the project's root, where the paths in the project's settings start.
        self._path, self._url, self._root = path, url, project_root
        self._options = (f"--git-dir={path}", *_GIT_OPTIONS)
        self._init_options: list[str] = []

    def keys(self, prefix: str) -> list[str]:
        """Return the keys on the remote that start with `prefix`."""
        self._prepare()
        done = self._connect("ls-remote", "--refs", "--", self._url, f"{_REFS}{prefix}*")
        if done.returncode:
            raise RemoteError("reach the remote", done.stderr)
        return sorted(re.findall(rf"\t{_REFS}([\w.-]+)$", done.stdout.decode(errors="replace"), re.MULTILINE))

    @contextmanager
    def fetching(self, key: str) -> Iterator[Callable[[], str]]:
        """Start a fetch, and yield a function that waits for the remote's commit.

        That is an empty string if the remote has nothing under this key.
        """

        def wait() -> str:
            _, stderr = git.communicate()
            failed = git.returncode
            if failed and self._change_hash_if_asked(stderr):
                again = self._connect(*fetch)
                failed, stderr = again.returncode, again.stderr
            if not failed:
                return (self._path / "FETCH_HEAD").read_bytes().split()[0].decode()
            if b"couldn't find remote ref" in stderr:
                return ""
            raise RemoteError("reach the remote", stderr)

        self._prepare()
        fetch = ("fetch", "--no-tags", "--quiet", "--", self._url, f"+{_REFS}{key}:{_FETCHED}")
        with running_git(self._root, *self._options, *fetch, **self.project_settings) as git:
            yield wait

    def origins(self, commit: str) -> set[str]:
        """Return the digests of the code's `origin` on the machines that pushed this history."""
        messages = self._git("log", "--format=%B", commit).decode(errors="replace") if commit else ""
        return set(re.findall(r"^Origin: (\w+)$", messages, re.MULTILINE))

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

    def commit(
        self, parent: str, added: Iterable[tuple[str, bytes]], kept: Iterable[RemoteFile], origins: set[str]
    ) -> str:
        """Commit the parent's tree with `added` and `kept` in it. An empty parent starts a new history."""
        message = "Sync\n\n" + "".join(f"Origin: {origin}\n" for origin in sorted(origins) if origin)
        header = f"commit {_OUTGOING}\nmark :1\ncommitter {COMMITTER} now\n"
        script = [f"{header}data {len(message.encode())}\n{message}\n".encode()]
        if parent:
            script.append(f"from {parent}\n".encode())
        for file in kept:
            script.append(f"M {_PLAIN_FILE_MODE} {file.blob} {file.path}\n".encode())
        for path, data in added:
            script += [f"M {_PLAIN_FILE_MODE} inline {path}\ndata {len(data)}\n".encode(), data, b"\n"]
        script.append(b"\nget-mark :1\ndone\n")
        options = ("--quiet", "--force", "--done", "--date-format=now")
        return self._git("fast-import", *options, stdin=b"".join(script)).decode().strip()

    def push(self, key: str, commit: str, expected: str) -> bool:
        """Push `commit` if the remote is still at `expected`. Return False if it must be fetched again."""
        lease = f"--force-with-lease={_REFS}{key}:{expected}"
        options = ("--quiet", "--no-verify", "--no-signed", "--no-follow-tags", lease)
        done = self._connect("push", *options, "--", self._url, f"{commit}:{_REFS}{key}")
        if done.returncode and self._change_hash_if_asked(done.stderr):
            return False
        if done.returncode and not any(message.encode() in done.stderr for message in _LOST_RACE_MESSAGES):
            raise RemoteError("push to the remote", done.stderr)
        return not done.returncode

    def discard(self) -> None:
        with suppress(OSError):
            (self._path / "ready").unlink(missing_ok=True)  # First, so that no half of it is used.
            remove_tree(self._path)

    def _connect(self, *arguments: str) -> CompletedProcess[bytes]:
        return run_git(
            self._root, *self._options, *arguments, stdin=b"", timeout=None, **self.project_settings
        )

    @cached_property
    def project_settings(self) -> dict[str, str]:
        """The project's settings for reaching a remote, as variables: a command line would show a token."""
        query = ("config", "--null", "--get-regexp", _CONNECTION_SETTINGS)
        if not (listed := ask_git(self._root, *query)):
            return {}
        settings = listed.split("\0")[:-1]
        # The mirror has the user's own settings already, and a header or a helper must not come twice.
        for known in (ask_git(self._root, f"--git-dir={self._path}", *query) or "").split("\0"):
            if known in settings:
                settings.remove(known)
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
        for number, setting in enumerate(settings, first):
            name, has_value, value = setting.partition("\n")
            variables[f"GIT_CONFIG_KEY_{number}"] = name
            variables[f"GIT_CONFIG_VALUE_{number}"] = value if has_value else "true"
        return variables

    def _change_hash_if_asked(self, stderr: bytes) -> bool:
        """Start the mirror anew if git says that the remote has the other hash, SHA-1 or SHA-256."""
        if self._init_options or not any(message in stderr for message in _OTHER_HASH_MESSAGES):
            return False
        is_sha1 = self._git("rev-parse", "--show-object-format").strip() == b"sha1"
        self._init_options = ["--object-format=sha256" if is_sha1 else "--object-format=sha1"]
        self.discard()
        self._prepare()
        return True

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """Run a local git command. If it fails, discard the mirror so that the next sync starts clean."""
        done = run_git(self._root, *self._options, *arguments, stdin=stdin)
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
            self._git("init", "--quiet", "--bare", "--template=", *self._init_options)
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
