"""A changed file in its three versions, and reading one from the disk."""

import hashlib
import os
import re
import stat
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from earmark.model.limits import MIB

FILE_LIMIT = 10 * MIB
TOTAL_LIMIT = 100 * MIB
PLAIN, EXECUTABLE, LINK = "100644", "100755", "120000"
SIDES = ("base", "index", "file")

# File systems take `.GIT`, `.git.`, `git~1` and `.git` with invisible marks for `.git`.
_GIT_FOLDER = re.compile(r"(?i)(\.git|git~1|\.earmark)[. ]*(:.*)?")
_INVISIBLE = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")


class Version(Struct, frozen=True):
    mode: str
    data: bytes
    """For a link, its target."""

    def blob_ids(self, length: int) -> set[str]:
        """Return the ids of this length that git may give it, with or without converting line ends."""
        digest = hashlib.sha1 if length == 40 else hashlib.sha256
        forms = {self.data, self.data.replace(b"\r\n", b"\n")}
        return {digest(b"blob %d\0%b" % (len(data), data)).hexdigest() for data in forms}


class Change(Struct, frozen=True):
    """A path in the last commit, in the index and on the disk. None means that it is not there."""

    path: str
    base: Version | None = None
    index: Version | None = None
    file: Version | None = None

    @property
    def versions(self) -> dict[str, Version]:
        return {side: version for side in SIDES if (version := getattr(self, side))}


def digest_of(changes: Iterable[Change]) -> str:
    digest = hashlib.sha256()
    for change in sorted(changes, key=lambda change: os.fsencode(change.path)):
        for side, version in change.versions.items():
            digest.update(os.fsencode(f"{side} {version.mode} {len(version.data)} {change.path}\0"))
            digest.update(version.data)
    return digest.hexdigest()[:40]


def is_safe_path(path: str) -> bool:
    """Return whether the path stays inside a worktree, and out of git's and earmark's own folders."""
    if os.name == "nt" and re.search(r"[\\:]", path):
        return False
    parts = path.split("/")
    is_reserved = any(_GIT_FOLDER.fullmatch(_INVISIBLE.sub("", part)) for part in parts)
    return not is_reserved and {"", ".", ".."}.isdisjoint(parts)


def blocking_parent(root: Path, path: str) -> str:
    """Return the link or file that stands where one of the path's folders should be, if there is one."""
    parts = path.split("/")
    for length in range(1, len(parts)):
        parent = "/".join(parts[:length])
        if os.path.islink(f"{root}/{parent}") or os.path.isfile(f"{root}/{parent}"):
            return parent
    return ""


def read_file(root: Path, path: str) -> Version | None:
    """Return the file or link at the path, following no link. A file over the limit is cut just past it."""
    name = f"{root}/{path}"
    if blocking_parent(root, path) or not os.path.lexists(name):
        return None
    mode = os.lstat(name).st_mode
    if stat.S_ISLNK(mode):
        return Version(LINK, os.fsencode(os.readlink(name)))
    if not stat.S_ISREG(mode):
        return None
    with open(name, "rb") as file:
        data = file.read(min(os.fstat(file.fileno()).st_size, FILE_LIMIT) + 1)
    return Version(EXECUTABLE if mode & stat.S_IXUSR else PLAIN, data)
