"""The rows of snapshots, items and hits. Nothing here parses markup, so stored text is shown as it is."""

from pathlib import Path
from typing import get_args

from msgspec import Struct
from textual.content import Content

from earmark.agents import agent_title
from earmark.model.items import Item, Kind
from earmark.model.reports import SnapshotReport
from earmark.model.text import one_line
from earmark.project import Project
from earmark.search.search import Hit, about
from earmark.threads import show
from earmark.threads.choose import choose
from earmark.threads.describe import tally
from earmark.threads.log import thread_log
from earmark.tui.actions import Target, session_name

_ITEM_WIDTH = 240


class Row(Struct, frozen=True):
    id: str
    """For a snapshot, an item or a hit, it is what `earmark show` takes."""
    content: Content
    target: Target | None = None
    """None for a heading or a remark, which cannot be chosen."""
    item_text: str = ""
    """Set only for what can be forgotten: an item, a prompt or a reply."""


def remark(text: str, style: str = "") -> Row:
    return Row("", Content.styled(text, style))


def snapshot_rows(project: Project, target: Target) -> list[Row]:
    if not choose(project, target.checked(project)).thread.snapshot_infos:
        return []
    _, snapshots = thread_log(project, target.argument)
    return [Row(report.snapshot, _snapshot_content(project, report), target) for report in snapshots]


def _snapshot_content(project: Project, snapshot: SnapshotReport) -> Content:
    details = dotted(
        snapshot.trigger,
        agent_title(snapshot.agent or ""),
        "" if snapshot.author in project.own_authors else f"by {snapshot.author}",
        "archived" if snapshot.archived else "",
    )
    return Content.assemble(
        ("● ", "$primary"),
        (f"{snapshot.at.astimezone():%Y-%m-%d %H:%M}  ", "bold"),
        details,
        ("\n│ ", "$primary"),
        (tally(snapshot.counts) or "no items", "dim"),
    )


def item_rows(project: Project, target: Target) -> list[Row]:
    """Return a thread's items by kind, the newest first. A session that was never paused has none stored."""
    if not choose(project, target.checked(project)).thread.name:
        return []
    newest_first = reversed(show.show(project, target.argument).items)
    items = sorted(newest_first, key=lambda item: (not item.noted, get_args(Kind).index(item.kind)))
    return [Row(item.id, _item_content(item), target, item.text) for item in items]


def _item_content(item: Item) -> Content:
    words = [item.label, f"[{item.status}]" if item.status else "", item.text[: 2 * _ITEM_WIDTH]]
    return Content.assemble(
        (f"{item.kind.replace('_', ' '):11} ", "dim"),
        one_line(" ".join(filter(None, words)), _ITEM_WIDTH),
    )


def hit_row(hit: Hit) -> Row:
    report = hit.report
    excerpt = Content(report.excerpt)
    for start, end in report.matches:
        excerpt = excerpt.stylize("bold underline $text-warning", start, end)
    content = Content.assemble(
        (dotted(Path(report.project).name, one_line(report.title, 50)), "bold"),
        "\n",
        (about(hit.project, report), "dim"),
        "\n",
        excerpt,
    )
    target = Target(hit.folder, hit.argument, report.thread or session_name(report.title, hit.argument))
    return Row(report.id, content, target, "" if report.kind in ("tool", "plan") else report.excerpt)


def dotted(*parts: str | None) -> str:
    """Join the parts that are not empty into one line."""
    return one_line(" · ".join(filter(None, parts)))
