"""Choosing the lines that say most within a budget."""

from collections import Counter, defaultdict
from heapq import heapify, heappop, heappush, nlargest
from math import inf

from msgspec import Struct

from earmark.brief.lines import NEXT, STOPPED, Line
from earmark.brief.rank import REST, Ranked
from earmark.brief.tokens import fractional
from earmark.model import traits

_ECHO = 0.45
"""What a term is still worth each time the brief has used it."""
_STALE, _REPEAT = 0.1, 0.75
"""A line says nothing new with less than this share of new terms, or with this share in one other line."""
_LENGTH = 0.45
"""The power to which a line loses by being long. It is low, since a longer line also says more."""
_FILE_DECAY = 0.93
_FILE = b"/"
"""Counts the files taken, among the terms."""
_CAUSE = 0.6
"""The least share of a root cause that counts as new."""
_OVERHEAD = 40
"""Bytes that a line costs the reader besides its text."""
_RUN = 3
"""The most sentences that are taken together because each leans on the last."""
_BEST, _OF_THE_BEST = 10, 0.35
"""A line with this share of the tenth best one's worth is never slight."""
_AT_WORK, _MERELY_READ = 2, 1.2
"""How much more is asked of what was said in mid-turn, and of a file that was not changed."""
_SHORT = 700
"""In fewer tokens than this, a brief is less particular."""
_WORTH_SAYING = 260_000
"""Over the square of the budget, the least chance for which a sentence is shown though there is room."""
_COMPARED = 200
_MISFITS = 40
"""After so many lines in a row that are too long, the brief counts as full."""


class Choice(Struct, gc=False):
    ranked: Ranked
    line: Line


class _Page:
    """What has been taken, and the room that is left."""

    def __init__(self, tokens: float, characters: float) -> None:
        self.tokens, self.characters = tokens, characters
        self.spent = 0.0
        self.taken: list[Choice] = []
        self.said: Counter[bytes] = Counter()
        self._shown: set[int] = set()
        self._opened: set[object] = set()

    def lacks(self, run: list[Choice]) -> list[Choice]:
        return [choice for choice in run if id(choice) not in self._shown]

    def take(self, run: list[Choice]) -> bool:
        """All of it, if it fits."""
        opening: set[object] = set()
        addition = "".join([_addition(choice.line, self._opened, opening) for choice in run])
        if (
            len(addition) > min(self.characters, self.tokens * 10)
            or (cost := fractional(addition)) > self.tokens
        ):
            return False
        self.tokens -= cost
        self.spent += cost
        self.characters -= len(addition)
        self.taken += run
        self._opened |= opening
        self._shown.update(map(id, run))
        for choice in run:
            self.said.update([_FILE] if choice.ranked.item.kind == "file" else choice.ranked.terms.keys())
        return True


def fit(choices: list[Choice], tokens: float, characters: float) -> list[Choice]:
    """Greedily, by what each adds to those already taken for its length. In the order taken."""
    page = _Page(tokens, characters)
    least = _least(choices, min(tokens, characters))
    by_id = {choice.ranked.item.id: choice for choice in choices}
    runs = [run for choice in choices if (run := _with_antecedents(choice, by_id))]
    leaning: defaultdict[int, list[int]] = defaultdict(list)
    for number, run in enumerate(runs):
        for choice in run[:-1]:
            leaning[id(choice)].append(number)
    queue = [(run[-1].ranked.tier, -_gain(run, page.said), number) for number, run in enumerate(runs)]
    heapify(queue)
    misfits = 0
    while queue and page.tokens > 4 and (misfits < _MISFITS or queue[0][0] != REST):
        tier, _, number = heappop(queue)
        if not (run := page.lacks(runs[number])) or not (gain := _gain(run, page.said)):
            continue
        if queue and (tier, -gain, number) > queue[0]:
            heappush(queue, (tier, -gain, number))
        elif _is_slight(run[-1], least * min(1, page.spent / _SHORT)) or _repeats(run[-1], page.taken):
            continue
        elif page.take(run):
            misfits = 0
            # What leans on it has become cheaper, and is weighed again.
            for other in [other for choice in run for other in leaning.get(id(choice), ())]:
                heappush(queue, (REST, -inf, other))
        else:
            misfits += tier == REST
    return page.taken


