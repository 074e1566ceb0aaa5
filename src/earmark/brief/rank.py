"""How much each item is worth to whoever takes over."""

from collections import Counter
from heapq import nlargest
from math import log

from msgspec import Struct

from earmark.brief.standing import is_prompted
from earmark.language.words import terms
from earmark.model import traits
from earmark.model.items import Item

RULES, URGENT, NOTED, REST = range(4)
"""Tiers. Nothing is taken from one while anything of an earlier one could still fit."""

_LEAST = 0.12


class Ranked(Struct, gc=False):
    item: Item
    place: int
    tier: int
    worth: float
    terms: dict[bytes, float] = {}
    """What it tells of, each term with its share."""


def rank(items: list[Item], most: int | None) -> list[Ranked]:
    """At most `most` of each tier, so that the slower steps do not grow with the thread."""
    tiers: list[list[Ranked]] = [[], [], [], []]
    turns = 0
    prompt = ""
    for place in range(len(items) - 1, -1, -1):
        item = items[place]
        back = len(items) - place
        recency = 0.5 + 0.25 / (1 + turns / 3) + 0.25 / (1 + back / 60)
        tier = _tier(item)
        worth = _worth(item, recency)
        if worth >= _LEAST or tier != REST:
            tiers[tier].append(Ranked(item, place, tier, worth))
        if item.event != prompt and is_prompted(item):
            prompt = item.event
            turns += 1
    ranked = [one for tier in tiers for one in nlargest(most or len(tier), tier, key=lambda one: one.worth)]
    _weigh_terms(ranked)
    return ranked


def _tier(item: Item) -> int:
    if item.kind == "rule":
        return RULES
    if traits.UNFINISHED in item.tags or item.kind in ("goal", "document"):
        return URGENT
    if item.noted and item.kind in ("stopped", "next", "blocker"):
        return NOTED
    return REST


def _worth(item: Item, recency: float) -> float:
    if item.noted:
        worth = {"user": 4.0, "agent": 3.0}.get(item.source, 2.0) * recency
        minor = item.status in ("done", "superseded") or item.kind in ("extra", "report", "command")
        return worth * (0.25 if minor else 0.5 if item.kind == "file" else 1)
    match item.kind:
        case "rule":
            return item.weight * (0.9 + recency / 10)
        case "file":
            return (0.55 + 0.25 * log(item.weight or 1) + 0.2 * (item.status == "new")) * recency
        case "task":
            return (0.4 if item.status == "done" else 1.6) * recency
        case "stopped" | "next":
            return item.weight * 1.3 + 0.2
        case "remark":
            return item.weight * (0.3 + 0.7 * recency)
    return item.weight * recency


def _weigh_terms(ranked: list[Ranked]) -> None:
    """An item gains by speaking of what the session keeps coming back to."""
    found = [
        terms(one.item.details.get("title", "") if one.item.kind == "document" else one.item.text[:1000])
        for one in ranked
    ]
    events: dict[bytes, set[str]] = {}
    counts: Counter[bytes] = Counter()
    for one, own in zip(ranked, found, strict=True):
        counts.update(own)
        for term in own:
            events.setdefault(term, set()).add(one.item.event)
    for one, own in zip(ranked, found, strict=True):
        if not own:
            continue
        rarity = {term: log(1 + len(ranked) / counts[term]) for term in sorted(own)}
        total = sum(rarity.values())
        one.terms = {term: value / total for term, value in rarity.items()}
        if one.tier == REST and not one.item.noted and one.item.source != "tool":
            echoed = sum(min(len(events[term]) - 1, 3) for term in own) / (3 * len(own))
            one.worth *= 0.7 + 0.6 * echoed
