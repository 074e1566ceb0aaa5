"""The one place in which the layouts get a thread's items."""

from earmark.brief.standing import standing
from earmark.layouts.wording import plain
from earmark.model import traits
from earmark.model.items import Item
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.store.fold import fold


def all_items(project: Project, thread: Thread) -> list[Item]:
    """Return the items that were not retracted, including those that later ones replaced."""
    return project.items(thread)


def current_items(items: list[Item]) -> list[Item]:
    """Return the items that still apply, and superseded decisions with that status. Oldest first."""
    return standing(items)


def worded_for_export(items: list[Item]) -> list[Item]:
    """Return the items as statements that make sense alone in a file. Their ids stay."""
    return plain(items)


def last_test_result(items: list[Item]) -> str:
    return next((item.text for item in reversed(items) if traits.CHECKED in item.tags), "")


def items_for_merge(project: Project, thread: Thread) -> tuple[list[Item], list[Item]]:
    """Return every version of every item, oldest first, and the items that were not retracted.

    Derived items are worded as an export words them, so that an exported line is recognised.
    """
    snapshots = list(project.store.snapshots(thread.heads))
    items = fold(snapshots, project.retractions) if snapshots else []
    derived = {item.id: item for item in worded_for_export(current_items(items)) if not item.noted}
    stored = [item for snapshot in snapshots for item in snapshot.items]
    return [*stored, *items, *derived.values()], [derived.get(item.id, item) for item in items]
