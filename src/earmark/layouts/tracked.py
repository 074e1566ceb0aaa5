"""What this machine knows of each layout file, so that only the difference is ever absorbed.

It holds short digests rather than copies: a purge then leaves no text here, and a purged line that is
still in a file is not taken in again.
"""

import os
from collections import defaultdict
from datetime import datetime, timedelta
from hashlib import blake2b
from pathlib import Path

import msgspec
from msgspec import Struct

from earmark.layouts.exchange import Form, Message, Reading
from earmark.model.items import Item
from earmark.model.threads import Thread
from earmark.project import Project

_LEDGER = "layouts"
_KEPT_WHOLE = timedelta(days=30)


class Version(Struct, frozen=True, omit_defaults=True):
    digest: str
    stamp: str = ""
    lines: dict[str, str] = {}
    """The id of the item behind each fingerprint, in the file's order; empty where there is none."""


class Known(Struct, kw_only=True, omit_defaults=True):
    layout: str
    thread: str
    at: datetime
    versions: list[Version]
    """Newest first. An export notes a version before writing it, so the file may still be the other."""
    form: Form = "pause"
    known_as: str = ""
    follows: str = ""
    snapshot: str = ""
    state: str = ""
    """A digest of what it was exported from."""
    files: int = 1
    """How many files that export wrote."""


class Ledger:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._place = project.location
        self.entries = project.store.read_local(_LEDGER, dict[str, Known]) or {}

    def get(self, path: Path) -> Known | None:
        return self.entries.get(self._key(path))

    def put(self, path: Path, known: Known) -> None:
        self.entries[self._key(path)] = known

    def moved(self, path: Path, target: Path) -> None:
        if known := self.entries.pop(self._key(path), None):
            self.put(target, known)

    def save(self) -> None:
        self._prune()
        self._project.store.write_local(_LEDGER, self.entries)

    def files(self, layout: str | None = None, thread: Thread | None = None) -> list[tuple[Path, Known]]:
        """This worktree's, oldest first. Some may be gone."""
        prefix = f"{self._place.worktree}\n"
        found = [
            (self.path_of(key), known)
            for key, known in self.entries.items()
            if key.startswith(prefix)
            and layout in (None, known.layout)
            and (not thread or known.thread in thread.ids)
        ]
        return sorted(found, key=lambda pair: pair[1].at)

    def path_of(self, key: str) -> Path:
        return self._place.root / key.partition("\n")[2]

    def _prune(self) -> None:
        """Of an old file that is gone, keep only the lines that no other entry has.

        Those may be all that keeps purged text out, should the file come back.
        """
        horizon = self._project.now() - _KEPT_WHOLE
        gone = [key for key, known in self.entries.items() if known.at < horizon and self._is_gone(key)]
        if not gone:
            return
        old = {key: self.entries.pop(key) for key in gone}
        seen: defaultdict[str, set[str]] = defaultdict(set)
        for known in self.entries.values():
            seen[known.thread].update(known.versions[0].lines)
        for key, known in reversed(old.items()):
            last, others = known.versions[0], seen[known.thread]
            if own := {line: item for line, item in last.lines.items() if line not in others}:
                # Without its stamp, a change to it does not count as made by hand, and revives nothing.
                known.versions = [last if own == last.lines else Version(last.digest, "", own)]
                self.entries[key] = known
                others.update(own)

    def _is_gone(self, key: str) -> bool:
        worktree, git_folder = key.partition("\n")[0], self._place.git_folder
        if worktree == self._place.worktree:
            return not os.path.lexists(self.path_of(key))
        # A worktree is known by its name in the git folder, or else by its full path.
        return bool(worktree) and not Path(git_folder or "", "worktrees", worktree).is_dir()

    def _key(self, path: Path) -> str:
        return f"{self._place.worktree}\n{origin_of(self._project, path)}"


def origin_of(project: Project, path: Path) -> str:
    """Relative inside the project, so that it survives a move of the folder."""
    root = project.location.root
    name = (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
    return name.encode(errors="replace").decode()


def digest(value: object) -> str:
    return blake2b(msgspec.json.encode(value), digest_size=6).hexdigest()


def fingerprint(item: Item) -> str:
    """Of an item as a file has it."""
    facts = (
        item.text,
        item.status,
        item.why,
        item.rejected,
        item.supersedes,
        item.tags,
        item.files,
        item.details,
    )
    return f"{item.kind}:{digest(facts)}"


def other_lines(reading: Reading) -> dict[str, str]:
    """The fingerprints of what a file says besides items."""
    lines = [f"status:{reading.status}:{reading.phase}"] * bool(reading.status)
    lines += [f"hold:{digest(reading.hold)}"] * bool(reading.hold)
    return dict.fromkeys([*lines, *map(queued_line, reading.queue)], "")


def queued_line(message: Message) -> str:
    """To the millisecond, which is all that a file keeps."""
    text, at = message
    return f"queue:{digest((text, int(at.timestamp()), at.microsecond // 1000))}"
