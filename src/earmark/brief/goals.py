"""Which request is the goal: the first, until the user leaves it behind."""

from msgspec.structs import replace

from earmark.language.words import terms
from earmark.model import traits
from earmark.model.items import Item

_RECENT = 60
_CANDIDATES = 40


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
            kind = "remark" if item.source == "user" else "report"
            result.append(replace(item, kind=kind, weight=item.weight + 0.5))
    return result


def _goal(ordered: list[Item], noted: list[Item]) -> list[Item]:
    since = noted[-1].at if noted else None
    requests: dict[tuple[str, str], list[Item]] = {}
    for item in ordered:
        is_request = item.kind == "goal" or (item.kind == "remark" and traits.REQUEST in item.tags)
        if is_request and not item.noted and (since is None or item.at > since):
            requests.setdefault((item.session, item.event), []).append(item)
    candidates = [noted] if noted else []
    for request in requests.values():
        stated = [item for item in request if item.kind == "goal"]
        if any(traits.AMENDS in item.tags for item in stated):
            candidates.clear()
        candidates.append(stated or request[:1])
    if len(candidates) < 2:
        return candidates[0] if candidates else []
    recent = [terms(item.text) for item in ordered[-_RECENT:] if item.kind != "document"]
    current = set().union(*recent)
    first, *later = candidates

    def bearing(request: list[Item]) -> float:
        """How much of the request the latest work still speaks of."""
        own = set().union(*(terms(item.text) for item in request))
        echoes = sum(min(3, sum(term in other for other in recent) - 1) for term in own & current)
        return echoes / (3 * len(own) + 6)

    best = max(later[-_CANDIDATES:], key=bearing)
    return best if bearing(first) < (0.3 if first is not noted else 0.1) * bearing(best) else first
