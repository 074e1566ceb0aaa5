"""How much each item is worth to whoever takes over."""

from heapq import nlargest
from math import log, sqrt

from msgspec import Struct

from earmark.brief import weights
from earmark.brief.course import Course, Placed, placed
from earmark.brief.turns import is_prompted
from earmark.language.odds import UNSAID, odds_by_degree
from earmark.model import traits
from earmark.model.items import Item

DOUBTS, RULES, URGENT, NOTED, REST = range(5)
"""Tiers. Nothing is taken from one while anything of an earlier one could still fit."""

# Set by a search on the sessions tuned on: how each other thing compares with an agent's sentence.
_USERS = 1.4
_LAST_REPLY = 0.1
_COMMANDS = 0.4
_FILES = 0.75
_ANSWERS = 0.6
_TASKS = 0.9
_AGEING = 0.7

_CUT_SHORT = {traits.UNFINISHED, traits.BROKEN_OFF}


class Ranked(Struct, gc=False):
    item: Item
    place: float
    turns_back: int
    tier: int
    worth: float
    """Of what was said, the chance that a successor needs it. A note is worth many times that."""
    terms: dict[bytes, float] = {}
    """What it tells of, each term with its share."""


def rank(items: list[Item], most: int | None) -> list[Ranked]:
    """Oldest first. At most `most` of each tier, so that the slower steps do not grow with the thread."""
    if most is None:
        return [Ranked(one.item, one.place, one.turns_back, _tier(one.item), 1) for one in placed(items)]
    candidates = _candidates(placed(items), most)
    course = Course(candidates)
    ranked = []
    for one in candidates:
        shares = course.shares(one.item)
        worth = _chance(one, course.signs(one, shares)) if is_weighed(one.item) else _worth(one)
        ranked.append(Ranked(one.item, one.place, one.turns_back, _tier(one.item), worth, shares))
    return ranked


def is_weighed(item: Item) -> bool:
    """Whether its weight is the odds that capture gave a sentence."""
    return (
        not item.noted
        and item.kind in ("remark", "report", "discovery", "decision", "dead_end", "next", "stopped")
        and "question" not in item.details
        and _CUT_SHORT.isdisjoint(item.tags)
    )


def _candidates(said: list[Placed], most: int) -> list[Placed]:
    tiers: list[list[Placed]] = [[] for _ in range(REST + 1)]
    for one in said:
        if one.item.kind != "extra":
            tiers[_tier(one.item)].append(one)
    best = [one for tier in tiers for one in (nlargest(most, tier, key=_worth) if tier[most:] else tier)]
    needed = {one.item.details.get("after") for one in best} - {one.item.id for one in best}
    return sorted(best + [one for one in said if one.item.id in needed], key=lambda one: one.place)


def _tier(item: Item) -> int:
    if item.kind == "rule":
        return RULES
    if traits.UNFINISHED in item.tags or item.kind in ("goal", "document"):
        return URGENT
    if item.kind == "question" and not item.noted:
        return URGENT
    return NOTED if item.noted and item.kind in ("stopped", "next", "blocker") else REST


def _chance(one: Placed, signs: dict[str, float]) -> float:
    item = one.item
    prompted = is_prompted(item)
    if (one.turns_back and not signs["terms"]) or item.weight <= UNSAID:
        # "Go on", "Thanks": shown only where something leans on it.
        return 0
    odds = item.weight * odds_by_degree(weights.USER if prompted else weights.AGENT, signs)
    chance = odds / (1 + odds) * (0.4 if item.status == "superseded" else 1)
    if item.kind in ("stopped", "next") or traits.LAST_NEXT in item.tags:
        chance += _LAST_REPLY
    return chance * _USERS if prompted else chance


def _worth(one: Placed) -> float:
    """Of a sentence, a rough guess that needs no look at the others."""
    item = one.item
    recent = 3 / (one.turns_back + 3)
    slowly = 1 - _AGEING + _AGEING * sqrt(recent)
    if item.kind == "rule":
        return (4 if item.noted and item.source == "user" else 2) * (0.9 + recent / 10)
    if item.noted:
        minor = item.status in ("done", "superseded") or item.kind in ("report", "command")
        worth = {"user": 4.0, "agent": 3.0}.get(item.source, 2.0 + min(item.weight, 1)) * slowly
        return worth * (0.2 if minor else 0.5 if item.kind == "file" else 1)
    if item.kind == "goal":
        return 3.0
    if not _CUT_SHORT.isdisjoint(item.tags) or item.kind in ("document", "question"):
        return item.weight
    match item.kind:
        case "file":
            base = {"mentioned": 0.35, "deleted": 0.35, "new": 0.8}.get(item.status, 0.6)
            return _FILES * (base + 0.25 * log(max(item.weight, 0.4))) * slowly
        case "task":
            return _TASKS * (0.1 if item.status == "done" else 1) * slowly
        case "command":
            return _COMMANDS * (1.5 if item.status in ("committed", "pushed") else item.weight) * slowly**2
        case "decision" | "remark" if "question" in item.details:
            return _ANSWERS * item.weight * slowly * (0.3 if item.status else 1)
    return item.weight * (1 + 10 * recent)
