"""Which request is the goal: the one that most of the work serves, until the user leaves it behind."""

from msgspec import Struct
from msgspec.structs import replace

from earmark.brief import weights
from earmark.brief.course import Placed, placed, terms_of
from earmark.brief.requests import RECENT, calls_for, goal_signs, may_be_goal
from earmark.brief.turns import origin
from earmark.language.odds import odds_by_degree
from earmark.model import traits
from earmark.model.items import Item

_BESIDE, _SECOND = 0.5, 0.4
"""The share of the best one's odds that another sentence of its prompt needs, and another prompt."""
_SENTENCES = 3
_SURE = 0.5
_FEW_CALLS, _MANY_CALLS = 2, 15
_SHARED = 0.25
"""Two pieces of work that share less than this of their terms are unrelated."""


class _Request(Struct):
    said: list[Placed]
    """The sentences of one prompt that say what is wanted."""
    chance: float

    @property
    def items(self) -> list[Item]:
        return [one.item for one in self.said]


def with_goal(ordered: list[Item], noted: list[Item]) -> list[Item]:
    """Other inferred goals become remarks, and other noted ones go."""
    goal = {item.id: item for item in _goal(ordered, noted)}
    result = []
    for item in ordered:
        if item.id in goal:
            result.append(replace(goal[item.id], kind="goal"))
        elif item.kind != "goal":
            result.append(item)
        elif not item.noted:
            result.append(
                replace(item, kind="remark", tags=tuple(dict.fromkeys((*item.tags, traits.PASSING))))
            )
    return result


def _goal(ordered: list[Item], noted: list[Item]) -> list[Item]:
    said = placed(ordered)
    note = noted[-1].id if noted else ""
    starts = [one for one in said if one.item.id == note or traits.SWITCH in one.item.tags]
    requests = _requests(_without_follow_up(said[starts[-1].place :] if starts else said))
    if starts and starts[-1].item.noted:
        moved_on = requests and _calls(requests[0].items) >= _MANY_CALLS and _leaves(noted, requests[0], said)
        return requests[0].items if moved_on else noted
    shown = sorted(requests[:2], key=lambda request: request.said[0].place)
    if len(shown) == 2 and _leaves(shown[0].items, shown[1], said):
        shown = [_Request(shown[1].said, shown[0].chance + shown[1].chance)]
    chance = sum(request.chance for request in shown)
    cut_off = {origin(item) for item in ordered[-RECENT:] if traits.UNFINISHED in item.tags}
    # A request that was cut off is quoted where the work stopped.
    shown[1:] = [request for request in shown[1:] if origin(request.items[0]) not in cut_off]
    items = [item for request in shown for item in request.items]
    if chance < _SURE:
        return [replace(item, tags=(*item.tags, traits.GUESSED)) for item in items]
    return items


def _without_follow_up(said: list[Placed]) -> list[Placed]:
    """Leaves out a last prompt that set off little work, unless it asks for something quite new."""
    first = [one.item for one in said if one.item.kind == "goal" and one.turns_back][:1]
    last = [one for one in said if not one.turns_back and may_be_goal(one.item)]
    if not first or not last or _calls([one.item for one in last]) > _FEW_CALLS:
        return said
    asks = any(traits.REQUEST in one.item.tags for one in last)
    left_out = set() if asks and _leaves(first, _Request(last, 0), said) else {one.place for one in last}
    return [one for one in said if one.place not in left_out]


def _requests(said: list[Placed]) -> list[_Request]:
    """The likeliest, and those that come close to it."""
    weighed = [(odds_by_degree(weights.GOAL, signs), one) for one, signs in goal_signs(said)]
    weighed.sort(key=lambda pair: -pair[0])
    total = sum([odds for odds, _ in weighed])
    prompts: dict[str, list[tuple[float, Placed]]] = {}
    for pair in weighed:
        prompts.setdefault(origin(pair[1].item), []).append(pair)
    requests = []
    for sentences in prompts.values():
        best = sentences[0][0]
        if best >= _SECOND * weighed[0][0]:
            telling = [one for odds, one in sentences[:_SENTENCES] if odds >= _BESIDE * best]
            chance = sum([odds for odds, _ in sentences]) / total
            requests.append(_Request(sorted(telling, key=lambda one: one.place), chance))
    return requests


def _calls(request: list[Item]) -> int:
    return max(map(calls_for, request))


def _leaves(earlier: list[Item], later: _Request, said: list[Placed]) -> bool:
    """Whether the work since the later request has nothing to do with the earlier one."""
    own = _terms(earlier)
    since = _terms([one.item for one in said[-RECENT:] if one.place >= later.said[0].place])
    return len(own & since) < _SHARED * len(own)


def _terms(items: list[Item]) -> set[bytes]:
    return set().union(*map(terms_of, items))
