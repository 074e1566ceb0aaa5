"""A thread's items as statements that can stand alone in somebody else's file."""

from collections.abc import Iterable

from msgspec.structs import replace

from earmark.model.items import Item
from earmark.model.text import one_line


def plain(items: Iterable[Item]) -> list[Item]:
    """Ids stay, so that a line that comes back is known."""
    said = [worded for item in items if (worded := _plain(item)).text.strip()]
    # Every layout has a place for where the work stopped; failing that, the last report tells it.
    reports = [at for at, item in enumerate(said) if item.kind == "report" and item.source == "agent"]
    if reports and not said[reports[-1]].noted and all(item.kind != "stopped" for item in said):
        said[reports[-1]] = replace(said[reports[-1]], kind="stopped")
    return said


def _plain(item: Item) -> Item:
    if item.kind == "document":
        title = one_line(item.details.get("title") or item.text.partition("\n")[0], 120)
        return replace(item, kind="report", text=f"Document: {title} (`earmark show {item.id}`)", weight=9.0)
    if item.noted:
        return item
    text = item.text
    if question := item.details.get("question"):
        text = f"{question} → {text}"
    elif item.kind == "stopped" and item.source == "user":
        text = f"Asked, and not finished: {text}" + "." * text[-1:].isalnum()
    elif lead := item.details.get("lead"):
        text = f"{lead.rstrip(':')}: {text}"
    # Capture's commands are sentences about them, and its tags are its own.
    return replace(item, kind="report" if item.kind == "command" else item.kind, text=text, tags=())
