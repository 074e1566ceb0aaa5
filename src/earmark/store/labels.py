"""Giving decisions their `DEC-nnn` labels."""

import re
from collections.abc import Iterable

from earmark.model.items import Item
from earmark.model.threads import SnapshotInfo


class Labeller:
    """Hands out the labels that a thread's snapshots have not used."""

    def __init__(self, infos: Iterable[SnapshotInfo]) -> None:
        self._given = {item_id: label for info in infos for item_id, label in info.labels.items()}
        numbers = (re.search(r"\d{1,9}", label) for label in self._given.values())
        self._taken = {int(number[0]) for number in numbers if number}
        self._highest = max(self._taken, default=0)

    def label(self, items: Iterable[Item]) -> dict[str, str]:
        """Return a label by id for each decision that has none. An imported label stays if it is free."""
        new = [item for item in items if item.kind == "decision" and item.id not in self._given]
        labels = {}
        for item in sorted(new, key=lambda item: (not item.label, item.at, item.span, item.id)):
            wanted = re.fullmatch(r"DEC-(\d{1,9})", item.label)
            number = int(wanted[1]) if wanted and int(wanted[1]) not in self._taken else self._highest + 1
            self._taken.add(number)
            self._highest = max(self._highest, number)
            labels[item.id] = self._given[item.id] = f"DEC-{number:03}"
        return labels
