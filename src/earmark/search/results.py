"""Hits as text, and the days that people type to narrow a search."""

from contextlib import suppress
from datetime import date, datetime, time, timedelta

from earmark.model.errors import EarmarkError
from earmark.model.hits import HitReport
from earmark.model.text import one_line
from earmark.model.times import seconds_in
from earmark.project import Project
from earmark.search.finding import search

NOTHING = "Nothing that was saved has all of those words."
_HITS_FOR_AN_AGENT = 10
_NAME_WIDTH = 64


def about(project: Project, hit: HitReport) -> str:
    """`rule from the user · checkout-vat · 2026-03-01`."""
    colleague = "" if hit.author in project.own_authors else one_line(hit.author, _NAME_WIDTH)
    if hit.source == "user":
        who = colleague or "the user"
    else:
        who = f"{colleague}'s {hit.source}" if colleague else f"the {hit.source}"
    what = f"{'outdated ' if hit.outdated else ''}{hit.kind.replace('_', ' ')} from {who}"
    if hit.kind == "tool" and not colleague:
        what = "tool result" if hit.source == "tool" else "tool call"
    return f"{what} · {one_line(hit.thread or 'never paused', _NAME_WIDTH)} · {hit.at.astimezone():%Y-%m-%d}"


def answer(project: Project, words: str) -> str:
    """For an agent: ten hits of a few lines at most."""
    found = search(project, words, limit=_HITS_FOR_AN_AGENT)
    if not found.hits:
        return f"{NOTHING} Try fewer."
    lines = [f"{hit.id} ({about(project, hit)}): {hit.excerpt}" for hit in found.hits]
    more = "There are more: add a word. " if found.more else ""
    return "\n".join([*lines, f"{more}show ID gives the whole, with its exchange."])


def moment(text: str, now: datetime, *, end: bool = False) -> datetime:
    """`2026-03-01`, `yesterday`, `7d` (ago) or ISO 8601. With `end`, the end of that day."""
    if (seconds := seconds_in(text)) is not None:
        return now - timedelta(seconds=min(seconds, now.timestamp()))
    days_ago = {"today": 0, "yesterday": 1}.get(text.strip().lower())
    with suppress(ValueError, OverflowError, OSError):
        if ":" in text:
            return datetime.fromisoformat(text.strip()).astimezone()
        if days_ago is None:
            day = date.fromisoformat(text.strip().replace("/", "-"))
        else:
            day = now.astimezone().date() - timedelta(days=days_ago)
        return datetime.combine(day + timedelta(days=end), time()).astimezone()
    raise EarmarkError(
        f"{one_line(text, 40)!r} is not a day",
        way_out="Write it like 2026-03-01, yesterday, or 7d for seven days ago",
    )
