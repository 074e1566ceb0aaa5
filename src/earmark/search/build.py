"""Bringing one project's index up to date with its store and its transcripts."""

import os
import sqlite3
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from earmark.model.errors import EarmarkError
from earmark.model.hits import ThreadLabel
from earmark.model.records import PROJECT
from earmark.model.sessions import Transcript
from earmark.model.text import one_line
from earmark.model.threads import Thread
from earmark.search.index import VERSION, Index, digest
from earmark.search.saved import index_saved
from earmark.search.scope import Scope
from earmark.search.unsaved import UnsavedSession
from earmark.sessions.find import refreshed, saved_here
from earmark.store import purged_texts
from earmark.store.deletions import deletions_in
from earmark.store.search_indexes import Manifest
from earmark.system.ignore import IgnoredFolders

_MANY_SNAPSHOTS = 2000
_TITLE_WIDTH = 60
_VERSION = "version"


def build(
    scope: Scope, index: Index, file_names: set[str], on_read: Callable[[str, int], None]
) -> tuple[Manifest, bool]:
    """Update the index. Return what it was made from, and whether all of that could be read.

    `on_read` is told a session's key, and how much of its transcript has been read.
    """
    project = scope.project
    index.create_tables()
    _check_version(scope, index)
    documents, is_complete = index_saved(project, index, file_names)
    others = _saved_from_outside(scope)
    transcripts = scope.transcripts | dict.fromkeys(others, project.location.root)
    labels = {}
    for transcript, worktree in transcripts.items():
        session = UnsavedSession(scope, transcript, worktree)
        session.project.on_progress = lambda done, _, key=transcript.key: on_read(key, done)  # type: ignore[misc]
        try:
            labels[session.thread.id] = session.update(index)
            documents.add(session.document)
        except (EarmarkError, OSError, ValueError, OverflowError) as error:
            project.warn(f"Skipping {transcript.path}: {error}")
            index.drop(session.document)
            is_complete = False
    for thread in project.threads:
        if thread.name or thread.snapshot_infos:
            labels[thread.id] = _label(thread, labels.get(thread.id))
    index.set_labels(labels)
    for document in index.stamps().keys() - documents - {_VERSION}:
        index.drop(document)
    index.commit()
    saved = {info.session_key: 0 for info in project.store.catalog().snapshot_infos if info.session_key}
    return Manifest(
        root=os.fsencode(project.location.root),
        stores=[os.fsencode(project.location.store), os.fsencode(project.store.path)],
        sessions=saved | {transcript.key: transcript.size for transcript in transcripts},
        other_transcripts=sorted({transcript.path for transcript in others}),
    ), is_complete


def _check_version(scope: Scope, index: Index) -> None:
    """Refuse an index that may hold text which has since been purged, deleted or ignored."""
    project, catalog = scope.project, scope.project.store.catalog()
    erasures = sorted(record.id for record in catalog.thread_records if record.thread == PROJECT)
    purged = [one.value.hex() for one in (*purged_texts.load(project.store), *scope.purged_elsewhere)]
    version, found = digest([VERSION, *erasures, *purged, *scope.ignore]), index.stamp(_VERSION)
    if found and found != version:
        raise sqlite3.DatabaseError("The index is of another version, or from before a purge")
    if not found and len(catalog.snapshot_infos) > _MANY_SNAPSHOTS:
        project.warn(f"Indexing {len(catalog.snapshot_infos):,} snapshots for search")
    index.set_stamp(_VERSION, version)


def _saved_from_outside(scope: Scope) -> list[Transcript]:
    """Return the transcripts of the sessions that were saved to the project, but began outside it."""
    project, found = scope.project, []
    ignored, deletions = IgnoredFolders(scope.ignore), deletions_in(project.store)
    for key in sorted({*saved_here(project.store)} - {transcript.key for transcript in scope.transcripts}):
        infos = project.threads.infos_of_session(key)
        if infos and infos[-1].session and Path(infos[-1].session.transcript.path).is_file():
            transcript = refreshed(infos[-1].session.transcript, search=False)
            if transcript and transcript.cwd not in ignored and not deletions.hides(transcript):
                found.append(transcript)
    return found


def _label(thread: Thread, of_transcript: ThreadLabel | None) -> ThreadLabel:
    """Return a saved thread's label. Its first prompt is no title here, since that may be forgotten."""
    session = thread.last_session
    title = one_line(thread.title or (session.title if session else ""), _TITLE_WIDTH)
    if thread.name:
        return ThreadLabel(thread.name, title, thread.name, b"")
    if of_transcript:
        return replace(of_transcript, title=title)
    return ThreadLabel("", title, session.transcript.id if session else thread.snapshot_infos[-1].id, b"")
