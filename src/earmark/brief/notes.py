"""How notes read in a brief."""

import re
from collections.abc import Iterator

from earmark.brief import lines
from earmark.brief.input import BriefInput
from earmark.brief.lines import Line
from earmark.model.items import SUPERSEDED, Item, Kind
from earmark.model.text import one_line

_HEADINGS: dict[Kind, str] = {
    "goal": lines.GOAL,
    "rule": lines.RULES,
    "summary": lines.DONE,
    "stopped": lines.STOPPED,
    "next": lines.NEXT,
    "task": lines.OPEN,
    "question": lines.OPEN,
    "blocker": lines.OPEN,
    "decision": lines.DECISIONS,
    "discovery": lines.FOUND,
    "dead_end": lines.TRIED,
    "environment": lines.ENVIRONMENT,
    "file": lines.KEY_FILES,
}
_LEADS = {"question": "Question", "blocker": "Blocked", "task": "Task"}
_IN_ORDER = (lines.GOAL, lines.RULES, lines.DONE, lines.NEXT, lines.OPEN)
"""Sections that are cut from their end. The others lose their oldest notes first."""
_LONG_NOTE = 400
_NO_QUOTES = dict.fromkeys(map(ord, '"“”„«»＂'), "'")


def note_lines(brief: BriefInput) -> Iterator[Line]:
    labels = {item.id: item.label for item in brief.notes if item.label}
    batch_ends = {item.event: number for number, item in enumerate(brief.notes)}
    last_said = max((m.at for m in brief.messages if m.role != "aside"), default=None)
    for number, item in enumerate(brief.notes):
        if item.status == SUPERSEDED or (item.kind == "task" and item.status == "done"):
            continue
        heading = _HEADINGS.get(item.kind, lines.OTHER)
        text = _worded(item, brief, labels)
        if item.kind == "stopped" and last_said and item.at < last_said:
            text = f"Before the later turns below: {text}"
        # Notes that were written together have the most important first.
        rank = number if heading in _IN_ORDER else number / len(brief.notes) - batch_ends[item.event]
        if item.kind == "rule" and item.source != "user":
            rank += len(brief.notes)
        if len(text) < _LONG_NOTE or item.kind in ("rule", "decision"):
            yield Line(heading, text, rank, note=item.id)
        else:
            # A long note can be cut from its end. A rule or a decision stands whole or not at all.
            if colleague := _colleague(item, brief):
                text = f"From {colleague}: {text}"
            sentences = re.findall(
                r"\S.{0,399}?(?:[.!?](?= |$)|[。！？]|$)|\S.{0,399}(?= )|\S{1,400}", text[:40_000]
            )
            yield from (Line(heading, sentence, rank, group=item.id, note=item.id) for sentence in sentences)


def _colleague(item: Item, brief: BriefInput) -> str:
    return item.colleague(brief.own_authors) if brief.own_authors else ""


def _worded(item: Item, brief: BriefInput, labels: dict[str, str]) -> str:
    """Return a note as the brief shows it. Only the user's own words stand in quotes with no name to them."""
    text = one_line(item.text)
    remarks: list[str] = []
    colleague = _colleague(item, brief)
    if item.source == "user" and item.kind in ("rule", "goal", "stopped"):
        text = f'"{text}"'
    elif re.match(r'\W*["“”„«»＂]', text):
        text = text.translate(_NO_QUOTES)
    if item.kind == "file":
        text = ": ".join(filter(None, [text, one_line(item.details.get("role", ""))]))
        remarks += [item.status] if item.status else []
    elif item.kind == "task":
        remarks += _task_remarks(item)
    elif item.kind == "rule" and item.source == "agent":
        remarks.append("noted by the agent, not the user's words")
    if item.kind in ("rule", "goal", "remark") and item.source == "import":
        remarks.append(f"imported from {item.details.get('from', 'a file')}")
    if colleague and item.kind in ("rule", "goal", "stopped"):
        remarks.append(f"from {colleague}, not the user")
    elif colleague:
        remarks.append(f"from {colleague}")
    if about := item.details.get("about"):
        remarks.append(f"about: {about}".translate(_NO_QUOTES))
    if unknown := item.details.get("unknown_paths"):
        remarks.append(
            f"doubtful: {'it' if unknown == item.text else unknown} was not in the repository or the session"
        )
    if replaced := labels.get(item.supersedes):
        remarks.append(f"replaces {replaced}")
    lead = _LEADS.get(item.kind) or one_line(
        item.details.get("section", "") if item.kind == "extra" else "", 80
    )
    text = " ".join(filter(None, [item.label, lead and f"{lead}:", text]))
    return one_line(text + (f" ({'; '.join(remarks)})" if remarks else "") + _reasons(item, text))


def _task_remarks(task: Item) -> list[str]:
    blocker, due = task.details.get("blocked_by"), task.details.get("due")
    state = {"in-progress": "in progress", "blocked": "blocked"}.get(task.status)
    return list(
        filter(None, [f"blocked by {blocker}" if blocker else state, due and f"due {due}", *task.tags])
    )


def _reasons(item: Item, text: str) -> str:
    reasons = {"why": item.why, "rejected": "; ".join(item.rejected)}
    for name in ("evidence", "impact", "confidence", "reversibility"):
        reasons[name] = item.details.get(name, "")
    said = "".join(f" {name.capitalize()}: {value.rstrip('. ')}." for name, value in reasons.items() if value)
    return said if not said or text.endswith((".", "!", "?", "。")) else f".{said}"
