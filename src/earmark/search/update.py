"""Opening the search indexes, and updating those whose projects have changed.

An index lies on disk, or in memory if it cannot or may not be written.
"""

import os
import sqlite3
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from msgspec.structs import replace

from earmark.model.errors import EarmarkError
from earmark.project import Project
from earmark.search.index import VERSION, Index, digest
from earmark.search.scope import Scope
from earmark.sessions.state import stamp as file_stamp
from earmark.store import purged_texts, search_indexes
from earmark.store.search_indexes import Manifest

DAMAGE = (sqlite3.DatabaseError, TypeError, ValueError)
"""What a damaged index raises. SQLite has no checksums, so it may also just give a bad row."""


def open_indexes(
    scopes: list[Scope], on_progress: Callable[[int, int], None], *, rebuild: bool = False
) -> list[tuple[Project, Index]]:
    """Return an up-to-date index for each project that has anything to search.

    `on_progress` is told how many bytes of transcripts have been read, and how many are to be.
    """
    files = [_IndexFile(scope, rebuild=rebuild) for scope in scopes]
    progress = _Progress(files, on_progress)
    with ExitStack() as cleanup:
        indexes = []
        for file in files:
            if index := file.open(progress.on_read):
                indexes.append((file.scope.project, cleanup.enter_context(closing(index))))
        cleanup.pop_all()
    progress.finish()
    return indexes


class _IndexFile:
    def __init__(self, scope: Scope, *, rebuild: bool) -> None:
        self.scope = scope
        self._path = search_indexes.path_of(scope.project.location)
        self._rebuild = rebuild
        self._look()

    def _look(self) -> None:
        """Read the manifest, and see how the project stands, without reading a record or a transcript."""
        scope, store = self.scope, self.scope.project.store
        self.manifest = search_indexes.read_manifest(self._path)
        if self._rebuild or not scope.may_write or self.manifest.size_and_time != _size_and_time(self._path):
            self.manifest = Manifest()
        folders = [os.path.join(store.records, name) for name in store.thread_folders()]
        times = [str(os.stat(folder).st_mtime_ns) for folder in folders]
        self._file_names = {name for folder in folders for name in os.listdir(folder)}
        purged = [one.value.hex() for one in (*purged_texts.load(store), *scope.purged_elsewhere)]
        transcripts = sorted(f"{one.id} {one.path} {one.size} {one.modified}" for one in scope.transcripts)
        # The count is for disks with a coarse clock.
        self._stamp = digest(
            [VERSION, *times, str(len(self._file_names)), *purged, *transcripts, *scope.ignore]
        )
        self._others = {path: file_stamp(path) for path in self.manifest.other_transcripts}

    def open(self, on_read: Callable[[str, int], None]) -> Index | None:
        is_empty = not (self._file_names or self.scope.transcripts)
        if is_empty or not self.scope.may_write:
            with suppress(OSError):
                search_indexes.remove(self._path)
        if is_empty:
            return None
        if self.manifest.stamp == digest([self._stamp, *self._others.values()]):
            return Index.open_readonly(self._path)
        if self.scope.may_write:
            with suppress(OSError, sqlite3.OperationalError), search_indexes.locked(self._path.parent):
                # While this waited for the lock, another process may have indexed or purged.
                self.scope.project.store.reload()
                self._look()
                return self._updated(on_read, on_disk=True)
        try:
            return self._updated(on_read, on_disk=False)
        except sqlite3.OperationalError as error:
            raise EarmarkError(
                f"Cannot make a search index ({error})", way_out="Use a Python whose SQLite has FTS5"
            ) from error

    def _updated(self, on_read: Callable[[str, int], None], *, on_disk: bool) -> Index:
        if self.manifest.stores:
            with suppress(*DAMAGE):
                return self._build(on_read, on_disk=on_disk, rebuild=False)
        return self._build(on_read, on_disk=on_disk, rebuild=True)

    def _build(self, on_read: Callable[[str, int], None], *, on_disk: bool, rebuild: bool) -> Index:
        from earmark.search.build import build  # A search of unchanged projects needs none of it.

        if on_disk:
            index = Index.open_writable(self._path, rebuild=rebuild)
        else:
            index = Index.in_memory(None if rebuild else self._path)
        with ExitStack() as cleanup:
            cleanup.callback(index.close)
            manifest, is_complete = build(self.scope, index, self._file_names, on_read)
            if on_disk:
                # A file that was not looked at before it was read may have changed since.
                others = [self._others.get(path, "") for path in manifest.other_transcripts]
                # An index that had to skip a file is never current, so that each search warns of the file.
                stamp = digest([self._stamp, *others]) if is_complete else ""
                manifest = replace(manifest, stamp=stamp, size_and_time=_size_and_time(self._path))
                search_indexes.write_manifest(self._path, manifest)
            cleanup.pop_all()
        index.release_file()
        return index


class _Progress:
    """Adds up how much has been read of all the transcripts that have grown."""

    def __init__(self, files: list[_IndexFile], tell: Callable[[int, int], None]) -> None:
        self._tell = tell
        self._read: dict[str, int] = {}
        self._done = self._total = 0
        for file in files:
            for transcript in file.scope.transcripts:
                self._read[transcript.key] = known = file.manifest.sessions.get(transcript.key, 0)
                self._total += max(0, transcript.size - known)

    def on_read(self, key: str, offset: int) -> None:
        if offset > self._read.get(key, offset):
            self._done += offset - self._read[key]
            self._read[key] = offset
            self._tell(min(self._done, self._total - 1), self._total)

    def finish(self) -> None:
        if self._done:
            self._tell(self._total, self._total)


def _size_and_time(path: Path) -> tuple[int, int]:
    """Return what tells whether the file is as earmark left it. Damage may otherwise just lose hits."""
    with suppress(OSError):
        status = path.stat()
        return status.st_size, status.st_mtime_ns
    return -1, -1
