"""What is paused in all of the user's projects."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict, replace

from earmark.model.errors import EarmarkError
from earmark.model.reports import ThreadReport
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.store import known_projects
from earmark.store.known_projects import Entry
from earmark.store.store import Store
from earmark.threads import listing


class Listed(Struct, frozen=True):
    project: Project
    threads: list[Thread]
    reports: list[ThreadReport]

    def rows(self) -> list[dict[str, object]]:
        project = str(self.project.location.root).encode(errors="replace").decode()
        return [asdict(report) | {"project": project} for report in self.reports]


def all_projects(here: Project, *, everything: bool = False) -> list[Listed]:
    """Those with threads to list, the one with the newest work first."""
    entries = {entry.key: entry for entry in known_projects.entries(here.warn)}
    own = known_projects.entry_of(here.location, here.store.path)
    # A project that has moved is found again from inside it.
    if own.key not in entries and here.store.records.is_dir():
        known_projects.remember(own)
        entries[own.key] = own
    found: dict[Path, Listed] = {}
    for entry in entries.values():
        try:
            if project := _opened(here, entry):
                threads = listing.named_threads(project, everything=everything)
                reports = listing.thread_reports(project, threads)
                found[project.store.path] = Listed(project, threads, reports)
        except (EarmarkError, OSError) as error:
            here.warn(f"Skipping {entry.paths[0]}: {error}")
    listed = [project for project in found.values() if project.threads]
    return sorted(listed, key=lambda project: project.reports[0].updated or here.now(), reverse=True)


def _opened(here: Project, entry: Entry) -> Project | None:
    root, store = entry.paths
    missed = not (root.is_dir() and store.is_dir())
    if missed != entry.missed:
        known_projects.remember(replace(entry, missed=missed))
        if missed:
            here.warn(
                f"The threads of {root} are no longer there. "
                "If the project has moved, a pause or resume in its new place lists it again"
            )
    if missed:
        return None
    project = Project(root, warn=here.warn, now=here.now)
    # Whatever `$EARMARK_DIR` says now, or said then.
    project.location = replace(project.location, store=store, worktree=entry.worktree)
    project.store = Store(store, here.warn)
    return project
