"""Rules that were lifted, replaced, repeated or have expired, and decisions that were reversed."""

from collections import deque
from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct

from earmark.brief.turns import is_prompted, origin
from earmark.language.cues import cues_in, dropped_terms
from earmark.language.meanings import Cue
from earmark.language.words import plain, terms
from earmark.model import traits
from earmark.model.items import Item

_RECENT = 50


class _Said(Struct):
    item: Item
    terms: set[bytes]
    cues: set[Cue]
    words: bytes
    outlived: bool = False
    """Its turn has ended."""


def ended_rules(ordered: list[Item], now: datetime | None) -> set[str]:
    """Their ids. In doubt a rule stays: the words that may lift it are quoted in the brief too."""
    ended = set()
    rules: dict[str, _Said] = {}
    by_term: dict[bytes, list[str]] = {}
    momentary: deque[str] = deque(maxlen=5)
    for_a_turn: dict[str, _Said] = {}
    for item in ordered:
        if for_a_turn:
            ended |= _spent(for_a_turn, item)
        amends = item.source == "user" and (
            traits.AMENDS in item.tags or (momentary and traits.ERRAND in item.tags)
        )
        if item.kind != "rule" and not (rules and amends):
            continue
        later = _Said(item, terms(item.text), cues_in(item.text), plain(item.text).strip(b" ^"))
        related = {key for term in later.terms for key in by_term.get(term, ())[-_RECENT:]}
        related.update(momentary)
        for key in related & rules.keys():
            if _ends(rules[key], later):
                ended.add(rules.pop(key).item.id)
        if item.kind == "rule":
            rules[item.id] = later
            if "once" in later.cues:
                for_a_turn[item.id] = later
            if "moment" in later.cues:
                momentary.append(item.id)
            for term in later.terms:
                by_term.setdefault(term, []).append(item.id)
    today = (now or ordered[-1].at).astimezone().date() if ordered else None
    return ended | {
        key
        for key, rule in rules.items()
        if "today" in rule.cues and rule.item.at.astimezone().date() != today
    }


def _spent(rules: dict[str, _Said], item: Item) -> set[str]:
    """A rule such as "don't change anything" ends with the next prompt or, with "yet", the edit after it."""
    spent = set()
    for key, rule in rules.items():
        if is_prompted(item) and origin(item) != origin(rule.item):
            rule.outlived = True
        edited = item.kind == "file" and item.status != "mentioned"
        if rule.outlived and (edited or "moment" not in rule.cues):
            spent.add(key)
    for key in spent:
        del rules[key]
    return spent


def reversed_decisions(ordered: list[Item]) -> set[str]:
    """Ids of inferred decisions whose choice was later given up by name, or whose question was put again."""
    found: set[str] = set()
    decisions: list[tuple[Item, set[bytes]]] = []
    for item in ordered:
        question = item.details.get("question")
        if decisions and (item.kind == "rule" or traits.AMENDS in item.tags):
            found.update(_given_up(item, decisions[-_RECENT:]))
        if item.kind == "decision" and not item.noted:
            if question:
                found |= {
                    old.id for old, _ in decisions[-_RECENT:] if old.details.get("question") == question
                }
            choice = question if question and item.source == "user" else item.text
            decisions.append((item, terms(choice) - dropped_terms(choice)))
    return found


def _given_up(later: Item, decisions: list[tuple[Item, set[bytes]]]) -> Iterator[str]:
    """Most of what it forbids or gives up was chosen or, surer still, all that was chosen is given up."""
    opening = " ".join(later.text.split()[:6])
    forbidden = terms(opening) if later.kind == "rule" and "forbid" in cues_in(opening) else set()
    dropped = dropped_terms(later.text)
    for decision, chosen in decisions if forbidden or dropped else ():
        shared = len(dropped & chosen)
        by_name = shared == len(chosen) or (traits.INTERIM not in later.tags and shared > len(dropped) / 2)
        is_forbidden = len(forbidden & chosen) >= max(2, 0.6 * len(chosen))
        if (is_forbidden or (shared and by_name)) and origin(decision) != origin(later):
            yield decision.id


def _ends(rule: _Said, later: _Said) -> bool:
    old, new = rule.item, later.item
    if old.author != new.author:
        return False
    if rule.words == later.words and old.details == new.details:
        return new.kind == "rule" and (new.source == "user" or old.source != "user")
    if new.source != "user" or origin(old) == origin(new):
        return False
    if "moment" in later.cues and "moment" not in rule.cues:
        # An exception, "just this time".
        return False
    forbids = "forbid" in rule.cues
    dropped = dropped_terms(new.text) if "drops" in later.cues else set()
    if dropped and not forbids:
        return len(dropped & (rule.terms - dropped_terms(old.text))) > len(dropped) / 2
    shared = len(rule.terms & later.terms)
    most = shared >= max(1, 0.6 * len(rule.terms))
    if new.kind == "rule":
        opposed = forbids != ("forbid" in later.cues)
        return (opposed and rule.terms == later.terms) or ("instead" in later.cues and most)
    if "moment" in rule.cues and "moment" not in later.cues:
        if "proceed" in later.cues and len(later.terms) <= 2:
            return True
        return (
            shared > 0
            and bool(later.cues & {"proceed", "permit", "lift", "act"})
            and "wonder" not in later.cues
        )
    if "lift" in later.cues:
        return shared >= max(1, len(rule.terms) / 2) or (shared >= 2 and shared >= len(later.terms) / 2)
    return "permit" in later.cues and forbids and most and len(later.terms) <= 2 * shared + 1
