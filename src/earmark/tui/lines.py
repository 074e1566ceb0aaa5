"""Records as styled text. Nothing here parses markup, so stored text is shown as it is."""

from textual.content import Content

from earmark.agents import AGENTS
from earmark.model.briefs import DEFAULT_BUDGET, Brief
from earmark.model.hits import HitReport
from earmark.model.items import Item
from earmark.model.reports import SnapshotReport
from earmark.model.text import one_line, strip_control_chars
from earmark.threads.describe import tally
from earmark.tui.work_list import Work

_BAR = 10
_HEADING = 21
_ITEM_WIDTH = 240


def work_lines(work: Work) -> Content:
    title = ("* " if work.active else "· ") + one_line(work.title)
    about = " · ".join(filter(None, [work.state, work.age, work.agent]))
    lines = [
        Content.styled(title, "dim" if work.put_away else "bold"),
        Content.styled(f"  {one_line(about)}", "dim"),
    ]
    if work.waiting:
        lines.append(Content.styled(f"  {one_line(work.waiting)}", "$text-warning"))
    return Content("\n").join(lines)


def brief_text(brief: Brief) -> Content:
    return Content("\n").join(
        Content.styled(line.lstrip("# "), "bold $text-primary") if line.startswith("#") else Content(line)
        for line in strip_control_chars(brief.text).expandtabs().splitlines()
    )


def token_bars(brief: Brief) -> Content:
    most = max([1, *brief.sections.values()])
    lines = [_total(brief)]
    for heading, tokens in brief.sections.items():
        bar = "━" * max(1, round(_BAR * tokens / most))
        lines.append(Content.assemble(f"{_short(heading):{_HEADING}} {tokens:4} ", (bar, "$primary")))
    return Content("\n").join(lines)


def token_line(brief: Brief) -> Content:
    """For a screen with no room for the bars."""
    shares = " · ".join(f"{_short(heading)}\u00a0{tokens}" for heading, tokens in brief.sections.items())
    return Content.assemble(_total(brief), (f": {shares}", "dim"))


def snapshot_lines(snapshot: SnapshotReport, own_authors: frozenset[str]) -> Content:
    about = [
        snapshot.trigger,
        AGENTS.get(snapshot.agent or "", snapshot.agent),
        "" if snapshot.author in own_authors else f"by {snapshot.author}",
        "archived" if snapshot.archived else "",
    ]
    return Content.assemble(
        ("● ", "$primary"),
        (f"{snapshot.at.astimezone():%Y-%m-%d %H:%M}  ", "bold"),
        one_line(" · ".join(filter(None, about))),
        ("\n│ ", "$primary"),
        (tally(snapshot.counts) or "dialogue only", "dim"),
    )


def item_line(item: Item) -> Content:
    words = [item.label, f"[{item.status}]" if item.status else "", item.text[: 2 * _ITEM_WIDTH]]
    return Content.assemble(
        (f"{item.kind.replace('_', ' '):9} ", "dim"),
        one_line(" ".join(filter(None, words)), _ITEM_WIDTH),
    )


def hit_lines(hit: HitReport, about: str) -> Content:
    excerpt = Content(hit.excerpt)
    for start, end in hit.matches:
        excerpt = excerpt.stylize("bold underline $text-warning", start, end)
    return Content.assemble((about, "dim"), "\n", excerpt)


def _total(brief: Brief) -> Content:
    return Content.styled(f"{brief.tokens:,} of {DEFAULT_BUDGET:,} tokens", "bold")


def _short(heading: str) -> str:
    return one_line(heading.partition(" (")[0], _HEADING)
