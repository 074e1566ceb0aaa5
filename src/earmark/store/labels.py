"""Giving decisions their `DEC-nnn`."""

import re
from collections.abc import Iterable

from earmark.model.items import Item
from earmark.model.threads import SnapshotInfo


class Labeller:
    def __init__(self, heads: Iterable[SnapshotInfo]) -> None:
        self._given = {item_id: label for head in heads for item_id, label in head.labels.items()}
        self._taken = {
            int(number[0]) for label in self._given.values() if (number := re.search(r"\d{1,9}", label))
        }
        self._highest = max(self._taken, default=0)

    def label(self, items: Iterable[Item]) -> dict[str, str]:
        """Those that have none yet. One that was imported with a label keeps it, unless it is taken."""
        new = [item for item in items if item.kind == "decision" and item.id not in self._given]
        labels = {}
        for item in sorted(new, key=lambda item: (not item.label, item.at, item.span, item.id)):
            wanted = re.fullmatch(r"DEC-(\d{1,9})", item.label)
            number = int(wanted[1]) if wanted and int(wanted[1]) not in self._taken else self._highest + 1
            self._taken.add(number)
            self._highest = max(self._highest, number)
            labels[item.id] = self._given[item.id] = f"DEC-{number:03}"
        return labels
