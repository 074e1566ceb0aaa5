"""What the overview remembers of a project, so that it reads no transcript twice and seldom asks git."""

from collections.abc import Iterable
from contextlib import suppress

import msgspec
from msgspec import Struct

from earmark import config
from earmark.git.merged import MergedBranches
from earmark.model.errors import EarmarkError
from earmark.model.records import Deletion, Purge
from earmark.model.sessions import Session, Transcript
from earmark.model.titles import is_topic_branch
from earmark.project import Project
from earmark.sessions.peek import read_progress
from earmark.sessions.state import stamp
from earmark.store import overview_cache, purged_texts
from earmark.system import files
from earmark.system.ignore import IgnoredFolders

_VERSION = 1
"""Raise it when the same transcript would give another summary."""
_MOST_SESSIONS = 500
_DEFAULT_REFS = ("HEAD", "main", "master", "trunk")


class Summary(Struct, frozen=True):
    session: Session
    last_reply: str = ""


class _Stored(Struct):
    version: str = ""
    sessions: dict[str, Summary] = {}
    merged: dict[str, tuple[str, bool]] = {}
    """By branch: the stamps of the refs when git was asked, and its answer."""


class OverviewCache:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._path = overview_cache.path_of(project.location)
        self._stored = _Stored(self._version())
        self._has_changed = False
        self._merged = MergedBranches(project.location.root)
        self._default_stamps = ""
        with suppress(OSError, ValueError):
            stored = msgspec.json.decode(self._path.read_bytes(), type=_Stored)
            if stored.version == self._stored.version:
                self._stored = stored

    def has(self, transcript: Transcript) -> bool:
        known = self._stored.sessions.get(transcript.key)
        return known is not None and known.session.transcript == transcript

    def summary(self, transcript: Transcript) -> Summary:
        """Return how a session stands. One that cannot be read is warned of, and counts as empty."""
        if not self.has(transcript):
            try:
                progress = read_progress(self._project, transcript)
            except (EarmarkError, OSError) as error:
                self._project.warn(f"Skipping {transcript.path}: {error}")
                return Summary(Session(transcript=transcript))
            self._stored.sessions[transcript.key] = Summary(progress.session, progress.last_reply)
            self._has_changed = True
        return self._stored.sessions[transcript.key]

    def is_merged(self, branch: str) -> bool:
        location = self._project.location
        if not location.git_folder or not is_topic_branch(branch) or "\0" in branch:
            return False
        if not self._default_stamps:
            defaults = [
                f"refs/{kind}/{name}" for kind in ("heads", "remotes/origin") for name in _DEFAULT_REFS
            ]
            self._default_stamps = self._stamps(["packed-refs", "reftable/tables.list", *defaults])
        stamps = self._default_stamps + self._stamps([f"refs/heads/{branch}"])
        if self._stored.merged.get(branch, ("",))[0] != stamps:
            self._stored.merged[branch] = stamps, branch in self._merged
            self._has_changed = True
        return self._stored.merged[branch][1]

    def save(self, existing: Iterable[Transcript]) -> None:
        """Write what is new, without the sessions that are gone. Nothing is kept of an ignored folder."""
        location, known = self._project.location, self._stored.sessions
        keys = dict.fromkeys(transcript.key for transcript in existing)
        kept = [key for key in keys if key in known][:_MOST_SESSIONS]
        if not self._has_changed and len(kept) == len(known):
            return
        if self._path.is_relative_to(location.store) and not location.store.is_dir():
            return
        with suppress(EarmarkError, OSError, ValueError):
            ignored = IgnoredFolders(config.ignore_entries())
            if str(location.root) not in ignored:
                folders = {key: known[key].session.transcript.cwd for key in kept}
                hidden = {folder for folder in set(folders.values()) if folder in ignored}
                self._stored.sessions = {key: known[key] for key in kept if folders[key] not in hidden}
                files.write_atomic(self._path, msgspec.json.encode(self._stored), durable=False)
                if self._version() != self._stored.version:  # A purge ran meanwhile.
                    self._path.unlink()

    def _version(self) -> str:
        """Return a text that changes with each purge or deletion, in case that could not erase the cache."""
        store = self._project.store
        erasures = sum(isinstance(record, Purge | Deletion) for record in store.catalog().thread_records)
        return f"{_VERSION} {erasures} {len(purged_texts.load(store))}"

    def _stamps(self, refs: list[str]) -> str:
        return "".join(f"{stamp(f'{self._project.location.git_folder}/{ref}')}," for ref in refs)
