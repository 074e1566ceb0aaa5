"""Reading a worktree's changes and commits into earmark's repository, and choosing what to leave out."""

import os
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from msgspec.structs import replace

from earmark.model.limits import MIB
from earmark.model.records import SavedWork
from earmark.model.text import counted
from earmark.project import Project
from earmark.redact import redact
from earmark.store.location import Location
from earmark.system.files import TEMPORARY
from earmark.work.changes import FILE_LIMIT, TOTAL_LIMIT, Change, Version, digest_of, is_safe_path, read_file
from earmark.work.git import Git
from earmark.work.records import is_stored, some
from earmark.work.repository import WorkRepository
from earmark.work.secrets import has_secret
from earmark.work.uncommitted import Entry, read_entries

_PAST_TOTAL = f"past {TOTAL_LIMIT // MIB} MiB in all"
_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


def collect(
    project: Project,
    location: Location,
    work: SavedWork,
    status_output: str,
    commits: list[str],
    skip: Collection[str],
) -> SavedWork:
    """Store the changes and the commits, and return the record with them filled in."""
    git, repository = Git(location.root), WorkRepository(project.store)
    entries = {
        path: entry
        for path, entry in read_entries(location.root, status_output).items()
        if path not in skip
        and not path.endswith(TEMPORARY)
        and not f"{location.root / path}{os.sep}".startswith(f"{project.store.path}{os.sep}")
    }
    changes, reasons, size = _read_changes(git, entries)
    if changes:
        work = replace(work, changes=digest_of(changes), files=len(changes))
        if not project.is_dry_run:
            repository.write_changes(work.changes_ref, changes)

    if count := sum(not commit.startswith("-") for commit in commits):
        revisions = "\n".join([work.head, *(f"^{one[1:]}" for one in commits if one[0] == "-"), ""]).encode()
        is_saved = is_stored(project.store, work.commits_ref)
        measure = ("rev-list", "--objects", "--disk-usage", "--stdin")
        if not is_saved and size + int(git.run(*measure, stdin=revisions)) > TOTAL_LIMIT:
            reasons[_PAST_TOTAL].insert(0, counted(count, "unpushed commit"))
        else:
            work = replace(work, commits=count)
            if not is_saved and not project.is_dry_run:
                pack = git.run("pack-objects", "--revs", "--stdout", "--quiet", stdin=revisions)
                repository.write_commits(work.commits_ref, pack)

    left_out = [redact(f"{some(paths)} ({reason})") for reason, paths in reasons.items()]
    if operation := _operation_under_way(location.root):
        left_out.append(f"the state of the {operation} that was under way (its files are saved as they were)")
    return replace(work, left_out=tuple(left_out))


def _read_changes(git: Git, entries: dict[str, Entry]) -> tuple[list[Change], dict[str, list[str]], int]:
    """Return the changes to save, the paths left out by their reason, and the size of what is saved."""
    blobs = {
        path: {blob[1] for blob in (entry.base, entry.index) if blob and not entry.is_submodule}
        for path, entry in entries.items()
    }
    sizes = git.sizes(blob for ids in blobs.values() for blob in ids)
    reasons: defaultdict[str, list[str]] = defaultdict(list)
    files, total = {}, 0
    # Tracked files come first, so that a large folder of untracked ones cannot crowd them out.
    for path in sorted(entries, key=lambda path: (entries[path].is_untracked, path)):
        try:
            file = read_file(git.folder, path)
        except OSError:
            reasons["unreadable"].append(path)
            continue
        parts = [len(file.data) if file else 0, *(sizes.get(blob, 0) for blob in blobs[path])]
        if reason := _reason_to_leave_out(path, entries[path], file, parts, total):
            reasons[reason].append(path)
        elif file or blobs[path]:
            files[path] = file
            total += sum(parts)

    contents = git.read(blob for path in files for blob in blobs[path])
    changes = []
    for path, file in files.items():
        entry = entries[path]
        base, index = (Version(b[0], contents[b[1]]) if b else None for b in (entry.base, entry.index))
        changes.append(Change(path, base, index, file))
    return changes, reasons, total


def _reason_to_leave_out(path: str, entry: Entry, file: Version | None, sizes: list[int], total: int) -> str:
    if entry.is_submodule:
        return "a submodule or a nested repository"
    if not is_safe_path(path):
        return "a reserved name"
    if file and entry.base and not entry.index and not entry.is_untracked:
        return "ignored, and no longer tracked"
    if max(sizes) > FILE_LIMIT:
        return f"over {FILE_LIMIT // MIB} MiB"
    if total + sum(sizes) > TOTAL_LIMIT:
        return _PAST_TOTAL
    if file and not entry.index and has_secret(file.data):
        return "untracked, with a secret"
    return ""


def _operation_under_way(root: Path) -> str:
    folder = root / ".git"
    if not folder.is_dir():
        folder = Path(Git(root).ask("rev-parse", "--absolute-git-dir") or folder)
    return next((name for marker, name in _OPERATIONS.items() if (folder / marker).exists()), "")
