"""What each of the browser's lists holds."""

from typing import get_args

from earmark.model.hits import SAID, HitReport
from earmark.model.items import Kind
from earmark.project import Project
from earmark.search.results import about
from earmark.threads import show
from earmark.threads.choose import choose
from earmark.tui import lines, work_list
from earmark.tui.picker import Row


def of_threads(project: Project) -> list[Row]:
    return [Row(work.wanted, lines.work_lines(work)) for work in work_list.work_here(project)]


def of_snapshots(project: Project, wanted: str) -> list[Row]:
    if not choose(project, wanted).thread.heads:
        return []
    thread, log = show.log(project, wanted)
    return [Row(one.snapshot, lines.snapshot_lines(one, project.own_authors), thread.name) for one in log]


def of_items(project: Project, wanted: str) -> list[Row]:
    """By kind, the newest first. Those of a session that was never paused are not stored, so are left out."""
    if not (thread := choose(project, wanted).thread).name:
        return []
    newest_first = show.show(project, wanted).items[::-1]
    items = sorted(newest_first, key=lambda item: get_args(Kind).index(item.kind))
    return [Row(item.id, lines.item_line(item), thread.name, item.text) for item in items]


def of_hits(project: Project, hits: list[HitReport]) -> list[Row]:
    return [
        Row(
            hit.id,
            lines.hit_lines(hit, about(project, hit)),
            hit.thread,
            "" if hit.kind in SAID else hit.excerpt,
        )
        for hit in hits
    ]
