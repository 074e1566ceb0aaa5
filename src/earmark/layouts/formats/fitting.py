"""Choose the items that fit a layout's limit. The store keeps the rest."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from earmark.layouts.formats.lines import write_line
from earmark.layouts.model import ExportData
from earmark.model.items import Item, Kind
from earmark.model.text import one_line

_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!: 1\.)\s|(?<=[。！？])")  # `: 1.` starts a list.
_PROSE_WIDTH = 600
# The last to be trimmed come first. The kinds of one tier take turns, so that none crowds out another.
_TIERS: tuple[tuple[Kind, ...], ...] = (
    ("stopped", "goal", "rule"),
    ("next",),
    ("decision", "blocker", "question", "task", "remark"),
    ("dead_end", "discovery", "file", "summary", "extra", "environment"),
    ("report", "command"),
)
_TIER = {kind: tier for tier, kinds in enumerate(_TIERS) for kind in kinds}


def fit(
    data: ExportData,
    items: Sequence[Item],
    to_text: Callable[[list[Item], int], str],
    size: Callable[[str], int],
    limit: int,
) -> list[Item]:
    """Return the items to keep, in their order. `to_text` takes those and the number left out."""
    total_room = room = limit - size(to_text([], len(items)))
    chosen = []
    for index in _by_priority(data, items):
        cost = size(write_line(items[index], items[index].kind))
        low_estimate = cost * 2 // 3  # Low on purpose: the real text decides below.
        crowds_out_others = cost >= total_room * 3 // 4
        if low_estimate < room and not crowds_out_others:
            chosen.append(index)
            room -= max(low_estimate, 1)

    def first(count: int) -> list[Item]:
        return [items[index] for index in sorted(chosen[:count])]

    def overflows(count: int) -> bool:
        return size(to_text(first(count), len(items) - count)) > limit

    if not overflows(len(chosen)):
        return first(len(chosen))
    return first(bisect_left(range(1, len(chosen)), True, key=overflows))


def of_kind(items: Sequence[Item], *kinds: Kind) -> list[Item]:
    return [item for kind in kinds for item in items if item.kind == kind]


def is_urgent(item: Item) -> bool:
    return item.details.get("priority") == "P1"


def condense(items: Sequence[Item], kind: Kind, sentences: int) -> list[Item]:
    """Join the items of a kind into one of a few sentences. The list is empty if there are none."""
    chosen = of_kind(items, kind)
    if kind == "summary":
        chosen = chosen[-1:]
    # The result carries one name, so it takes one author's words.
    chosen = [item for item in chosen if item.details.get("author") == chosen[-1].details.get("author")]
    text = one_line(" ".join(item.text for item in chosen), _PROSE_WIDTH)
    ends = [end.start() for end in _SENTENCE_END.finditer(text)]
    text = text[: ends[sentences - 1]] if len(ends) >= sentences else text
    return [replace(chosen[-1], text=text)] if text else []


def _by_priority(data: ExportData, items: Sequence[Item]) -> list[int]:
    """Return the items' indexes, the most needed first."""

    def within_kind(index: int) -> tuple[bool, bool, bool, int]:
        item = items[index]
        order = index if item.kind in ("next", "task") else -index  # Steps go in order; else newest first.
        return item.id in data.exported_ids, not is_urgent(item), not item.noted, order

    # The latest summary of the work is always worth its room.
    last_summary = (of_kind(items, "summary") or of_kind(items, "report"))[-1:]
    turns: Counter[str] = Counter()
    ranks = {}
    for index in sorted(range(len(items)), key=within_kind):
        item = items[index]
        kind = "report" if item.kind == "task" and item.status == "done" else item.kind
        essential = is_urgent(item) or item in last_summary
        turns[kind] += 1
        ranks[index] = min(_TIER[kind], 1) if essential else _TIER[kind], turns[kind]
    return sorted(ranks, key=ranks.__getitem__)
