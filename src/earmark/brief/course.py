"""The course of a thread: how each thing said bears on what was said before and after it."""

from collections import defaultdict
from functools import lru_cache
from math import log, sqrt

from msgspec import Struct

from earmark.brief.turns import is_closing, is_prompted, origin
from earmark.language.words import terms
from earmark.model import traits
from earmark.model.items import Item

_TAKEN = (traits.FAULT, traits.ERRAND, traits.OBJECTS, traits.ASKS, traits.REQUEST, traits.AMENDS)
_OF_THE_TURN = (traits.TALK, traits.EDITED, traits.FAILED, traits.WRITTEN, traits.LAST_NEXT)
_IN_DOUBT = (traits.VERDICT, traits.AWAITS, traits.INTERIM, traits.PLANNED, traits.CORRECTS, traits.ONCE_NEXT)
"""What becomes of these depends on how the thread goes on."""
_VERDICTS, _OVERRULING = 100, 15
"""How many of the last verdicts are looked at, and how many of them for each earlier one."""


class Placed(Struct, gc=False):
    item: Item
    place: int
    turns_back: int


class _Turn(Struct):
    terms: set[bytes] = set()
    asked: set[bytes] = set()
    closing: set[bytes] = set()
    user: set[str] = set()
    agent: set[str] = set()


class _Term(Struct, gc=False):
    first: int
    last: int
    """In turns back."""
    uses: int = 0
    turns: int = 1
    prompts: int = 0
    last_prompt: int = -1
    rarity: float = 0.0


def placed(items: list[Item]) -> list[Placed]:
    """A prompt starts a turn."""
    found = []
    turns = 0
    prompt = None
    for place in range(len(items) - 1, -1, -1):
        item = items[place]
        if prompt and item.at != prompt.at:
            prompt = None
            turns += 1
        if is_prompted(item):
            prompt = item
        found.append(Placed(item, place, turns))
    return found[::-1]


def terms_of(item: Item) -> frozenset[bytes]:
    if item.kind == "document":
        return _terms(item.details.get("title", ""))
    return _terms(f"{item.details.get('question', '')} {item.text[:1000]} {item.why[:500]}")


@lru_cache(3000)
def _terms(text: str) -> frozenset[bytes]:
    return frozenset(terms(text))


