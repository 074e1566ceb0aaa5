"""Combining snapshots into items. The result does not depend on the order of the records."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from earmark.model.items import Item
from earmark.model.records import Retraction, Snapshot


def fold(snapshots: Iterable[Snapshot], retractions: Iterable[Retraction] = ()) -> list[Item]:
    """Return the last version of each item that is not retracted, with its author and label, oldest first."""
    latest: dict[str, tuple[Item, str]] = {}
    labels: dict[str, str] = {}
    for snapshot in sorted(snapshots, key=lambda snapshot: snapshot.id):
        for item_id in snapshot.removed:
            latest.pop(item_id, None)
        for item in snapshot.items:
            latest[item.id] = item, snapshot.author
        for item_id, label in snapshot.labels.items():
            labels.setdefault(item_id, label)

    by_event: defaultdict[tuple[str, str], list[Retraction]] = defaultdict(list)
    for retraction in retractions:
        latest.pop(retraction.item, None)
        by_event[retraction.session, retraction.event].append(retraction)
    label_counts = Counter(labels.values())
    items = []
    for item, author in latest.values():
        if by_event and not item.noted and _overlaps(item, by_event.get((item.session, item.event), [])):
            continue
        label = labels.get(item.id, "")
        if label_counts[label] > 1:  # Two merged threads, or two machines, gave the same label.
            label = f"{label}-{item.id[:4]}"
        items.append(replace(item, author=author, label=label))
    return sorted(items, key=lambda item: (item.at, item.id))


def _overlaps(item: Item, retractions: list[Retraction]) -> bool:
    """Return whether an item that format 1 inferred overlaps a retracted item or retracted words."""
    same = [one for one in retractions if one.kind in (item.kind, "remark", "report")]
    return any(
        one.span == (0, 0) or (item.span[0] < one.span[1] and one.span[0] < item.span[1]) for one in same
    )
