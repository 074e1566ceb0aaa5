"""Choosing the items that fit a layout's limit. The store keeps the rest."""

import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from earmark.layouts.exchange import View
from earmark.layouts.lines import write_line
from earmark.model.items import Item, Kind
from earmark.model.text import one_line

_SENTENCE_END = re.compile(r"(?<=[.!?])\s|(?<=[。！？])")
_PROSE_WIDTH = 600
# The last to be trimmed comes first.
_WORTH: tuple[Kind, ...] = (
    *("stopped", "goal", "rule", "next", "decision", "blocker", "question", "task", "summary"),
    *("dead_end", "discovery", "remark", "file", "extra", "environment", "report", "command"),
)


def fit(
    view: View,
    items: Sequence[Item],
    render: Callable[[list[Item], int], str],
    size: Callable[[str], int],
    limit: int,
) -> list[Item]:
    """The items to keep, in their order. `render` takes those and the number left out."""
    room = limit - size(render([], len(items)))
    chosen = []
    most = room
    for index in sorted(range(len(items)), key=lambda index: _rank(view, items[index], index)):
        # Counted low, so that the real text decides; but one long item must not crowd out the rest.
        cost = size(write_line(items[index], items[index].kind))
        if cost * 2 // 3 < room and cost < most * 3 // 4:
            chosen.append(index)
            room -= cost * 2 // 3 or 1

    def first(count: int) -> list[Item]:
        return [items[index] for index in sorted(chosen[:count])]

    def fits(count: int) -> bool:
        return size(render(first(count), len(items) - count)) <= limit

    low, high = (len(chosen), 0) if fits(len(chosen)) else (0, len(chosen) - 1)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if fits(middle) else (low, middle - 1)
    return first(low)


def of_kind(items: Sequence[Item], *kinds: Kind) -> list[Item]:
    return [item for kind in kinds for item in items if item.kind == kind]


def shortened(items: Sequence[Item], kind: Kind, sentences: int) -> list[Item]:
    """The items of a kind as one, for a place that a layout wants short."""
    chosen = of_kind(items, kind)[-1 if kind == "summary" else 0 :]
    text = one_line(" ".join(item.text for item in chosen), _PROSE_WIDTH)
    ends = [end.start() for end in _SENTENCE_END.finditer(text)]
    text = text[: ends[sentences - 1]] if len(ends) >= sentences else text
    return [replace(chosen[-1], text=text)] if text else []


def _rank(view: View, item: Item, index: int) -> tuple[bool, int, bool, float, int]:
    routine = item.kind == "task" and item.status == "done"
    worth = _WORTH.index("report" if routine else item.kind)
    essential = item.details.get("priority") == "P1" or worth <= _WORTH.index("next")
    order = index if item.kind in ("next", "task") else -index
    return not essential, worth, item.id in view.written, -item.weight - item.noted, order
