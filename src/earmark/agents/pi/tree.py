"""A Pi session is a tree, and its last entry is the tip of the branch that counts."""

from earmark.agents.jsonl import read_records
from earmark.agents.pi.records import Link
from earmark.model.sessions import Cursor

_ROOT = -1


class Tree:
    """Which entry follows which, by their offsets. The file is read only if a session has branched."""

    def __init__(self, path: str) -> None:
        self._links = read_records(path, Cursor(), Link, lambda _: None, ())
        self._offset_by_id: dict[str, int] = {}
        self._parents: dict[int, int] = {}
        self._last = _ROOT

    def switch(self, offset: int) -> tuple[list[int], list[int]]:
        """Return the entries that the one at `offset` leaves behind, and the earlier ones that it returns to.

        Both are oldest first. Call it in the order of the file.
        """
        old_tip = self._last
        while self._last < offset and (found := next(self._links, None)):
            old_tip = self._last
            self._add(*found)
        new_tip = self._parents.get(offset, old_tip)

        left, entered = [], []
        while old_tip != new_tip:  # A parent comes before its children, so the later tip steps back.
            if old_tip > new_tip:
                left.append(old_tip)
                old_tip = self._parents[old_tip]
            else:
                entered.append(new_tip)
                new_tip = self._parents[new_tip]
        return left[::-1], entered[::-1]

    def _add(self, offset: int, link: Link) -> None:
        if not link.id:
            return
        if link.parent_id is None:
            self._parents[offset] = _ROOT
        else:
            # If the parent's line is damaged, carry straight on, so that nothing is lost.
            self._parents[offset] = self._offset_by_id.get(link.parent_id, self._last)
        self._offset_by_id[link.id] = self._last = offset
