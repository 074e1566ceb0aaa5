"""Moving saved changes onto another commit, and showing the result as a diff."""

import difflib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from earmark.git.run import run_git
from earmark.work.changes import LINK, Change, Version
from earmark.work.git import Git


class ConflictError(Exception):
    pass


def rebase_changes(git: Git, changes: list[Change], commit: str) -> tuple[list[Change], list[str]]:
    """Return the changes merged three ways with the commit's files, and the paths that conflict."""
    tree = git.tree(commit)
    listed = {change.path: tree[change.path] for change in changes if change.path in tree}
    conflicts = [path for path, (mode, _, _) in listed.items() if mode == "160000"]  # now a submodule
    contents = git.read(blob for path, (_, blob, _) in listed.items() if path not in conflicts)
    merged = []
    for change in changes:
        if change.path in conflicts:
            continue
        entry = listed.get(change.path)
        base = Version(entry[0], contents[entry[1]]) if entry else None
        try:
            file = _merge(change.base, change.file, base)
        except ConflictError:
            conflicts.append(change.path)
            continue
        try:
            index = _merge(change.base, change.index, base)
        except ConflictError:
            index = base  # What was staged has been overtaken, and the file itself merges.
        merged.append(Change(change.path, base, index, file))
    return merged, conflicts


def diff(changes: list[Change]) -> Iterator[str]:
    for change in changes:
        old, new = change.base, change.file
        if old == new:
            continue
        yield f"--- a/{change.path}" if old else "--- /dev/null"
        yield f"+++ b/{change.path}" if new else "+++ /dev/null"
        if old and new and old.mode != new.mode:
            yield f"Mode {old.mode} becomes {new.mode}"
        sides = [version.data if version else b"" for version in (old, new)]
        if any(b"\0" in data for data in sides):
            yield "Binary files differ"
        else:
            before, after = (data.decode(errors="replace").splitlines() for data in sides)
            yield from list(difflib.unified_diff(before, after, lineterm=""))[2:]


def _merge(base: Version | None, saved: Version | None, current: Version | None) -> Version | None:
    if current in (base, saved):
        return saved
    if saved == base:
        return current
    if not (base and saved and current) or LINK in (base.mode, saved.mode, current.mode):
        raise ConflictError
    mode = current.mode if saved.mode == base.mode else saved.mode
    if base.data in (saved.data, current.data):
        return Version(mode, current.data if saved.data == base.data else saved.data)
    sides = {"saved": saved.data, "base": base.data, "current": current.data}
    if b"\r\n" in saved.data and b"\r" not in base.data + current.data:  # Git converts this file's line ends.
        sides |= {name: sides[name].replace(b"\n", b"\r\n") for name in ("base", "current")}
    with tempfile.TemporaryDirectory() as scratch:
        for name, data in sides.items():
            Path(scratch, name).write_bytes(data)
        done = run_git(Path(scratch), "merge-file", "--stdout", *sides)
    if done.returncode:
        raise ConflictError
    return Version(mode, done.stdout)
