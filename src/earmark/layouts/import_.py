"""Import layout files into the store.

All merges are computed first. Then the records are written, and the tracked files last. So the next run
after a crash finds its items already in the thread, and adds nothing twice.
"""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from earmark.layouts import all_layouts, load_layout
from earmark.layouts.base import Layout
from earmark.layouts.folder import Folder, folder_at
from earmark.layouts.merge import MergeInput
from earmark.layouts.model import ParsedFile
from earmark.layouts.parse import detect_layout, parse_file
from earmark.layouts.results import FileResult, ImportResult
from earmark.layouts.thread_import import ImportBatch, ThreadImport
from earmark.layouts.tracked import (
    TrackedFile,
    TrackedFiles,
    Version,
    digest,
    fingerprint,
    message_fingerprint,
    relative_path,
    state_lines,
)
from earmark.model.errors import EarmarkError
from earmark.model.text import counted, one_line
from earmark.model.threads import Thread, check_name, slug
from earmark.project import TICK, Project
from earmark.redact import redact
from earmark.store.deletions import deletions_in

_NOT_SEARCHED = {".git", ".earmark", "node_modules", ".venv", "__pycache__"}
_MAX_ALIASES = 20


class LayoutFile(Struct, frozen=True):
    layout: Layout
    folder: Folder
    path: Path
    is_named: bool = False
    """The user asked for this very file, so it is imported even if its thread was deleted."""


class _ChangedFile(Struct):
    file: LayoutFile
    text: str
    modified: datetime
    entry: TrackedFile | None
    result: FileResult


class _Scan(Struct):
    results: list[FileResult] = []
    changed: list[_ChangedFile] = []
    found_copies: bool = False


def import_path(project: Project, path: Path | None = None) -> ImportResult:
    """Import the project's files, a folder or one file. A file that cannot be read stops no other."""
    if path is not None and not os.path.exists(path):
        raise EarmarkError(f"There is no file or folder {path}", way_out="Check the path")
    folder = folder_at(project, path)  # Refuses a link that leads out of the project.
    if path is not None and not path.is_dir():
        return ImportResult(_import_one_file(project, Path(os.path.realpath(path))), [])

    if path is None:
        files = [
            file
            for layout in all_layouts()
            for file in files_in(layout, home_folder(project, layout, asked=True))
        ]
    else:
        files = list(_search(folder))
    results = import_files(project, files)
    for layout in all_layouts():
        own_results = [result for result in results if result.layout == layout.name]
        results += layout.import_tasks(project, folder, own_results)
        layout.after_import(project, folder, own_results)
    found = [layout for layout in all_layouts() if any(file.layout is layout for file in files)]
    for layout in found:
        for warning in layout.check(folder):
            project.warn(warning)
    is_project = folder.root == project.location.root or path is None
    return ImportResult(results, [layout.name for layout in found if is_project])


def import_files(
    project: Project, files: list[LayoutFile], *, only_tracked: bool = False, into: Thread | None = None
) -> list[FileResult]:
    """Merge the files that changed. If none did, the store is neither locked nor created."""
    scan = _scan(project, TrackedFiles(project), files, only_tracked, into is not None)
    if not scan.changed and not scan.found_copies:
        return scan.results
    with project.writing():
        tracked = TrackedFiles(project)
        scan = _scan(project, tracked, files, only_tracked, into is not None)
        parsed_files = sorted(_parse_all(scan.changed), key=lambda pair: _sort_key(*pair))
        batch = ImportBatch(project, tracked)
        # Settle the threads of parents first: a file may be dated before its parent.
        for changed, parsed in sorted(parsed_files, key=lambda pair: bool(pair[1].parent_key)):
            batch.thread_id_by_key[parsed.key] = _choose_thread(batch, changed, parsed, into).thread.id
        for changed, parsed in parsed_files:
            target = _choose_thread(batch, changed, parsed, into)
            tracked.put(changed.file.path, _merge_file(project, target, changed, parsed))
        batch.write()
        tracked.save()
    return scan.results


