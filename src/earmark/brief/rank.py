"""How much each item is worth to whoever takes over."""

from collections import Counter
from heapq import nlargest
from math import log

from msgspec import Struct

from earmark.brief.turns import is_prompted
from earmark.language.words import terms
from earmark.model import traits
from earmark.model.items import Item

DOUBTS, RULES, URGENT, NOTED, REST = range(5)
"""Tiers. Nothing is taken from one while anything of an earlier one could still fit."""

_LEAST = 0.07


class Ranked(Struct, gc=False):
    item: Item
    place: float
    turns_back: int
    tier: int
    worth: float
    terms: dict[bytes, float] = {}
    """What it tells of, each term with its share."""


def rank(items: list[Item], most: int | None) -> list[Ranked]:
    """Oldest first. At most `most` of each tier, so that the slower steps do not grow with the thread."""
    tiers: list[list[Ranked]] = [[] for _ in range(REST + 1)]
    turns = 0
    prompt = None
    for back, item in enumerate(reversed(items)):
        if prompt and item.at != prompt.at:
            prompt = None
            turns += 1
        if is_prompted(item):
            prompt = item
        recency = 0.5 + 0.25 / (1 + turns / 3) + 0.25 / (1 + back / 80)
        tier = _tier(item)
        worth = _worth(item, recency)
        if worth >= _LEAST or tier != REST or most is None:
            tiers[tier].append(Ranked(item, len(items) - back, turns, tier, worth))
    ranked = [one for tier in tiers for one in nlargest(most or len(tier), tier, key=lambda one: one.worth)]
    ranked.sort(key=lambda one: one.place)
    if most:
        _weigh_terms(ranked)
        _discount_overruled(ranked)
    return ranked


def _tier(item: Item) -> int:
    if item.kind == "rule":
        return RULES
    if traits.UNFINISHED in item.tags or item.kind in ("goal", "document"):
        return URGENT
    if item.kind == "question" and not item.noted:
        return URGENT
    return NOTED if item.noted and item.kind in ("stopped", "next", "blocker") else REST


def _worth(item: Item, recency: float) -> float:
    if item.noted:
        worth = {"user": 4.0, "agent": 3.0}.get(item.source, 2.0) * recency
        minor = item.status in ("done", "superseded") or item.kind in ("extra", "report", "command")
        return worth * (0.25 if minor else 0.5 if item.kind == "file" else 1)
    match item.kind:
        case "rule":
            return item.weight * (0.9 + recency / 10)
        case "goal":
            return 3.0
        case "file":
            base = {"mentioned": 0.35, "deleted": 0.35, "new": 0.8}.get(item.status, 0.6)
            return (base + 0.25 * log(item.weight or 1)) * recency
        case "task":
            return (0.4 if item.status == "done" else 1.6) * recency
        case "stopped" | "next":
            return item.weight * 1.3 + 0.1
        case "remark":
            return item.weight * (0.3 + 0.7 * recency)
        case "command" if item.status in ("committed", "pushed"):
            return 1.5 * recency
    return item.weight * recency * (0.4 if item.status == "superseded" else 1)


def _weigh_terms(ranked: list[Ranked]) -> None:
    """An item gains by speaking of what the session keeps coming back to."""
    found = [terms(_gist(one.item)) for one in ranked]
    events: dict[bytes, set[str]] = {}
    counts: Counter[bytes] = Counter()
    for one, own in zip(ranked, found, strict=True):
        counts.update(own)
        for term in own:
            events.setdefault(term, set()).add(one.item.event)
    rarity = {term: log(1 + len(ranked) / count) for term, count in counts.items()}
    for one, own in zip(ranked, found, strict=True):
        if not own:
            continue
        ordered = sorted(own)
        total = sum([rarity[term] for term in ordered])
        one.terms = {term: rarity[term] / total for term in ordered}
        if one.tier == REST and not one.item.noted and one.item.source != "tool":
            echoed = sum([min(len(events[term]) - 1, 3) for term in own]) / (3 * len(own))
            one.worth *= 0.7 + 0.6 * echoed


def _gist(item: Item) -> str:
    if item.kind == "document":
        return item.details.get("title", "")
    return f"{item.details.get('question', '')} {item.text[:1000]} {item.why[:500]}"


def _discount_overruled(ranked: list[Ranked]) -> None:
    """Of two diagnoses or recommendations on one matter, the later is the likelier to be right."""
    verdicts = [one for one in ranked if traits.VERDICT in one.item.tags and one.item.status != "disputed"]
    for number, one in enumerate(verdicts):
        for later in verdicts[number + 1 : number + 30]:
            if later.item.event != one.item.event and later.worth > one.worth / 2:
                if sum([one.terms[term] for term in sorted(one.terms.keys() & later.terms.keys())]) > 0.3:
                    one.worth *= 0.5
                    break
