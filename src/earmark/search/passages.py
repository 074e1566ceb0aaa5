"""Items and stored events as the passages that a search looks through."""

import re
import unicodedata
from collections.abc import Iterator

from earmark.brief.standing import standing
from earmark.model import events as ev
from earmark.model.hits import Passage
from earmark.model.items import Item, Span
from earmark.model.text import one_line
from earmark.model.threads import SnapshotInfo, Thread
from earmark.project import Project

_SNAPSHOT_END = 10  # the random part of its id


def item_passages(project: Project, thread: Thread) -> Iterator[tuple[str, Passage]]:
    """By the item's id."""
    items = project.items(thread)
    holding = {item.id: item for item in standing(items)}
    for stored in items:
        item = holding.get(stored.id, stored)
        outdated = item.id not in holding or item.status == "superseded"
        # A file that does not stand is one more mention of a file that does.
        if not (outdated and item.kind == "file"):
            event = "" if item.noted else f"{item.session} {item.event}"
            about = item.kind, item.source, item.author, item.at.timestamp(), outdated
            yield item.id, Passage(item.id, thread.id, event, *about, _plain(_words_of(item)))


def event_passage(
    head: SnapshotInfo, thread_id: str, place: int, event: ev.Event, cut: list[Span]
) -> Passage | None:
    """`cut` has the spans of the items that were retracted from it. An empty one stands for all of it."""
    kind, source, text = _said(event)
    if cut and not (isinstance(event, ev.Prompt | ev.Reply) and all(start < end for start, end in cut)):
        return None
    for start, end in cut:
        text = text[:start] + " " * len(text[start:end]) + text[end:]
    if not (text := _plain(text)):
        return None
    about = kind, source, head.author, event.at.timestamp(), False
    return Passage(
        f"{head.id[-_SNAPSHOT_END:]}.{place}", thread_id, f"{head.session_key} {event.id}", *about, text
    )


def event_called(project: Project, wanted: str) -> tuple[Thread, str, str] | None:
    """The thread, session and event that the id of a passage of dialogue stands for."""
    if not (parts := re.fullmatch(rf"([0-9a-f]{{{_SNAPSHOT_END}}})\.([0-9]{{1,9}})", wanted)):
        return None
    found = (
        (thread, head.session_key, event.id)
        for thread in project.threads
        for head in thread.heads
        if head.id.endswith(parts[1])
        for event in project.store.events(head)[int(parts[2]) :]
    )
    return next(found, None)


def _said(event: ev.Event) -> tuple[str, str, str]:
    """Its kind, source and text. A compaction's summary only repeats, and a to-do list's steps are items."""
    match event:
        case ev.Prompt():
            return "prompt", "user", event.text
        case ev.Answer():
            return "prompt", "user", f"{event.text} (asked: {event.question})"
        case ev.Reply():
            return "reply", "agent", event.text
        case ev.Proposal():
            return "plan", "agent", event.text
        case ev.Call() if event.target or event.text:
            return "tool", "agent", f"{event.target} {event.text}"
        case ev.Result() if event.outcome == "rejected":
            return "prompt", "user", event.text
        case ev.Result():
            return "tool", "tool", event.text
    return "", "", ""


def _words_of(item: Item) -> str:
    facts = {"why": item.why, "rejected": "; ".join(item.rejected), "files": ", ".join(item.files)}
    if item.noted:
        facts |= {"tags": ", ".join(item.tags), **item.details}
    return " ".join(
        [item.label, item.text, *(f"({name}: {value})" for name, value in facts.items() if value)]
    )


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", one_line(text))
