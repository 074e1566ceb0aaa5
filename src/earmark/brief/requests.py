"""The signs that a sentence of the user's states the goal."""

from collections import Counter, defaultdict
from math import log

from earmark.brief.course import Placed, terms_of
from earmark.language.cues import cues_in
from earmark.language.meanings import Cue
from earmark.language.words import length
from earmark.model import traits
from earmark.model.items import Item

RECENT = 500
"""So many of the latest items show what the work is about."""

_TELLING: set[Cue] = {"wish", "purpose", "ask", "complain", "act", "shipped", "ought", "habit", "guide"}
_WANTS = {traits.REQUEST, traits.FAULT, traits.AIM}
_CANDIDATES = 120
_LAST_TURNS = 3


def may_be_goal(item: Item) -> bool:
    if item.noted or "question" in item.details:
        return False
    return item.kind == "goal" or (item.kind == "remark" and not _WANTS.isdisjoint(item.tags))


def calls_for(request: Item) -> int:
    return int(request.details.get("calls", 0))


def goal_signs(said: list[Placed]) -> list[tuple[Placed, dict[str, float]]]:
    """For the latest sentences that could be the goal, and the thread's first request."""
    wanted = [one for one in said if may_be_goal(one.item)]
    if len(wanted) < 2:
        return [(one, {}) for one in wanted]
    first = [one for one in wanted[:-_CANDIDATES] if one.item.kind == "goal"][:2]
    candidates = first + wanted[-_CANDIDATES:]
    turns_with: defaultdict[bytes, set[int]] = defaultdict(set)
    for one in candidates + said[-RECENT:]:
        for term in terms_of(one.item):
            turns_with[term].add(one.turns_back)
    of_turn = _signs_of_turns(candidates, said[-RECENT:], list(turns_with.values()))
    return [(one, of_turn[one.turns_back] | _own_signs(one, turns_with)) for one in candidates]


def _own_signs(one: Placed, turns_with: dict[bytes, set[int]]) -> dict[str, float]:
    item, back = one.item, one.turns_back
    uses = [turns_with[term] for term in terms_of(item)]
    count = len(uses) + 2
    later = [sum([turn < back for turn in used]) for used in uses]
    fresh = [times for times, used in zip(later, uses, strict=True) if max(used) == back]
    return dict.fromkeys([*sorted(cues_in(item.text[:500]) & _TELLING), *item.tags], 1.0) | {
        "first request": item.kind == "goal",
        "opens its prompt": not item.span[0],
        "words": log(min(length(item.text), 30)),
        "lasts": sum(later) / count / (back + 2),
        "starts a subject": log(1 + sum(sorted(fresh)[-3:])),
        "reaches the end": sum([min(used) < min(back, _LAST_TURNS) for used in uses]) / count,
    }


def _signs_of_turns(
    candidates: list[Placed], recent: list[Placed], uses: list[set[int]]
) -> dict[int, dict[str, float]]:
    """By turns back. `uses` has, for each term, the turns that use it."""
    calls: Counter[int] = Counter()
    for one in candidates:
        calls[one.turns_back] += calls_for(one.item)
    sizes = Counter(one.turns_back for one in recent)
    started = Counter(max(used) for used in uses if len(used) > 2)
    lasting = Counter(max(used) for used in uses if len(used) > 1 and min(used) < _LAST_TURNS)
    questions = {one.turns_back for one in candidates if traits.ASKS in one.item.tags}
    first_turn = candidates[0].turns_back
    return {
        back: {
            "calls": log(1 + calls[back]),
            "said in its turn": log(1 + sizes[back]),
            "late": 1 - back / (first_turn + 1),
            "first turn": back == first_turn,
            "last turn": not back,
            "its turn starts a subject": log(1 + started[back]),
            "its turn starts the last subject": log(1 + lasting[back]),
            "beside a question": back in questions,
        }
        for back in calls
    }
