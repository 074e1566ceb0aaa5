"""Which request is the goal: the first, until the user leaves it behind."""

from collections import Counter
from math import log

from msgspec.structs import replace

from earmark.brief.turns import is_prompted
from earmark.language.words import terms
from earmark.model import traits
from earmark.model.items import Item

_RECENT = 80
_CANDIDATES = 40
_JOINS, _REPLACES, _REPLACES_NOTE = 1.0, 2.5, 10.0
"""How much better than the first a later request must fit the latest work, to stand beside it or in its place."""


def with_one_goal(ordered: list[Item], noted: list[Item]) -> list[Item]:
    """Other inferred goals become remarks, and other noted ones go."""
    goal = {item.id for item in _goal(ordered, noted)}
    result = []
    for item in ordered:
        if item.id in goal:
            result.append(replace(item, kind="goal"))
        elif item.kind != "goal":
            result.append(item)
        elif not item.noted:
            result.append(
                replace(item, kind="remark", weight=item.weight + 0.5, tags=(*item.tags, traits.PASSING))
            )
    return result


def _goal(ordered: list[Item], noted: list[Item]) -> list[Item]:
    requests: dict[tuple[str, str], Item] = {}
    work: Counter[tuple[str, str]] = Counter()
    turn = ("", "")
    for item in ordered:
        if item.noted or (noted and item.at <= noted[-1].at):
            continue
        if item.kind == "goal" or traits.REQUEST in item.tags:
            turn = (item.session, item.event)
            if item.kind == "goal" and traits.AMENDS in item.tags:
                requests.clear()
                noted = []
            if item.kind == "goal" or turn not in requests:
                requests[turn] = item
        elif is_prompted(item) and (item.session, item.event) != turn and item.weight > 0.5:
            turn = ("", "")
        work[turn] += 1
    candidates = [noted] * bool(noted) + [[request] for request in requests.values()]
    if len(candidates) < 2:
        return candidates[0] if candidates else []
    recent = ordered[-max(min(_RECENT, len(ordered) // 2), 6) :]
    spoken: dict[bytes, set[str]] = {}
    for item in recent:
        for term in terms(item.text[:500]):
            spoken.setdefault(term, set()).add(item.event)

    def fit(request: list[Item]) -> float:
        """How much the latest work still speaks of the request, and how much work it set off."""
        own = set().union(*(terms(item.text) for item in request))
        event = request[0].event
        echoes = sum(min(3, len(spoken.get(term, set()) - {event})) for term in own)
        return echoes / (len(own) + 4) * log(2 + work[request[0].session, event]) * min(len(own), 5)

    first, *later = candidates
    best = max(later[-_CANDIDATES:], key=fit)
    if work[best[0].session, best[0].event] < 2:
        return first
    if first is noted:
        return best if fit(best) > fit(first) * _REPLACES_NOTE else first
    asked = traits.REQUEST in first[0].tags
    if fit(best) > fit(first) * (_REPLACES if asked else _JOINS):
        return best
    return first + best if fit(best) > fit(first) * _JOINS else first
