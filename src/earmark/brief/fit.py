"""Choosing the lines that say most within a budget."""

from collections import Counter
from heapq import heapify, heappop, heappush

from msgspec import Struct

from earmark.brief.lines import NEXT, STOPPED, Line
from earmark.brief.rank import REST, Ranked
from earmark.brief.tokens import fractional
from earmark.model import traits

_ECHO = 0.25
"""What a term is still worth each time the brief has used it."""
_STALE, _REPEAT = 0.1, 0.75
"""A line says nothing new with less than this share of new terms, or with this share in one other line."""
_LENGTH = 0.45
"""The power to which a line loses by being long. It is low, since a longer line also says more."""
_FILE_DECAY = 0.93
_FILE = b"/"
"""Counts the files taken, among the terms."""
_CAUSE = 0.6
_COMPARED = 200
_MISFITS = 40
"""After so many lines in a row that are too long, the brief counts as full."""


class Choice(Struct, gc=False):
    ranked: Ranked
    line: Line


def fit(choices: list[Choice], tokens: float, characters: float) -> list[Choice]:
    """Greedily, by what each adds to those already taken for its length. In the order taken."""
    said: Counter[bytes] = Counter()
    opened: set[object] = set()
    taken: list[Choice] = []
    queue = [(choice.ranked.tier, -_gain(choice, said), number) for number, choice in enumerate(choices)]
    heapify(queue)
    misfits = 0
    while queue and tokens > 4 and (misfits < _MISFITS or queue[0][0] != REST):
        tier, _, number = heappop(queue)
        choice = choices[number]
        gain = _gain(choice, said)
        if not gain:
            continue
        if queue and (tier, -gain, number) > queue[0]:
            heappush(queue, (tier, -gain, number))
            continue
        if _repeats(choice, taken):
            continue
        line = choice.line
        addition = _addition(line, opened)
        if len(addition) > min(characters, tokens * 10) or (cost := fractional(addition)) > tokens:
            misfits += tier == REST
            continue
        taken.append(choice)
        tokens -= cost
        characters -= len(addition)
        misfits = 0
        opened.update((line.heading, (line.heading, line.group), (line.heading, line.group, line.lead)))
        said.update([_FILE] if choice.ranked.item.kind == "file" else choice.ranked.terms.keys())
    return taken


def _addition(line: Line, opened: set[object]) -> str:
    """Near enough the text that the line adds to the brief."""
    text = f' "{line.text}"' if line.quoted else f" {line.text.removesuffix('.')}."
    if line.lead and (not line.group or (line.heading, line.group, line.lead) not in opened):
        text = f" {line.lead}:{text}"
    if not line.group or (line.heading, line.group) not in opened:
        text = f" {line.mark}:{text}" if line.mark else text
        text = f"{'1.' if line.heading == NEXT else '-'}{text}\n"
    return text if line.heading in opened else f"## {line.heading}\n{text}\n"


def _may_repeat(choice: Choice) -> bool:
    """What was noted on purpose, or tells the present state, is said whatever else has been."""
    item = choice.ranked.item
    return (
        choice.ranked.tier != REST
        or item.noted
        or item.kind in ("file", "task")
        or (item.kind == "command" and choice.line.heading == STOPPED)
    )


def _repeats(choice: Choice, taken: list[Choice]) -> bool:
    terms = choice.ranked.terms
    return not _may_repeat(choice) and any(
        sum([terms[term] for term in sorted(shared)]) > _REPEAT
        for other in taken[:_COMPARED]
        if len(shared := terms.keys() & other.ranked.terms.keys()) * 2 > len(terms)
    )


def _gain(choice: Choice, said: Counter[bytes]) -> float:
    ranked = choice.ranked
    if ranked.tier != REST:
        return ranked.worth or 0.01
    novelty = _FILE_DECAY ** min(said[_FILE], 30) if ranked.item.kind == "file" else 1.0
    if said and ranked.terms and not _may_repeat(choice):
        novelty = sum([share * _ECHO ** said.get(term, 0) for term, share in ranked.terms.items()])
        if ranked.item.kind == "discovery" and traits.INTERIM not in ranked.item.tags:
            # A root cause is told in the very terms that the rest of the session uses.
            novelty = max(novelty, _CAUSE)
        if novelty < _STALE:
            return 0
    return float(ranked.worth * novelty / (len(choice.line.text.encode()) + 40) ** _LENGTH)
