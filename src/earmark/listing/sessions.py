"""The latest sessions, paused or not: the job behind `sessions`."""

from pathlib import Path

from msgspec import Struct

from earmark.listing.cache import OverviewCache
from earmark.listing.projects import OpenProject, every_project
from earmark.model.reports import SessionReport
from earmark.model.sessions import Session, Transcript
from earmark.model.text import printable
from earmark.project import Project
from earmark.sessions.everywhere import sessions_of_project
from earmark.store.deletions import deletions_in
from earmark.threads.describe import title_of


class _Found(Struct, frozen=True):
    transcript: Transcript
    folder: Path
    opened: OpenProject
    cache: OverviewCache


def recent_sessions(here: Project, limit: int | None, *, all_projects: bool = False) -> list[SessionReport]:
    """Return the sessions of every worktree that did any work, by their last event, newest first."""
    projects = every_project(here) if all_projects else [OpenProject(here, sessions_of_project(here))]
    caches = [(opened, OverviewCache(opened.project)) for opened in projects]
    found: list[_Found] = []
    for opened, cache in caches:
        deletions = deletions_in(opened.project.store)
        for folder, transcripts in opened.sessions.by_worktree.items():
            found += [_Found(one, folder, opened, cache) for one in transcripts if not deletions.hides(one)]
    reports: list[SessionReport] = []
    for one in sorted(found, key=lambda one: one.transcript.modified, reverse=True):
        if limit and len(reports) >= limit:
            reports.sort(key=_last_event, reverse=True)
            if one.transcript.modified < _last_event(reports[limit - 1]):
                break  # No event is later than its file.
        session = one.cache.summary(one.transcript).session
        if session.did_work:
            reports.append(_report(one, session))
    for opened, cache in caches:
        cache.save(opened.sessions.transcripts())
    return sorted(reports, key=_last_event, reverse=True)[:limit]


def _last_event(report: SessionReport) -> float:
    return report.updated.timestamp() if report.updated else 0


def _report(found: _Found, session: Session) -> SessionReport:
    return SessionReport(
        session=session.transcript.id,
        agent=session.transcript.agent,
        title=title_of(session),
        branch=session.branch,
        updated=session.updated,
        stopped=session.ending,
        thread=found.opened.project.threads.of_session(session.key).name or None,
        path=session.transcript.path,
        project=printable(found.opened.sessions.root),
        folder=printable(found.folder),
    )
