"""Choosing the lines that say most within a budget."""

from collections import Counter
from heapq import heapify, heappop, heappush

from msgspec import Struct

from earmark.brief.lines import Line
from earmark.brief.rank import REST, Ranked
from earmark.brief.tokens import estimate

_HEADING_TOKENS = 4
_ECHO = 0.25
"""What a term is still worth each time the brief has used it."""
_REPEAT = 0.3
"""A line with no more than this share of new terms says nothing new."""


class Choice(Struct, gc=False):
    ranked: Ranked
    line: Line
    tokens: int


def fit(choices: list[Choice], tokens: float, characters: float) -> list[Choice]:
    """Greedily, by what each adds per token to those already taken. In the order taken."""
    said: Counter[bytes] = Counter()
    opened: set[object] = set()
    taken: list[Choice] = []
    queue = [(choice.ranked.tier, -_gain(choice, said), number) for number, choice in enumerate(choices)]
    heapify(queue)
    while queue and tokens > 3:
        tier, _, number = heappop(queue)
        choice = choices[number]
        line = choice.line
        cost = choice.tokens + (0 if line.heading in opened else _HEADING_TOKENS)
        if line.lead and (line.group, line.lead) not in opened:
            cost += estimate(line.lead) + 1
        size = len(line.text) + len(line.lead) + 8 + (0 if line.heading in opened else len(line.heading) + 5)
        gain = _gain(choice, said)
        if cost > tokens or size > characters or not gain:
            continue
        if queue and (tier, -gain, number) > queue[0]:
            heappush(queue, (tier, -gain, number))
            continue
        taken.append(choice)
        tokens -= cost
        characters -= size
        opened.update((line.heading, (line.group, line.lead)))
        if choice.ranked.item.kind != "file":
            said.update(choice.ranked.terms.keys())
    return taken


def _gain(choice: Choice, said: Counter[bytes]) -> float:
    ranked = choice.ranked
    if ranked.tier != REST:
        return ranked.worth
    item = ranked.item
    novelty = 1.0
    if ranked.terms and not item.noted and item.kind not in ("file", "question", "command", "task"):
        novelty = sum(share * _ECHO ** min(said[term], 2) for term, share in ranked.terms.items())
        if novelty < _REPEAT:
            return 0
    return float(ranked.worth * novelty**0.7 / (choice.tokens + 8) ** 0.5)
