"""Which request is the goal: the first, until the user leaves it behind."""

from collections import Counter
from itertools import dropwhile
from math import sqrt

from msgspec import Struct
from msgspec.structs import replace

from earmark.language.words import terms
from earmark.model import traits
from earmark.model.items import Item

_RECENT = 80
_CANDIDATES = 40
_SOME_WORK = 5
_JOINS = 1.5
"""How much better than the first a later request must fit the latest work, to stand beside it."""
_LEFT_BEHIND = 0.25
"""With less than this share of its terms still spoken of after that request, the first gives way to it."""


class _Request(Struct):
    items: list[Item]
    place: int = 0
    work: int = 0
    """How many items show the agent at work on it, rather than talking."""


def with_goal(ordered: list[Item], noted: list[Item]) -> list[Item]:
    """Other inferred goals become remarks, and other noted ones go."""
    goal = {item.id for item in _goal(ordered, noted)}
    result = []
    for item in ordered:
        if item.id in goal:
            result.append(replace(item, kind="goal"))
        elif item.kind != "goal":
            result.append(item)
        elif not item.noted:
            tags = (*item.tags, traits.PASSING)
            result.append(replace(item, kind="remark", weight=item.weight + 0.3, tags=tags))
    return result


def _goal(ordered: list[Item], noted: list[Item]) -> list[Item]:
    first, *later = _requests(ordered, noted) or [_Request([])]
    later = [request for request in later if request.work][-_CANDIDATES:]
    if not later:
        return first.items
    recent = [(item, terms(item.text[:500])) for item in ordered[-max(min(_RECENT, len(ordered) // 2), 6) :]]
    spoken = Counter(term for term, _ in {(term, item.event) for item, own in recent for term in own})

    def fit(request: _Request) -> float:
        """How much the latest work speaks of it, how much it says, how much work it set off, and how late."""
        own = _terms(request)
        itself = request.place >= len(ordered) - len(recent)
        echoes = sum(min(3, max(spoken[term] - itself, 0)) for term in own)
        lateness = 0.5 + (request.place / len(ordered)) ** 2
        return (echoes + 1) / (len(own) + 4) * min(len(own), 7) * sqrt(1 + request.work) * lateness

    best = max(later, key=fit)
    since = set().union(*(terms(item.text[:500]) for item in ordered[best.place :][-3 * _RECENT :]))
    own = _terms(first)
    left_behind = len(own & since) < _LEFT_BEHIND * len(own)
    if first.items[0].noted:
        return best.items if len(own & since) == 0 and best.work > _SOME_WORK else first.items
    if left_behind and (fit(best) > fit(first) or best.work >= first.work):
        return best.items
    return first.items + best.items if fit(best) > fit(first) * _JOINS else first.items


def _terms(request: _Request) -> set[bytes]:
    return set().union(*(terms(item.text) for item in request.items))


def _requests(ordered: list[Item], noted: list[Item]) -> list[_Request]:
    """Since the goal was last noted or the user changed it in so many words, one for each prompt."""
    requests = [_Request(noted)] if noted else []
    at_it = True
    for place, item in enumerate(ordered):
        if item.noted or (noted and item.at <= noted[-1].at):
            continue
        if item.kind == "goal" and traits.SWITCH in item.tags:
            requests, at_it = [_Request([item], place)], True
        elif requests and item.event == requests[-1].items[0].event:
            if item.kind == "goal":
                requests[-1].items = [item]
        elif item.kind == "goal" or traits.REQUEST in item.tags:
            requests.append(_Request([item], place))
            at_it = True
        elif item.kind == "remark" and item.weight >= 0.5 and traits.ERRAND not in item.tags:
            at_it = False
        elif requests and at_it and item.status != "mentioned":
            requests[-1].work += item.source == "tool" or traits.INTERIM in item.tags
    if (
        len(requests) > 1
        and _is_an_opening(requests[0].items[0])
        and any(request.work for request in requests[1:])
    ):
        return list(dropwhile(lambda request: not request.work, requests[1:]))
    return requests


def _is_an_opening(goal: Item) -> bool:
    """A question or an errand stands for the goal only until real work is asked for."""
    return not goal.noted and traits.REQUEST not in goal.tags and traits.SWITCH not in goal.tags
