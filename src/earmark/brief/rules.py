"""Which rules the user has lifted, replaced or repeated, and which were bound to a moment that has passed."""

from msgspec import Struct

from earmark.language.cues import Cue, cues_in
from earmark.language.words import terms
from earmark.model import traits
from earmark.model.items import Item


class _Said(Struct):
    item: Item
    terms: set[bytes]
    cues: set[Cue]


def ended_rules(ordered: list[Item]) -> set[str]:
    """Their ids. In doubt a rule stays: the words that may lift it are quoted in the brief too."""
    ended = set()
    rules: dict[str, _Said] = {}
    by_term: dict[bytes, list[str]] = {}
    for item in ordered:
        if item.kind != "rule" and not (rules and traits.AMENDS in item.tags and not item.noted):
            continue
        later = _Said(item, terms(item.text), cues_in(item.text))
        related = {key for term in later.terms for key in by_term.get(term, ())[-50:]}
        related.update(key for key in list(rules)[-5:] if "moment" in rules[key].cues)
        for key in related & rules.keys():
            if _ends(rules[key], later):
                ended.add(rules.pop(key).item.id)
        if item.kind == "rule":
            rules[item.id] = later
            for term in later.terms:
                by_term.setdefault(term, []).append(item.id)
    today = ordered[-1].at.astimezone().date() if ordered else None
    return ended | {
        key
        for key, rule in rules.items()
        if "today" in rule.cues and rule.item.at.astimezone().date() != today
    }


def _ends(rule: _Said, later: _Said) -> bool:
    old, new = rule.item, later.item
    if old.text.casefold().rstrip(".!") == new.text.casefold().rstrip(".!") and old.details == new.details:
        return (
            new.kind == "rule" and (new.source == "user" or old.source != "user") and old.author == new.author
        )
    if (
        new.source != "user"
        or old.author != new.author
        or (old.session, old.event) == (new.session, new.event)
    ):
        return False
    shared = len(rule.terms & later.terms)
    most = shared >= max(1, 0.6 * min(len(rule.terms), len(later.terms))) and (
        shared > 1 or len(rule.terms) <= 2
    )
    if new.kind == "rule":
        opposed = ("forbid" in rule.cues) != ("forbid" in later.cues)
        return (opposed and rule.terms == later.terms) or ("instead" in later.cues and most)
    if "moment" in rule.cues and later.cues & {"proceed", "permit", "lift"} and "moment" not in later.cues:
        return shared > 0 or ("proceed" in later.cues and len(later.terms) <= 2)
    if "lift" in later.cues:
        return most or (shared >= 1 and shared >= len(rule.terms) / 2)
    if "permit" in later.cues:
        return (
            most and "forbid" in rule.cues and "moment" not in later.cues and shared >= 0.6 * len(rule.terms)
        )
    return "instead" in later.cues and most and shared >= 0.5 * len(rule.terms)
