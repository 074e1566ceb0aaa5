"""How much each item is worth to whoever takes over."""

from collections import Counter
from heapq import nlargest
from math import exp, log, sqrt

from msgspec import Struct

from earmark.brief.turns import is_prompted, origin
from earmark.language.words import terms
from earmark.model import traits
from earmark.model.items import Item

DOUBTS, RULES, URGENT, NOTED, REST = range(5)
"""Tiers. Nothing is taken from one while anything of an earlier one could still fit."""

_LEAST = 0.05
_SAYS_SOMETHING = 0.2
_RECENT, _LATE = 0.7, 0.7
"""An item loses up to e to the power of these, for the turns since and for how early it lies."""
_USERS, _USERS_AGEING = 1.7, 0.45
_GUIDING = 1.3
_LAST_REPLY = 1.3
_COMMANDS = 2.5
_FILES = 2.1
_PROMPTED, _ECHOED = 1.0, 0.8
"""An item gains up to e to the power of these, if the user or other turns use all of its terms."""
_OVERRULED = 0.5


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
    goals = {origin(item) for item in items if item.kind == "goal"}
    turns = 0
    prompt = None
    for back, item in enumerate(reversed(items)):
        if prompt and item.at != prompt.at:
            prompt = None
            turns += 1
        if is_prompted(item):
            prompt = item
        recency = exp(-_RECENT * turns / (turns + 3) - _LATE * back / len(items))
        tier = _tier(item)
        if item.kind == "remark" and origin(item) in goals:
            # The rest of the goal's prompt holds for as long as the goal does.
            recency = 1
        worth = _worth(item, recency) * (_LAST_REPLY if item.kind == "remark" and not turns else 1)
        if most is None or ((worth >= _LEAST or tier != REST) and item.kind != "extra"):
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
    slowly: float = recency**_USERS_AGEING
    if item.kind == "rule":
        return (4 if item.noted and item.source == "user" else 2) * (0.9 + recency / 10)
    if item.noted:
        minor = item.status in ("done", "superseded") or item.kind in ("report", "command")
        worth = {"user": 12.0, "agent": 9.0}.get(item.source, 6.0 + 3 * min(item.weight, 1)) * slowly
        return worth * (0.2 if minor else 0.5 if item.kind == "file" else 1)
    if item.kind == "goal":
        return 3.0
    if traits.UNFINISHED in item.tags or item.kind in ("document", "question"):
        return item.weight
    match item.kind:
        case "file":
            base = {"mentioned": 0.35, "deleted": 0.35, "new": 0.8}.get(item.status, 0.6)
            return _FILES * (base + 0.25 * log(max(item.weight, 0.4))) * slowly
        case "task":
            return (0.5 if item.status == "done" else 4) * recency
        case "stopped" | "next":
            return max(item.weight, _SAYS_SOMETHING) * _LAST_REPLY
        case "remark" if traits.PASSING not in item.tags and item.weight > 0.9:
            return _USERS * _GUIDING * item.weight * sqrt(slowly)
        case "remark" | "report" if item.weight < _SAYS_SOMETHING:
            return 0
        case "remark":
            return _USERS * item.weight * slowly
        case "decision" if "question" in item.details:
            return _USERS * item.weight * slowly * (0.3 if item.status else 1)
        case "command":
            return _COMMANDS * (1.5 if item.status in ("committed", "pushed") else item.weight) * recency
    return item.weight * recency * (0.4 if item.status == "superseded" else 1)


def _weigh_terms(ranked: list[Ranked]) -> None:
    """The agent's words gain by speaking of what the user spoke of, and of what other turns come back to."""
    found = [terms(_gist(one.item)) for one in ranked]
    counts: Counter[bytes] = Counter()
    by_event: dict[str, set[bytes]] = {}
    prompted: set[bytes] = set()
    for one, own in zip(ranked, found, strict=True):
        counts.update(own)
        by_event.setdefault(origin(one.item), set()).update(own)
        if one.item.source == "user":
            prompted |= own
    events = Counter(term for own in by_event.values() for term in own)
    rarity = {term: log(1 + len(ranked) / count) for term, count in counts.items()}
    for one, own in zip(ranked, found, strict=True):
        ordered = sorted(own)
        total = sum([rarity[term] for term in ordered])
        one.terms = {term: rarity[term] / total for term in ordered}
        if own and one.tier == REST and not one.item.noted and one.item.source == "agent":
            echoed = sum([min(events[term] - 1, 3) for term in own]) / (3 * len(own))
            shared = sum([one.terms[term] for term in ordered if term in prompted])
            one.worth *= exp(_ECHOED * (echoed - 0.5) + _PROMPTED * min(shared, 0.6))


def _gist(item: Item) -> str:
    if item.kind == "document":
        return item.details.get("title", "")
    return f"{item.details.get('question', '')} {item.text[:1000]} {item.why[:500]}"


def _discount_overruled(ranked: list[Ranked]) -> None:
    """Of two diagnoses or recommendations on one matter, the later is the likelier to be right."""
    verdicts = [one for one in ranked if traits.VERDICT in one.item.tags and one.item.status != "disputed"]
    for number, one in enumerate(verdicts):
        if any(_overrules(later, one) for later in verdicts[number + 1 : number + 20]):
            one.worth *= _OVERRULED ** (3 if traits.INTERIM in one.item.tags else 1)


def _overrules(later: Ranked, one: Ranked) -> bool:
    shared = one.terms.keys() & later.terms.keys()
    return (
        len(shared) > 1
        and origin(later.item) != origin(one.item)
        and (later.item.kind == "discovery" or one.item.kind != "discovery")
        and later.worth > one.worth / 2
        and sum([one.terms[term] for term in sorted(shared)]) > 0.3
    )
