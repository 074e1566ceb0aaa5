"""What each of the browser's lists holds."""

from typing import get_args

from earmark.model.hits import SAID, HitReport
from earmark.model.items import Kind
from earmark.tui import lines
from earmark.tui.picker import Row
from earmark.workflows import browsing, looking
from earmark.workflows.choose import choose
from earmark.workflows.search.wording import about
from earmark.workflows.workspace import Workspace


def of_threads(workspace: Workspace) -> list[Row]:
    return [Row(work.wanted, lines.work_lines(work)) for work in browsing.work_here(workspace)]


def of_snapshots(workspace: Workspace, wanted: str) -> list[Row]:
    if not choose(workspace, wanted).thread.heads:
        return []
    thread, log = looking.log(workspace, wanted)
    return [Row(one.snapshot, lines.snapshot_lines(one, workspace.own_authors), thread.name) for one in log]


def of_items(workspace: Workspace, wanted: str) -> list[Row]:
    """By kind, the newest first. Those of a session that was never paused are not stored, so are left out."""
    if not (thread := choose(workspace, wanted).thread).name:
        return []
    newest_first = looking.show(workspace, wanted).items[::-1]
    items = sorted(newest_first, key=lambda item: get_args(Kind).index(item.kind))
    return [Row(item.id, lines.item_line(item), thread.name, item.text) for item in items]


def of_hits(workspace: Workspace, hits: list[HitReport]) -> list[Row]:
    return [
        Row(
            hit.id,
            lines.hit_lines(hit, about(workspace, hit)),
            hit.thread,
            "" if hit.kind in SAID else hit.excerpt,
        )
        for hit in hits
    ]
