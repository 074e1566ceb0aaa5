"""Folding snapshots into items. The result depends on the set of records, never on their order."""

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

    spans: defaultdict[tuple[str, str], list[Retraction]] = defaultdict(list)
    for retraction in retractions:
        latest.pop(retraction.item, None)
        spans[retraction.session, retraction.event].append(retraction)
    given = Counter(labels.values())
    items = []
    for item, author in latest.values():
        if spans and not item.noted and _overlaps(item, spans.get((item.session, item.event), [])):
            continue
        label = labels.get(item.id, "")
        items.append(
            replace(item, author=author, label=f"{label}-{item.id[:4]}" if given[label] > 1 else label)
        )
    return sorted(items, key=lambda item: (item.at, item.id))


def _overlaps(item: Item, retractions: list[Retraction]) -> bool:
    """Whether a sentence that format 1 inferred was retracted: as an item, or as words that were said."""
    same = [one for one in retractions if one.kind in (item.kind, "remark", "report")]
    return any(
        one.span == (0, 0) or (item.span[0] < one.span[1] and one.span[0] < item.span[1]) for one in same
    )