def warn_about_import(project: Project, results: list[FileResult]) -> None:
    """Tell the user what an import that they did not ask for has done."""
    for result in results:
        for line in [result.error] if result.error else result.warnings():
            project.warn(line)
    if changed := [result for result in results if result.counts]:
        items = counted(sum(result.item_count for result in changed), "new or changed item")
        others = f" and {counted(len(changed) - 1, 'other file')}" if len(changed) > 1 else ""
        project.warn(f"Imported {items} from {changed[0].path}{others}")


def files_in(layout: Layout, folder: Folder) -> list[LayoutFile]:
    return [LayoutFile(layout, folder, path) for path in layout.find(folder)]


def home_folder(project: Project, layout: Layout, *, asked: bool) -> Folder:
    """Return where a layout's files belong.

    Settings may have come with a clone, so they reach a folder outside the project only after the user
    has `asked` for that layout once.
    """
    if external := layout.external_folder():
        folder = folder_at(project, external)
        if asked or any(map(folder.contains, TrackedFiles(project).select(layout.name))):
            return folder
    return folder_at(project)


def valid_thread_name(text: str) -> str:
    text = redact(text.strip())
    for name in (text, slug(text), f"thread-{slug(text)}".strip("-")):
        with suppress(EarmarkError):
            check_name(name)
            return name
    return "thread"


def _import_one_file(project: Project, path: Path) -> list[FileResult]:
    folder = folder_at(project, path.parent)
    for layout in all_layouts():
        if path.name == layout.task_file_name:
            return layout.import_tasks(project, folder, [], only=path)
    return import_files(project, [LayoutFile(detect_layout(folder, path), folder, path, is_named=True)])


def _search(folder: Folder) -> Iterator[LayoutFile]:
    """Yield every file below the folder that is named as some layout names its files."""
    layouts = all_layouts()
    for parent, subfolders, names in os.walk(folder.root):
        subfolders[:] = sorted(set(subfolders) - _NOT_SEARCHED)
        for name in sorted(names):
            if not name.endswith((".md", ".json", ".jsonc")):
                continue
            path = Path(parent, name)
            if layout := next((layout for layout in layouts if layout.matches_name(path)), None):
                yield LayoutFile(layout, folder, path)


def _scan(
    project: Project, tracked: TrackedFiles, files: list[LayoutFile], only_tracked: bool, is_overwritten: bool
) -> _Scan:
    """Find the files that differ from their tracked versions, and start tracking copies of tracked files."""
    scan = _Scan()
    by_digest = {
        version.digest: (key, entry) for key, entry in tracked.entries.items() for version in entry.versions
    }
    deleted = {one for deletion in deletions_in(project.store).all for one in deletion.exports}
    for file in files:
        result = FileResult(path=relative_path(project, file.path), layout=file.layout.name)
        entry = tracked.get(file.path)
        try:
            text = file.folder.read(file.path) or ""
        except EarmarkError as error:
            if entry or not only_tracked:
                result.error = one_line(redact(str(error)))
                scan.results.append(result)
            continue
        text_digest = digest(text)
        if not entry and text_digest in by_digest:
            key, original = by_digest[text_digest]
            if _is_same_file(file.path, tracked.path_of(key), original):
                entry = replace(original)
                tracked.put(file.path, entry)
                scan.found_copies = True
        if not entry and text_digest in deleted:  # Another machine exported it.
            versions = [Version(text_digest)]
            entry = TrackedFile(layout=file.layout.name, thread="", at=project.now(), versions=versions)
            tracked.put(file.path, entry)
            scan.found_copies = True
        if entry and not entry.thread:
            if file.is_named:
                entry = None
            elif not is_overwritten:
                continue
        if only_tracked and not entry:
            continue
        scan.results.append(result)
        if entry and any(version.digest == text_digest for version in entry.versions):
            result.thread = project.threads.by_id(entry.thread).name
        else:
            modified = datetime.fromtimestamp(max(0, file.path.stat().st_mtime), UTC).astimezone()
            scan.changed.append(_ChangedFile(file, text, min(modified, file.folder.now), entry, result))
    return scan


