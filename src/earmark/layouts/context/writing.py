"""Write a CONTEXT file."""

import re
from collections.abc import Iterable
from datetime import UTC
from textwrap import indent

from earmark.brief.tokens import estimate
from earmark.layouts.context.reading import HEADINGS
from earmark.layouts.context.streams import focus_of, path_of, status_of, stream_of
from earmark.layouts.folder import Folder
from earmark.layouts.formats.fitting import condense, fit, is_urgent, of_kind
from earmark.layouts.formats.lines import LABELS, join, write_line, write_task
from earmark.layouts.formats.sections import HEAD, bullets, extras_by_section, footer, join_blocks, paragraphs
from earmark.layouts.model import ExportData, OutputFile
from earmark.model.items import Item, Kind

_MAX_TOKENS = 1500
_MAX_SESSION_TOKENS = 780
_MAX_FILES = 10
_MAX_STEPS = 3
_OPTIONAL = ("Learnings", "Standing", "Tasks", "Dead Ends")
_PROGRESSION: tuple[Kind, ...] = ("remark", "summary", "report", "command", "stopped")
_IN_SESSION: tuple[Kind, ...] = (*_PROGRESSION, "decision", "question", "blocker")
_PLAIN_TITLE = re.compile(r"[^\W_][\w ,.'/-]*")
"""Any other might not read back from a heading as it was written."""


def render(data: ExportData, folder: Folder) -> list[OutputFile]:
    head = [*focus_of(data), *condense(data.items, "goal", 1)]
    head_ids = {item.id for item in head}
    items = [
        item
        for item in data.items
        if item.id not in head_ids
        and item.kind not in ("goal", "document")
        and (item.kind != "extra" or item.details.get("layout") == "context")
    ]
    session = fit(
        data,
        list(filter(_in_session, items)),
        lambda kept, _: f"## Session\n\n{_session(kept)}\n\n",
        estimate,
        _MAX_SESSION_TOKENS,
    )
    files = sorted(of_kind(items, "file"), key=lambda item: (item.noted, is_urgent(item), item.at))[
        -_MAX_FILES:
    ]
    fitting_ids = {item.id for item in (*session, *files)}
    candidates = [
        item for item in items if item.id in fitting_ids or not (_in_session(item) or item.kind == "file")
    ]

    def to_text(kept: list[Item], _: int) -> str:
        titled = data.title != data.name and bool(_PLAIN_TITLE.fullmatch(data.title))
        end = footer(data, len(items) - len(kept), named=stream_of(data.name) == data.name, titled=titled)
        return join_blocks(*_parts(data, head, kept), end) + "\n"

    kept = fit(data, candidates, to_text, estimate, _MAX_TOKENS)
    return [OutputFile(path_of(data, folder), to_text(kept, 0), left_out=len(items) - len(kept))]


def _in_session(item: Item) -> bool:
    return item.kind in _IN_SESSION or (item.kind == "discovery" and "part" in item.details)


def _session(items: list[Item]) -> str:
    def part(name: str) -> list[Item]:
        return [item for item in of_kind(items, "discovery") if item.details.get("part") == name]

    parts = {
        "progression": _bullet_list(of_kind(items, *_PROGRESSION), "report"),
        "decisions": _bullet_list(of_kind(items, "decision"), "decision"),
        "thinking": _bullet_list(part("thinking") + of_kind(items, "question", "blocker"), "discovery"),
        "unexpected": _bullet_list(part("unexpected"), "discovery"),
    }
    return "\n".join(f"{name}:\n{indent(body, '  ')}".strip() for name, body in parts.items())


def _parts(data: ExportData, head: list[Item], items: list[Item]) -> list[str]:
    extras, steps = extras_by_section(items, "context"), of_kind(items, "next")
    # Format 1 kept a file's title as an extra.
    title, ref = (extras.pop(name, "").rpartition("\n")[2].removeprefix("- ") for name in ("title", "ref"))
    keys = [
        f"saved: {data.now.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
        f"stream: {stream_of(data.name)}",
        f"status: {status_of(data)}",
        f"focus: {paragraphs(of_kind(head, 'stopped', 'summary'), 'stopped')}".strip(),
        f"goal: {paragraphs(of_kind(head, 'goal'), 'goal')}".strip(),
    ]
    project = [f"type: {write_line(item, 'environment')}" for item in of_kind(items, "environment")]
    project = project or ["type: n/a"]
    if ref:
        project.append(f"ref: {ref}")
    sections = {
        "Project": "\n".join(project),
        "Next": _bullet_list(steps[:_MAX_STEPS], "next"),
        "Session": _session(items),
        "Learnings": _bullet_list(
            [i for i in of_kind(items, "discovery") if not _in_session(i)], "discovery"
        ),
        "Standing": _bullet_list(of_kind(items, "rule"), "rule"),
        "Hot Files": _bullet_list(of_kind(items, "file"), "file"),
        "Tasks": _bullet_list(of_kind(items, "task") + steps[_MAX_STEPS:], "task"),
        "Dead Ends": _bullet_list(of_kind(items, "dead_end"), "dead_end"),
        "Refs": "",
    }
    opening = [
        f"# Session Context: {data.title or title or data.name}",
        "\n".join(keys),
        extras.pop(HEAD, ""),
        "---",
    ]
    headings = {HEADINGS.match_loosely(heading): heading for heading in sections}
    for heading, text in extras.items():
        heading = headings.get(HEADINGS.match_loosely(heading), heading)
        sections[heading] = join_blocks(sections.get(heading, ""), text)
    return opening + [
        join_blocks(f"## {heading}", body)
        for heading, body in sections.items()
        if body or heading not in _OPTIONAL
    ]


def _bullet_list(items: Iterable[Item], section: Kind) -> str:
    return bullets(_line(item, section) for item in items)


def _line(item: Item, section: Kind) -> str:
    marks = [
        item.details.get("date"),
        item.details.get("priority"),
        item.kind == "rule" and "constraint",
    ]
    second = item.why if item.kind == "decision" else item.details.get("role", "")
    if item.kind == "task":
        line = write_task(item)
    elif item.kind in ("decision", "file"):
        body = join(filter(None, (item.text, second)), ": ")
        line = write_line(item, section, body=body, shown=(*LABELS, "why", "role"))
    else:
        line = write_line(item, section)
    return "".join(f"[{mark}] " for mark in marks if mark) + line
