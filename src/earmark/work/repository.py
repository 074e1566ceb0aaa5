"""earmark's own bare repository, `work.git` in the store.

Each ref is a commit without parents that needs no object of the user's repository:

- `changes/DIGEST` has the changed paths alone, under `base/`, `index/` and `file/`.
- `commits/HEAD` has one file, a pack of the unpushed commits that end at HEAD.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from earmark.model.errors import EarmarkError
from earmark.model.text import one_line
from earmark.store.store import Store
from earmark.system import files
from earmark.work.changes import (
    EXECUTABLE,
    LINK,
    PLAIN,
    SIDES,
    TOTAL_LIMIT,
    Change,
    Version,
    digest_of,
    is_safe_path,
)
from earmark.work.git import Git
from earmark.work.records import is_stored, repository_path

_PACK = "commits.pack"
_SETTINGS = (
    "fastimport.unpackLimit=0",  # Git flushes a pack to the disk, and not a loose object.
    "gc.auto=0",  # It would pack the refs.
    "maintenance.auto=false",
    "core.ignoreCase=false",
    "core.logAllRefUpdates=false",
    "protocol.ext.allow=never",
)


class WorkRepository:
    def __init__(self, store: Store) -> None:
        self._store, self.path = store, repository_path(store)
        self.git = self.git_from(self.path)

    def git_from(self, folder: Path, **variables: str) -> Git:
        """Return a git for this repository that runs in another folder."""
        options = [part for setting in _SETTINGS for part in ("-c", setting)]
        return Git(folder, f"--git-dir={self.path}", "--bare", *options, **variables)

    def refs(self) -> set[str]:
        found = (f"{file.parent.name}/{file.name}" for file in self.path.glob("refs/*/*"))
        return {ref for ref in found if re.fullmatch(r"(changes|commits)/[0-9a-f]+", ref)}

    def size(self) -> int:
        return sum(file.stat().st_size for file in self.path.glob("objects/**/*") if file.is_file())

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Create the repository if need be, and take its own lock: a slow save keeps no record waiting."""
        with files.locked(self._store.local / "work.lock"):
            for folder in ("objects/pack", "refs"):
                files.make_folder(self.path / folder)
            if not (self.path / "HEAD").exists():
                files.write_atomic(self.path / "HEAD", b"ref: refs/heads/unused\n")
            yield

    def write_changes(self, ref: str, changes: list[Change]) -> None:
        self._write(ref, {f"{side}/{c.path}": one for c in changes for side, one in c.versions.items()})

    def write_commits(self, ref: str, pack: bytes) -> None:
        self._write(ref, {_PACK: Version(PLAIN, pack)})

    def read_changes(self, ref: str) -> list[Change]:
        """Return the changes, checked, since they may have been fetched."""
        found: defaultdict[str, dict[str, Version]] = defaultdict(dict)
        for name, version in self.read(ref).items():
            side, _, path = name.partition("/")
            if side not in SIDES or version.mode not in (PLAIN, EXECUTABLE, LINK) or not is_safe_path(path):
                raise _refusal(f"would write to {one_line(path, 80)!r}, which is not a file of the worktree")
            if version.mode == LINK and (not version.data or b"\0" in version.data):
                raise _refusal("is damaged")
            found[path][side] = version
        changes = [Change(path, **versions) for path, versions in sorted(found.items())]
        if ref != f"changes/{digest_of(changes)}":
            raise _refusal("does not match its checksum")
        return changes

    def read_commits(self, ref: str) -> bytes:
        if not (pack := self.read(ref).get(_PACK)):
            raise _refusal("is damaged")
        return pack.data

    def read(self, ref: str) -> dict[str, Version]:
        tree = self.git.tree(f"refs/{ref}")
        # The limit counts a path's base and index once if they are the same.
        if sum(size for _, _, size in tree.values()) > 2 * TOTAL_LIMIT:
            raise _refusal("is larger than earmark ever saves")
        contents = self.git.read(blob for _, blob, _ in tree.values())
        return {name: Version(mode, contents[blob]) for name, (mode, blob, _) in tree.items()}

    def drop(self, refs: Iterable[str]) -> None:
        """Delete the refs, and every object that the others do not need."""
        with self.writing():
            for ref in refs:
                (self.path / "refs" / ref).unlink(missing_ok=True)
            self.git.run("repack", "-a", "-d", "-n", "-q", "--no-write-bitmap-index")
            self.git.run("prune", "--expire=now")
            # With no ref left, repack keeps the old packs. A kill leaves temporary ones.
            for file in list(self.path.glob("objects/pack/*")):
                if not file.name.startswith("pack-") or not self.refs():
                    file.chmod(0o600)
                    file.unlink()

    def _write(self, ref: str, versions: dict[str, Version]) -> None:
        if is_stored(self._store, ref):
            return
        script = [b"commit refs/new\nmark :1\ncommitter earmark <> 0 +0000\ndata 0\n"]
        for name, version in versions.items():
            quoted = re.sub(rb'["\\\n]', lambda match: b"\\%03o" % match[0][0], os.fsencode(name))
            header = b'M %b inline "%b"\ndata %d\n' % (version.mode.encode(), quoted, len(version.data))
            script += [header, version.data, b"\n"]
        # The reset keeps git from writing a ref, whose lock would outlive a kill.
        script.append(b"\nget-mark :1\nreset refs/new\n\ndone\n")
        with self.writing():
            try:
                commit = self.git.run("fast-import", "--quiet", "--done", stdin=b"".join(script))
            finally:
                for leftover in [*self.path.glob("fast_import_crash_*"), *self.path.glob("objects/*/tmp_*")]:
                    leftover.unlink()
            files.write_atomic(self.path / "refs" / ref, commit)


def _refusal(reason: str) -> EarmarkError:
    return EarmarkError(
        f"The saved work {reason}", way_out="Nothing was changed. Pause again where the work was done"
    )
