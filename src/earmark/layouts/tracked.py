"""What each layout file held when this machine last read or wrote it: the base of the three-way merge.

Only short digests are stored. A purge therefore leaves no text here, and a purged line that is still
in a file is not imported again.
"""

import os
from collections import defaultdict
from collections.abc import Container
from datetime import datetime, timedelta
from hashlib import blake2b
from pathlib import Path

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from earmark.layouts import load_layout
from earmark.layouts.model import Form, Message, ParsedFile, ParsedItem
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.store.layout_files import LOCAL_NAME

_KEEP_DELETED_FOR = timedelta(days=30)


class Version(Struct, frozen=True, omit_defaults=True):
    digest: str
    saved_at_digest: str = field(default="", name="stamp")
    lines: dict[str, str] = {}
    """Each line's fingerprint, in the file's order, with the id of its item or else an empty string."""


class TrackedFile(Struct, kw_only=True, omit_defaults=True):
    layout: str
    thread: str
    """Empty if the thread was deleted. The file is then imported only by its name."""
    at: datetime
    versions: list[Version]
    """Newest first. An export records a version before writing it, so the file may still be the older."""
    form: Form = "pause"
    key: str = field(default="", name="known_as")
    parent_key: str = field(default="", name="follows")
    snapshot: str = ""
    data_digest: str = field(default="", name="state")
    """A digest of the data that it was exported from. Empty if it was last imported."""
    file_count: int = field(default=1, name="files")
    """How many files that export wrote."""
    index: str = ""
    """The index or pointer that goes with it, so that a brief can know it without loading the layout."""

    @property
    def latest(self) -> Version:
        return self.versions[0]


class TrackedFiles:
    """The tracked files of every worktree. A key is the worktree, a newline, and the file's path."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._location = project.location
        self.entries = project.store.read_local(LOCAL_NAME, dict[str, TrackedFile]) or {}

    def get(self, path: Path) -> TrackedFile | None:
        return self.entries.get(self._key(path))

    def put(self, path: Path, entry: TrackedFile) -> None:
        index = load_layout(entry.layout).index_file(path)
        if index and index.parent != self._location.root:  # An index.md at the root is the user's.
            entry.index = relative_path(self._project, index)
        self.entries[self._key(path)] = entry

    def save(self) -> None:
        self._prune()
        self._project.store.write_local(LOCAL_NAME, self.entries)

    def save_moves(self, moves: dict[Path, Path]) -> None:
        for path, target in moves.items():
            if entry := self.entries.pop(self._key(path), None):
                self.put(target, entry)
        self.save()

    def mark_deleted(self, thread_ids: Container[str]) -> None:
        """Keep only enough about these threads' files to leave them alone, and forget missing ones."""
        keys = [key for key, entry in self.entries.items() if entry.thread in thread_ids]
        for key in keys:
            old = self.entries.pop(key)
            if not self._is_deleted(key):
                self.entries[key] = replace(old, thread="", key="", parent_key="", snapshot="")
        if keys:
            self.save()

    def select(self, layout: str | None = None, thread: Thread | None = None) -> dict[Path, TrackedFile]:
        """Return this worktree's files, oldest first. Some may no longer exist."""
        prefix = f"{self._location.worktree}\n"
        return {
            self.path_of(key): entry
            for key, entry in sorted(self.entries.items(), key=lambda pair: pair[1].at)
            if key.startswith(prefix)
            and layout in (None, entry.layout)
            and (not thread or entry.thread in thread.ids)
        }

    def path_of(self, key: str) -> Path:
        return self._location.root / key.partition("\n")[2]

    def _prune(self) -> None:
        """Reduce each old, deleted file to the lines that no other entry has.

        Those lines may be all that keeps purged text out, should the file come back.
        """
        cutoff = self._project.now() - _KEEP_DELETED_FOR
        keys = [key for key, entry in self.entries.items() if entry.at < cutoff and self._is_deleted(key)]
        if not keys:
            return
        deleted = {key: self.entries.pop(key) for key in keys}
        lines_by_thread: defaultdict[str, set[str]] = defaultdict(set)
        for entry in self.entries.values():
            lines_by_thread[entry.thread].update(entry.latest.lines)
        for key, entry in reversed(deleted.items()):
            latest, known_lines = entry.latest, lines_by_thread[entry.thread]
            unique = {line: item_id for line, item_id in latest.lines.items() if line not in known_lines}
            if not unique:
                continue
            if unique != latest.lines:
                # Without its time of saving, no change counts as made by hand, so none restores an item.
                latest = Version(latest.digest, "", unique)
            entry.versions = [latest]
            self.entries[key] = entry
            known_lines.update(unique)

    def _is_deleted(self, key: str) -> bool:
        worktree = key.partition("\n")[0]
        if worktree == self._location.worktree:
            return not os.path.lexists(self.path_of(key))
        # A worktree is known by its name in the git folder, or else by its full path.
        return bool(worktree) and not Path(self._location.git_folder or "", "worktrees", worktree).is_dir()

    def _key(self, path: Path) -> str:
        return f"{self._location.worktree}\n{relative_path(self._project, path)}"


def relative_path(project: Project, path: Path) -> str:
    """Return the path from the project's root if it lies inside, so that it survives a move of the folder."""
    if path.is_relative_to(project.location.root):
        path = path.relative_to(project.location.root)
    return path.as_posix().encode(errors="replace").decode()


def digest(value: object) -> str:
    return blake2b(msgspec.json.encode(value), digest_size=6).hexdigest()


def fingerprint(item: ParsedItem) -> str:
    """Return a digest of an item as a file has it, prefixed with its kind."""
    wording = item.text, item.status, item.why, item.rejected
    links = item.supersedes, item.tags, item.files, item.details
    return f"{item.kind}:{digest(wording + links)}"


def message_fingerprint(message: Message) -> str:
    """Return a digest of a queued message. A file keeps its time only to the millisecond."""
    text, at = message
    return f"queue:{digest((text, int(at.timestamp()), at.microsecond // 1000))}"


def title_line(parsed: ParsedFile) -> str:
    return f"title:{digest(parsed.title)}"


def state_lines(parsed: ParsedFile) -> dict[str, str]:
    """Return the fingerprints of a file's title, status, hold and queue, as `Version.lines` has them."""
    lines = [title_line(parsed)] if parsed.title else []
    if parsed.status:
        lines.append(f"status:{parsed.status}:{parsed.phase}")
    if parsed.hold:
        lines.append(f"hold:{digest(parsed.hold)}")
    lines += map(message_fingerprint, parsed.queue)
    return dict.fromkeys(lines, "")