def _is_same_file(path: Path, tracked_path: Path, entry: TrackedFile) -> bool:
    """Return whether a file with a tracked file's text is that file, moved or in another worktree."""
    parts = load_layout(entry.layout).identifying_path_parts
    if path.parts[-parts:] == tracked_path.parts[-parts:]:
        return True
    # An export may have been killed just after moving its file to a subfolder, under a new name.
    return bool(entry.data_digest) and path.parent.parent == tracked_path.parent and not tracked_path.exists()


def _parse_all(files: Iterable[_ChangedFile]) -> Iterator[tuple[_ChangedFile, ParsedFile]]:
    for changed in files:
        try:
            yield changed, parse_file(changed.file.layout, changed.file.path, changed.text, changed.modified)
        except EarmarkError as error:
            changed.result.error = one_line(redact(str(error)))


def _sort_key(changed: _ChangedFile, parsed: ParsedFile) -> tuple[object, ...]:
    day_and_number = parsed.sort_key or (f"{parsed.at.astimezone():%Y-%m-%d}", 0, 0)
    path = changed.file.path
    return day_and_number, parsed.at, len(path.name), path  # By length, `x.md` comes before `x-1.md`.


def _choose_thread(
    batch: ImportBatch, changed: _ChangedFile, parsed: ParsedFile, into: Thread | None
) -> ThreadImport:
    if into:
        return batch.by_id(into.id)
    if not parsed.marked_thread:
        if changed.entry:
            return batch.by_id(changed.entry.thread)
        if parent := batch.by_file_key(parsed.parent_key):
            if parent.name != valid_thread_name(parsed.thread):
                parsed.status = None  # A session's log must not close the larger thread that it joins.
            return parent
    name = parsed.marked_thread or parsed.thread or changed.file.path.stem
    return batch.by_name(valid_thread_name(name), by_hand=not parsed.parent_key)


def _merge_file(
    project: Project, target: ThreadImport, changed: _ChangedFile, parsed: ParsedFile
) -> TrackedFile:
    """Merge one file, fill in its result, and return its new entry."""
    old, file, result = changed.entry, changed.file, changed.result
    base = _closest_version(old, parsed) if old else None
    saved_at_digest = digest(parsed.saved_at_text)
    edited_by_hand = base is not None and base.saved_at_digest == saved_at_digest
    at = min(parsed.at, project.now())
    if old and edited_by_hand:
        at = old.at + TICK
        if old.at >= target.newest_file_time:  # A fix to an older file must not override the later ones.
            at = max(at, changed.modified)
    elif parsed.sort_key:
        at = max(at, target.last_numbered_time + TICK)

    incoming = MergeInput(
        items=[replace(item, at=min(item.at, file.folder.now)) for item in parsed.items],
        at=at,
        origin=redact(result.path),
        layout=file.layout.name,
        base=base,
        edited_by_hand=edited_by_hand,
    )
    merged = target.state.merge(incoming)
    entry = TrackedFile(
        layout=file.layout.name,
        thread=target.thread.id,
        at=max([at, *(item.at for item in merged.changed.values())]),
        versions=[Version(digest(changed.text), saved_at_digest, merged.lines | state_lines(parsed))],
        form=parsed.form,
        key=parsed.key,
        parent_key=parsed.parent_key,
        snapshot=old.snapshot if old else "",
    )
    if parsed.sort_key and not old:
        target.last_numbered_time = entry.at
    target.aliases += map(valid_thread_name, parsed.aliases[:_MAX_ALIASES])
    target.add_file(parsed, incoming, merged, entry)

    new_items = [item for item in merged.changed.values() if item.id not in merged.redated_ids]
    result.thread, result.unplaced, result.problems = target.name, parsed.unplaced, parsed.problems
    result.counts = dict(Counter(str(item.kind) for item in new_items))
    result.removed = [
        one_line(item.text, 80) for item in merged.removed if item.id not in merged.replaced_ids
    ]
    result.queued = sum(message_fingerprint(message) not in incoming.base_lines for message in parsed.queue)
    return entry


def _closest_version(entry: TrackedFile, parsed: ParsedFile) -> Version:
    lines = set(map(fingerprint, parsed.items))
    return min(entry.versions, key=lambda version: len(lines ^ version.lines.keys()))