class Course:
    """Made from some of a thread's items, oldest first, so that it does not grow with the thread."""

    def __init__(self, said: list[Placed]) -> None:
        self.turns: defaultdict[int, _Turn] = defaultdict(_Turn)
        self.terms: dict[bytes, _Term] = {}
        self._shipped: set[bytes] = set()
        self._changed: set[bytes] = set()
        self.length = said[-1].place + 1 if said else 1
        self.first_turn = said[0].turns_back if said else 0
        self.last_reply = next((origin(one.item) for one in reversed(said) if is_closing(one.item)), "")
        for one in said:
            self._add(one.item, one.turns_back)
        for term in self.terms.values():
            term.rarity = log(1 + len(said) / term.uses)
        self._ending = self.turns[0].terms | self.turns[1].terms | self.turns[2].terms
        self._verdicts = [one for one in said if _is_verdict(one.item)][-_VERDICTS:]
        self._turn_signs: dict[int, dict[str, float]] = {}

    def _add(self, item: Item, back: int) -> None:
        own, turn, prompted = terms_of(item), self.turns[back], is_prompted(item)
        for word in own:
            if not (term := self.terms.get(word)):
                term = self.terms[word] = _Term(back, back)
            term.uses += 1
            term.turns += term.last != back
            term.last = back
            if prompted and term.last_prompt != back:
                term.prompts += 1
                term.last_prompt = back
        turn.terms |= own
        if traits.SHIPPED in item.tags:
            self._shipped |= own
        elif item.kind == "file" and item.status != "mentioned":
            self._changed |= own
        (turn.user if prompted else turn.agent).update(item.tags)
        if prompted:
            turn.asked |= own
        elif is_closing(item):
            turn.closing |= own

    def shares(self, item: Item) -> dict[bytes, float]:
        """What it tells of, each term with its share."""
        rarities = {word: self.terms[word].rarity for word in sorted(terms_of(item))}
        total = sum(rarities.values())
        return {word: rarity / total for word, rarity in rarities.items()}

    def signs(self, one: Placed, shares: dict[bytes, float]) -> dict[str, float]:
        """Each with its degree, mostly from 0 to 1."""
        item, back = one.item, one.turns_back
        turn, prompted = self.turns[back], is_prompted(item)
        echoed = spread = rarity = by_user = asked = asked_later = before = later = summed_up = 0.0
        shipped = changed = introduced = 0.0
        for word, share in shares.items():
            term = self.terms[word]
            echoed += share * (term.uses > 1)
            spread += min(term.turns - 1, 3)
            rarity += term.rarity
            by_user += share * (term.prompts > prompted)
            asked += share * (word in turn.asked)
            asked_later += share * (0 <= term.last_prompt < back)
            before += share * (term.first > back)
            later += share * (term.last < back)
            shipped += share * (word in self._shipped)
            changed += share * (word in self._changed)
            introduced += share * (term.first == back and term.turns > 2)
            summed_up += share * (word in turn.closing)
        count = len(shares) or 1
        signs = self._signs_of_turn(back) | {
            "always": 1,
            "late": one.place / self.length,
            "terms": log(min(count, 20)) / 2,
            "rare": rarity / count / log(2 + self.length),
            "echoed": echoed,
            "spread": spread / count / 3,
            "the user's terms": by_user,
            "asked later": asked_later,
            "said before": before,
            "said later": later,
            "in a commit": shipped,
            "in a changed file's name": changed,
            "starts a subject": introduced,
        }
        if prompted:
            signs |= dict.fromkeys(item.tags, 1) | {"answered": summed_up}
            if traits.PASSING not in item.tags:
                signs |= {"lasting": 1, "lasting, recent": signs["recent"]}
            return signs
        signs["asked"] = asked
        if traits.KNOWLEDGE in item.tags:
            signs |= {"knowledge": 1, "knowledge, old": 1 - signs["recent"]}
        if origin(item) == self.last_reply:
            signs["last reply"] = 1
        signs |= {trait: 1 for trait in _OF_THE_TURN if trait in item.tags}
        for trait in _IN_DOUBT:
            if trait in item.tags:
                signs[trait] = 1
                for sign in ("last turn", "goes on", "then objects", "then corrected", "said later"):
                    signs[f"{trait}, {sign}"] = signs[sign]
        if traits.VERDICT in item.tags or item.kind == "discovery":
            signs["overruled"] = self._overruled(one, shares)
        if traits.INTERIM in item.tags:
            signs["summed up"] = summed_up
        return signs

    def _overruled(self, one: Placed, shares: dict[bytes, float]) -> float:
        """How much of it a later diagnosis or recommendation also speaks of."""
        later = [other.item for other in self._verdicts if other.item.at > one.item.at]
        shared = (shares.keys() & terms_of(other) for other in later[:_OVERRULING])
        return max([sum([shares[word] for word in sorted(words)]) for words in shared], default=0)

    def _signs_of_turn(self, back: int) -> dict[str, float]:
        if back not in self._turn_signs:
            turn, following = self.turns[back], self.turns[back - 1]
            self._turn_signs[back] = {
                "recent": 3 / (back + 3),
                "last turn": not back,
                "turn before last": back == 1,
                "first turn": back == self.first_turn,
                "goes on": 3 * _likeness(turn.terms, following.terms),
                "as at the end": 2 * _likeness(turn.terms, self._ending) if back > 2 else 0,
                "then shipped": traits.SHIPPED in turn.agent | following.agent,
                "in a correction": traits.CORRECTS in turn.agent,
                "carries on": 3 * _likeness(turn.terms, self.turns[back + 1].terms),
                "terms of its turn": log(1 + len(turn.terms)) / 3,
                "then corrected": traits.CORRECTS in following.agent | self.turns[back - 2].agent,
                **{f"upon {trait}": trait in turn.user for trait in _TAKEN},
                **{f"then {trait}": trait in following.user for trait in _TAKEN},
            }
        return self._turn_signs[back]


def _likeness(some: set[bytes], others: set[bytes]) -> float:
    return len(some & others) / sqrt(len(some) * len(others)) if some and others else 0


def _is_verdict(item: Item) -> bool:
    return item.kind == "discovery" or traits.VERDICT in item.tags or traits.CORRECTS in item.tags
