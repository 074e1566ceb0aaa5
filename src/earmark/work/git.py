"""Running git on bytes, since neither a file's name nor its contents need be text."""

import errno
import io
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from earmark.git.run import run_git
from earmark.model.errors import EarmarkError

# Fetched commits could hold the very scripts that the user's hooks run.
_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")


class Git:
    def __init__(self, folder: Path, *options: str, **variables: str) -> None:
        self.folder, self._options, self._variables = folder, options, variables

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """Return what git prints, or raise with its reason."""
        done = run_git(self.folder, *self._options, *arguments, stdin=stdin, timeout=None, **self._variables)
        if done.returncode:
            lines = [line.strip() for line in done.stderr.decode(errors="replace").splitlines()]
            reason = re.sub(r"^(fatal|error): |(?<=://)[^/@\s]+@", "", " ".join(lines[:2])).rstrip(".")
            if "Out of diskspace" in reason or os.strerror(errno.ENOSPC) in reason:
                reason = os.strerror(errno.ENOSPC)
            raise EarmarkError(f"`git {arguments[0]}` failed: {reason}", way_out="Fix that and try again")
        return done.stdout

    def ask(self, *arguments: str) -> str | None:
        """Return what a query prints, or None if it fails."""
        try:
            return os.fsdecode(self.run(*arguments)).rstrip("\n")
        except EarmarkError:
            return None

    def commit_of(self, revision: str) -> str:
        return self.ask("rev-parse", "--quiet", "--verify", f"{revision}^{{commit}}") or ""

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", older, newer) is not None

    def tree(self, commit: str) -> dict[str, tuple[str, str, int]]:
        """Return the mode, id and size of each of a commit's files, by path."""
        found = {}
        for line in os.fsdecode(self.run("ls-tree", "-rlz", commit) if commit else b"").split("\0")[:-1]:
            facts, _, path = line.partition("\t")
            mode, _, blob, size = facts.split()
            found[path] = mode, blob, int(size) if size.isdigit() else 0
        return found

    def sizes(self, ids: Iterable[str]) -> dict[str, int]:
        rows = map(bytes.split, self._cat("--batch-check", ids).splitlines())
        return {row[0].decode(): int(row[2]) for row in rows if len(row) == 3}

    def read(self, ids: Iterable[str]) -> dict[str, bytes]:
        """Return the contents of these objects, by id."""
        output, found = io.BytesIO(self._cat("--batch", ids)), {}
        while header := output.readline().split():
            if len(header) != 3:
                raise EarmarkError(
                    f"{self.folder} lacks object {header[0].decode()}", way_out="Run `git fsck`"
                )
            found[header[0].decode()] = output.read(int(header[2]))
            output.readline()
        return found

    def _cat(self, option: str, ids: Iterable[str]) -> bytes:
        lines = "".join(f"{one}\n" for one in set(ids))
        return self.run("cat-file", option, stdin=lines.encode()) if lines else b""


def users_git(root: Path, **variables: str) -> Git:
    return Git(root, *_NO_HOOKS, **variables)


@contextmanager
def with_pack(root: Path, pack: bytes, *, objects: Path | None) -> Iterator[Git]:
    """Yield a git that sees the pack and the `objects` folder, and writes nothing to the repository."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "info").mkdir()
        Path(scratch, "info", "alternates").write_bytes(os.fsencode(objects or ""))
        git = users_git(root, GIT_OBJECT_DIRECTORY=scratch)
        if pack:
            git.run("index-pack", "--stdin", stdin=pack)
        yield git
