"""Items and events as the passages that a search looks through."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from earmark.conversation.contents import Contents
from earmark.conversation.items import message_item
from earmark.model import events as ev
from earmark.model.hits import Passage
from earmark.model.items import SUPERSEDED, Item, Span
from earmark.model.records import Retraction
from earmark.model.text import one_line
from earmark.model.threads import Thread
from earmark.notes.current import current_facts, current_notes
from earmark.project import Project


def item_passages(project: Project, thread: Thread, excerpts: list[str]) -> Iterator[tuple[str, Passage]]:
    """Yield by id the thread's notes and facts, and the messages in the snapshots named in `excerpts`."""
    contents = Contents(project, thread)
    current = {item.id: item for item in current_notes(contents.items)}
    facts = current_facts(contents, list(current.values()))
    stored = [item for item in contents.items if item.noted or item.kind != "file"]
    for item in {item.id: current.get(item.id, item) for item in (*stored, *facts)}.values():
        is_outdated = item.noted and (item.id not in current or item.status == SUPERSEDED)
        yield item.id, _item_passage(thread, item, item.kind, is_outdated=is_outdated)
    with_excerpt = {snapshot.id for snapshot in contents.snapshots if snapshot.excerpt}
    for message in contents.conversation(only=with_excerpt.intersection(excerpts)):
        kind = "prompt" if message.is_users else "plan" if message.role == "plan" else "reply"
        if message.role not in ("aside", "summary") and (item := message_item(message)).text:
            yield item.id, _item_passage(thread, item, kind, is_outdated=False)


def _item_passage(thread: Thread, item: Item, kind: str, *, is_outdated: bool) -> Passage:
    author = item.author or next(
        info.author for info in thread.snapshot_infos if info.session_key == item.session
    )
    # A plan's fact is only its title, so it does not stand for the plan's words.
    event = "" if item.noted or item.kind == "document" else f"{item.session} {item.event}"
    about = kind, item.source, author, item.at.timestamp(), is_outdated
    return Passage(item.id, thread.id, event, *about, _plain(_words_of(item)))


def event_passage(
    event: ev.Event, cut: Sequence[Span], *, hit_id: str, thread_id: str, session_key: str, author: str
) -> Passage | None:
    """Return an event as a passage. `cut` has its retracted spans; an empty one stands for all of it."""
    kind, source, text = _said(event)
    if cut and not (isinstance(event, ev.Prompt | ev.Reply) and all(start < end for start, end in cut)):
        return None
    for start, end in cut:
        text = text[:start] + " " * len(text[start:end]) + text[end:]
    if not (text := _plain(text)):
        return None
    about = kind, source, author, event.at.timestamp(), False
    return Passage(hit_id, thread_id, f"{session_key} {event.id}", *about, text)


def retracted_spans(retractions: Iterable[Retraction]) -> dict[str, list[Span]]:
    """Return the spans that were forgotten, by the id of their event."""
    spans: dict[str, list[Span]] = {}
    for retraction in retractions:
        if retraction.kind not in ("file", "task"):
            spans.setdefault(retraction.event, []).append(retraction.span)
    return spans


def _said(event: ev.Event) -> tuple[str, str, str]:
    """Return its kind, source and text. A summary only repeats, and a to-do list's steps are facts."""
    match event:
        case ev.Call():
            # An agent's search would find itself.
            is_search = "earmark search" in event.target or (
                "earmark" in event.tool and "search" in event.tool
            )
            return "tool", "agent", "" if is_search else f"{event.target} {event.text}"
        case ev.Prompt():
            return "prompt", "user", event.text
        case ev.Answer():
            return "prompt", "user", f"{event.text} (asked: {event.question})"
        case ev.Reply():
            return "reply", "agent", event.text
        case ev.Proposal():
            return "plan", "agent", event.text
        case ev.Result() if event.outcome == "rejected":
            return "prompt", "user", event.text
        case ev.Result():
            return "tool", "tool", event.text
    return "", "", ""


def _words_of(item: Item) -> str:
    facts = {"why": item.why, "rejected": "; ".join(item.rejected), "files": ", ".join(item.files)}
    if item.noted:
        facts |= [("tags", ", ".join(item.tags)), *item.details.items()]
    return " ".join(
        [item.label, item.text, *(f"({name}: {value})" for name, value in facts.items() if value)]
    )


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", one_line(text))