def _least(choices: list[Choice], room: float) -> float:
    """In a language without cues, every chance is low."""
    best = nlargest(_BEST, [choice.ranked.worth for choice in choices if not _may_repeat(choice)])
    return min([_WORTH_SAYING / max(room, 1000) ** 2, *(worth * _OF_THE_BEST for worth in best[-1:])])


def _with_antecedents(choice: Choice, by_id: dict[str, Choice]) -> list[Choice]:
    """What it leans on, and then itself. Nothing if that is gone, unless it tells the present state."""
    run = [choice]
    while (after := run[0].ranked.item.details.get("after")) and choice.ranked.tier == REST:
        if after not in by_id or len(run) == _RUN:
            return run if choice.line.heading in (STOPPED, NEXT) else []
        run.insert(0, by_id[after])
    return run


def _addition(line: Line, opened: set[object], opening: set[object]) -> str:
    """Near enough the text that the line adds to the brief. What it opens goes into `opening`."""
    parts = (line.heading, (line.heading, line.group), (line.heading, line.group, line.lead))
    heading, group, lead = (part not in opened and part not in opening for part in parts)
    opening.update(parts)
    text = f' "{line.text}"' if line.quoted else f" {line.text.removesuffix('.')}."
    if line.lead and (lead or not line.group):
        text = f" {line.lead}:{text}"
    if group or not line.group:
        text = f" {line.mark}:{text}" if line.mark else text
        text = f"{'1.' if line.heading == NEXT else '-'}{text}\n"
    return f"## {line.heading}\n{text}\n" if heading else text


def _may_repeat(choice: Choice) -> bool:
    """What was noted on purpose, or tells the present state, is said whatever else has been."""
    item = choice.ranked.item
    return (
        choice.ranked.tier != REST
        or item.noted
        or item.kind in ("file", "task")
        or (item.kind == "command" and choice.line.heading == STOPPED)
    )


def _is_slight(choice: Choice, least: float) -> bool:
    """Not worth reading, though there is room for it."""
    if choice.ranked.item.status == "mentioned":
        return choice.ranked.worth < _MERELY_READ * least
    at_work = traits.INTERIM in choice.ranked.item.tags
    return choice.ranked.worth < least * (_AT_WORK if at_work else 1) and not _may_repeat(choice)


def _repeats(choice: Choice, taken: list[Choice]) -> bool:
    terms = choice.ranked.terms
    return not _may_repeat(choice) and any(
        sum([terms[term] for term in sorted(shared)]) > _REPEAT
        for other in taken[:_COMPARED]
        if len(shared := terms.keys() & other.ranked.terms.keys()) * 2 > len(terms)
    )


def _gain(run: list[Choice], said: Counter[bytes]) -> float:
    if run[-1].ranked.tier != REST:
        return run[-1].ranked.worth or 0.01
    *antecedents, worth = [choice.ranked.worth * _novelty(choice, said) for choice in run]
    size = sum([len(choice.line.text.encode()) for choice in run]) + _OVERHEAD
    return worth and float((worth + sum(antecedents)) / size**_LENGTH)


def _novelty(choice: Choice, said: Counter[bytes]) -> float:
    ranked = choice.ranked
    if ranked.item.kind == "file":
        return _FILE_DECAY ** min(said[_FILE], 30)
    if not said or not ranked.terms or _may_repeat(choice):
        return 1
    novelty = sum([share * _ECHO ** said.get(term, 0) for term, share in ranked.terms.items()])
    if ranked.item.kind == "discovery" and traits.INTERIM not in ranked.item.tags:
        # A root cause is told in the very terms that the rest of the session uses.
        return max(novelty, _CAUSE)
    return novelty if novelty >= _STALE else 0
