"""Which request is the goal: the first, until the user leaves it behind."""

from collections import Counter
from math import sqrt

from msgspec import Struct
from msgspec.structs import replace

from earmark.brief.turns import origin
from earmark.language.words import terms
from earmark.model import traits
from earmark.model.items import Item

_RECENT = 80
_CANDIDATES = 40
_SOME_CALLS, _MANY_CALLS = 2, 15
_JOINS = 1.5
"""How much better than the first a later request must fit the latest work, to stand beside it."""
_SHARED = 0.25
"""Two pieces of work that share less than this of their terms are unrelated."""


class _Request(Struct):
    items: list[Item]
    place: int = 0

    @property
    def calls(self) -> int:
        return max(int(item.details.get("calls", 0)) for item in self.items)

    @property
    def asks(self) -> bool:
        return any(
            item.noted or traits.REQUEST in item.tags or traits.SWITCH in item.tags for item in self.items
        )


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
    later = [request for request in later if request.calls >= (_SOME_CALLS if request.asks else _MANY_CALLS)]
    cut_off = {origin(item) for item in ordered[-_RECENT:] if traits.UNFINISHED in item.tags}
    if later and not first.asks and first.calls < max(request.calls for request in later):
        # A question or an errand stands for the goal only until more work is asked for.
        first, *later = later
    if not later:
        return first.items
    recent = ordered[-max(min(_RECENT, len(ordered) // 2), 6) :]
    spoken = Counter(term for term, _ in {(term, origin(item)) for item in recent for term in _terms([item])})

    def fit(request: _Request) -> float:
        """How much the latest work speaks of it, how much it says, how much work it set off, and how late."""
        own = _terms(request.items)
        itself = request.place >= len(ordered) - len(recent)
        echoes = sum(min(3, max(spoken[term] - itself, 0)) for term in own)
        lateness = 0.5 + (request.place / len(ordered)) ** 2
        return (
            (echoes + 1)
            / (len(own) + 4)
            * min(len(own), 7)
            * sqrt(1 + request.calls)
            * lateness
            * (1 + request.asks)
        )

    best = max(later[-_CANDIDATES:], key=fit)
    moved_on = _unrelated(first, ordered[best.place :][-3 * _RECENT :]) and _unrelated(
        best, [*first.items, *ordered[first.place : later[0].place][:_RECENT]]
    )
    if first.items[0].noted:
        return best.items if moved_on and best.calls >= _MANY_CALLS else first.items
    if moved_on or (not first.asks and fit(best) > fit(first)):
        return best.items
    # A request that was cut off is quoted where the work stopped.
    joins = best.asks and fit(best) > fit(first) * _JOINS and origin(best.items[0]) not in cut_off
    return first.items + best.items if joins else first.items


def _terms(items: list[Item]) -> set[bytes]:
    return set().union(*(terms(item.text[:500]) for item in items))


def _unrelated(request: _Request, work: list[Item]) -> bool:
    own = _terms(request.items)
    return len(own & _terms(work)) < _SHARED * len(own)


def _requests(ordered: list[Item], noted: list[Item]) -> list[_Request]:
    """One for each prompt, since the goal was last noted or the user changed it in so many words."""
    requests = [_Request(noted, ordered.index(noted[-1]))] if noted else []
    for place, item in enumerate(ordered):
        if item.noted or (item.kind != "goal" and "calls" not in item.details):
            continue
        if noted and item.at <= noted[-1].at:
            continue
        if requests and origin(item) == origin(requests[-1].items[0]):
            requests[-1].items.append(item)
        elif traits.SWITCH in item.tags:
            requests = [_Request([item], place)]
        else:
            requests.append(_Request([item], place))
    return requests
