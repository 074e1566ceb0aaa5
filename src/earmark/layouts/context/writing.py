"""Writing a CONTEXT file."""

from collections.abc import Iterable
from datetime import UTC
from textwrap import indent

from earmark.layouts.context.reading import HEADINGS, TITLE
from earmark.layouts.context.streams import path_of, status_of, stream_of
from earmark.layouts.folder import Folder
from earmark.layouts.formats.fitting import condense, fit, of_kind
from earmark.layouts.formats.lines import LABELS, join, write_line, write_task
from earmark.layouts.formats.sections import HEAD, bullets, extras_by_section, footer, join_blocks, paragraphs
from earmark.layouts.model import ExportData, OutputFile
from earmark.model.items import Item, Kind

_TOKENS, _SESSION_TOKENS, _FILES, _STEPS = 1500, 780, 10, 3
_IN_SESSION: tuple[Kind, ...] = ("summary", "report", "command", "decision", "question", "blocker", "remark")


def render(data: ExportData, folder: Folder) -> list[OutputFile]:
    focus = condense(data.items, "stopped", 2) or condense(data.items, "summary", 2)
    head = [*focus, *condense(data.items, "goal", 1)]
    headline = {item.id for item in head}
    items = [
        item
        for item in data.items
        if item.id not in headline
        and item.kind not in ("stopped", "goal", "document")
        and (item.kind != "extra" or item.details.get("layout") == "context")
    ]
    session = fit(
        data,
        list(filter(_in_session, items)),
        lambda kept, _: f"## Session\n\n{_session(kept)}\n\n",
        data.count_tokens,
        _SESSION_TOKENS,
    )
    files = sorted(of_kind(items, "file"), key=lambda item: (item.noted, item.weight, item.at))[-_FILES:]
    fitting = {item.id for item in (*session, *files)}
    short = [item for item in items if item.id in fitting or not (_in_session(item) or item.kind == "file")]

    def to_text(kept: list[Item], _: int) -> str:
        end = footer(data, len(items) - len(kept), named=stream_of(data.name) == data.name)
        return join_blocks(*_parts(data, head, kept), end) + "\n"

    kept = fit(data, short, to_text, data.count_tokens, _TOKENS)
    return [OutputFile(path_of(data, folder), to_text(kept, 0), left_out=len(items) - len(kept))]


def _in_session(item: Item) -> bool:
    return item.kind in _IN_SESSION or (item.kind == "discovery" and "part" in item.details)


def _session(items: list[Item]) -> str:
    def part(name: str) -> list[Item]:
        return [item for item in of_kind(items, "discovery") if item.details.get("part") == name]

    parts = {
        "progression": _listed(of_kind(items, "summary", "report", "command"), "report"),
        "decisions": _listed(of_kind(items, "decision"), "decision"),
        "thinking": _listed(part("thinking") + of_kind(items, "question", "blocker", "remark"), "discovery"),
        "unexpected": _listed(part("unexpected"), "discovery"),
    }
    return "\n".join(f"{name}:\n{indent(body, '  ')}".strip() for name, body in parts.items())


def _parts(data: ExportData, head: list[Item], items: list[Item]) -> list[str]:
    """A heading in brackets is left out when there is nothing under it."""
    extras, steps = extras_by_section(items, "context"), of_kind(items, "next")
    title, ref = (extras.pop(name, "").rpartition("\n")[2].removeprefix("- ") for name in (TITLE, "ref"))
    keys = [
        f"saved: {data.now.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
        f"stream: {stream_of(data.name)}",
        f"status: {status_of(data)}",
        f"focus: {paragraphs(of_kind(head, 'stopped', 'summary'), 'stopped')}".strip(),
        f"goal: {paragraphs(of_kind(head, 'goal'), 'goal')}".strip(),
    ]
    project = [f"type: {write_line(item, 'environment')}" for item in of_kind(items, "environment")]
    sections = {
        "Project": "\n".join((project or ["type: n/a"]) + [f"ref: {ref}"] * bool(ref)),
        "Next": _listed(steps[:_STEPS], "next"),
        "Session": _session(items),
        "(Learnings)": _listed([i for i in of_kind(items, "discovery") if not _in_session(i)], "discovery"),
        "(Standing)": _listed(of_kind(items, "rule"), "rule"),
        "Hot Files": _listed(of_kind(items, "file"), "file"),
        "(Tasks)": _listed(of_kind(items, "task") + steps[_STEPS:], "task"),
        "(Dead Ends)": _listed(of_kind(items, "dead_end"), "dead_end"),
        "Refs": "",
    }
    opening = [f"# Session Context: {title or data.name}", "\n".join(keys), extras.pop(HEAD, ""), "---"]
    headings = {HEADINGS.match_loosely(heading): heading for heading in sections}
    for heading, text in extras.items():
        heading = headings.get(HEADINGS.match_loosely(heading), heading)
        sections[heading] = join_blocks(sections.get(heading, ""), text)
    optional = {heading for heading in headings.values() if heading[0] == "("}
    return opening + [
        join_blocks(f"## {heading.strip('()') if heading in optional else heading}", body)
        for heading, body in sections.items()
        if body or heading not in optional
    ]


def _listed(items: Iterable[Item], section: Kind) -> str:
    return bullets(_line(item, section) for item in items)


def _line(item: Item, section: Kind) -> str:
    marks = [item.details.get("date"), item.details.get("priority"), item.kind == "rule" and "constraint"]
    second = item.why if item.kind == "decision" else item.details.get("role", "")
    if item.kind == "task":
        line = write_task(item)
    elif item.kind in ("decision", "file"):
        body = join(filter(None, (item.text, second)), ": ")
        line = write_line(item, section, body=body, shown=(*LABELS, "why", "role"))
    else:
        line = write_line(item, section)
    return "".join(f"[{mark}] " for mark in marks if mark) + line
