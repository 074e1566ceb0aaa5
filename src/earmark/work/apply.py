"""Writing changes into a worktree, and finding first what of the user's that would overwrite."""

import os
from contextlib import suppress
from pathlib import Path

from earmark.model.errors import EarmarkError
from earmark.system import files
from earmark.work.changes import EXECUTABLE, LINK, Change, Version, blocking_parent, read_file
from earmark.work.git import Git
from earmark.work.uncommitted import Blob, Entry


def in_the_way(git: Git, changes: list[Change], entries: dict[str, Entry], commit: str) -> list[str]:
    """Return the paths at which something would be lost if `commit` were checked out and changed."""
    root, found = git.folder, []
    # Git does not look at a file that is marked `assume-unchanged` or `skip-worktree`, which lacks the H.
    listed = os.fsdecode(git.run("ls-files", "-vz")).split("\0")
    unchanged = {line[2:] for line in listed if line.startswith("H ")} - entries.keys()
    deleted = {change.path for change in changes if not change.file}
    removed = deleted | (unchanged - git.tree(commit).keys())
    for change in changes:
        path, entry = change.path, entries.get(change.path)
        file = read_file(root, path)
        is_edited = file and path not in unchanged and file not in (change.base, change.index, change.file)
        is_staged = file != change.file and entry and _has_other_staged(change, entry)
        if is_edited or is_staged:
            found.append(path)
        elif change.file:
            parent = blocking_parent(root, path)
            found += [one for one in ([parent] if parent else _files_in(root, path)) if one not in removed]
    return list(dict.fromkeys(found))


def to_stage(changes: list[Change], entries: dict[str, Entry]) -> list[Change]:
    """Return the changes whose staged version the index lacks. What the user has staged stays."""
    untouched = [c for c in changes if (entry := entries.get(c.path, Entry())).index == entry.base]
    return [change for change in untouched if change.index != change.base]


def write_files(root: Path, changes: list[Change]) -> None:
    """Write each file whole or not at all, so that a second run can finish what a first began."""
    for change in changes:
        if not change.file and read_file(root, change.path):
            (root / change.path).unlink()
            with suppress(OSError):
                for folder in Path(change.path).parents[:-1]:
                    (root / folder).rmdir()
    for change in changes:
        if change.file and read_file(root, change.path) != change.file:
            # Again, since the work itself may have made a link there a moment ago.
            if parent := blocking_parent(root, change.path):
                raise EarmarkError(
                    f"Cannot write {change.path}, as {parent} is not a folder", way_out="Move that away"
                )
            _write(root / change.path, change.file)


def write_index(git: Git, changes: list[Change]) -> None:
    if not changes:
        return
    staged = [(change.path, change.index) for change in changes if change.index]
    script = [b"blob\nmark :1\ndata %d\n%b\nget-mark :1\n" % (len(v.data), v.data) for _, v in staged]
    ids = git.run("fast-import", "--quiet", stdin=b"".join(script)).decode().split() if staged else []
    zeros = "0" * (64 if git.ask("rev-parse", "--show-object-format") == "sha256" else 40)
    lines = [f"0 {zeros}\t{change.path}\0" for change in changes if not change.index]
    lines += [f"{version.mode} {blob}\t{path}\0" for (path, version), blob in zip(staged, ids, strict=True)]
    git.run("update-index", "-z", "--index-info", stdin=os.fsencode("".join(lines)))


def _has_other_staged(change: Change, entry: Entry) -> bool:
    return entry.index not in (entry.base, None) and not _is_version(entry.index, change.index)


def _is_version(blob: Blob | None, version: Version | None) -> bool:
    return bool(blob and version and blob[1] in version.blob_ids(len(blob[1])))


def _files_in(root: Path, path: str) -> list[str]:
    if (root / path).is_symlink() or not (root / path).is_dir():
        return []
    inside = [file for file in (root / path).rglob("*") if file.is_symlink() or not file.is_dir()]
    return [file.relative_to(root).as_posix() for file in inside]


def _write(path: Path, version: Version) -> None:
    if path.is_dir() and not path.is_symlink():
        for folder, _, _ in os.walk(path, topdown=False):
            os.rmdir(folder)
    files.make_folder(path.parent, private=False)
    if version.mode == LINK:
        temporary = path.with_name(f".{os.urandom(6).hex()}{files.TEMPORARY}")
        temporary.symlink_to(os.fsdecode(version.data))
        os.replace(temporary, path)
        return
    is_private = path.is_file() and not path.is_symlink() and not path.stat().st_mode & 0o077
    mode = 0o777 if version.mode == EXECUTABLE else 0o666
    files.write_atomic(path, version.data, mode=mode & 0o700 if is_private else mode)
