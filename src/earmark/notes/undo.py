"""Whether adding or forgetting a note can be taken back."""

from earmark.conversation.contents import Contents
from earmark.model.items import Item
from earmark.notes import matching
from earmark.project import Project

_PLAIN_KINDS = ("rule", "question", "blocker", "dead_end", "environment", "discovery", "task")
"""Those that replace no other note, and get no label."""


def versions_of(item: Item, contents: Contents) -> list[Item]:
    return [one for snapshot in contents.snapshots for one in snapshot.items if one.id == item.id]


def is_undone_by_forgetting(item: Item, contents: Contents) -> bool:
    """Return whether `forget` would take back just this note.

    `forget` also takes earlier versions, and the words of the conversation that a note repeats.
    """
    return len(versions_of(item, contents)) < 2 and matching.with_their_sources([item], contents) == [item]


def is_bare_note(item: Item) -> bool:
    return item.noted and not (item.why or item.details or item.tags or item.files or item.rejected)


def can_be_noted_again(project: Project, item: Item) -> bool:
    """Return whether a note with the item's kind, text and status would be that item again."""
    is_same_writer = item.source == project.note_source and item.author in ("", project.author)
    statuses = ("not-started", "in-progress", "blocked", "done") if item.kind == "task" else ("",)
    return item.kind in _PLAIN_KINDS and item.status in statuses and is_same_writer
