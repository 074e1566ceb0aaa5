"""The latest sessions, paused or not: the job behind `sessions`."""

from pathlib import Path

from msgspec import Struct

from earmark.listing import session_report
from earmark.listing.cache import OverviewCache
from earmark.listing.projects import OpenProject, every_project
from earmark.model.reports import SessionReport
from earmark.model.sessions import Transcript
from earmark.project import Project
from earmark.sessions.everywhere import sessions_of_project
from earmark.store.deletions import deletions_in


class ListedSession(Struct, frozen=True):
    report: SessionReport
    root: Path
    folder: Path
    """Its worktree."""


def recent_sessions(here: Project, limit: int | None, *, all_projects: bool = False) -> list[ListedSession]:
    """Return the sessions of every worktree that did any work, by their last event, newest first."""
    projects = every_project(here) if all_projects else [OpenProject(here, sessions_of_project(here))]
    caches = [OverviewCache(opened.project) for opened in projects]
    candidates: list[tuple[Transcript, Path, OpenProject, OverviewCache]] = []
    for opened, cache in zip(projects, caches, strict=True):
        deletions = deletions_in(opened.project.store)
        for folder, transcripts in opened.sessions.by_worktree.items():
            candidates += [(t, folder, opened, cache) for t in transcripts if not deletions.hides(t)]
    found: list[tuple[float, ListedSession]] = []
    for transcript, folder, opened, cache in sorted(candidates, key=lambda c: c[0].modified, reverse=True):
        if limit and len(found) >= limit and transcript.modified < found[limit - 1][0]:
            break  # No event is later than its file.
        session = cache.summary(transcript).session
        if session.did_work:
            listed = ListedSession(session_report(opened.project, session), opened.sessions.root, folder)
            found.append((session.updated.timestamp() if session.updated else 0, listed))
            found.sort(key=lambda pair: pair[0], reverse=True)
    for opened, cache in zip(projects, caches, strict=True):
        cache.save(opened.sessions.transcripts())
    return [listed for _, listed in found[:limit]]
