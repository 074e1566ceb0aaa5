"""An agent's text as statements that can stand alone, each weighed by what it says."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal

from msgspec import Struct

from earmark.capture.wording import is_question, sentence
from earmark.language.cues import Cue, cues_in
from earmark.language.passages import Passage, passages
from earmark.language.words import length

Setting = Literal["closing", "interim", "plan", "summary"]
"""Where the agent said it: to end its turn, between tool calls, in a document, or in a compaction's summary."""

_BASE: dict[Setting, float] = {"closing": 0.6, "interim": 0.25, "plan": 0.5, "summary": 0.15}
_GAINS: dict[Cue, float] = {
    "cause": 0.6,
    "reason": 0.25,
    "finding": 0.2,
    "obstacle": 0.3,
    "remedy": 0.3,
    "decide": 0.5,
    "advise": 0.3,
    "contrast": 0.25,
    "dead_end": 0.6,
    "next": 0.45,
    "undone": 0.3,
    "done": 0.15,
    "shipped": 0.15,
    "upshot": 0.2,
    "concede": 0.2,
}
_DISCOUNTS: dict[Cue, float] = {"hedge": 0.75, "courtesy": 0.4, "aside": 0.5}
_SPECIFIC = re.compile(r"`|\d|[a-z][A-Z_]|\w[./]\w")
_REFERENCE = re.compile(r"#\d+|/pull/\d+")
_SHORT_LIST = 260
_JOINED = 330


class Statement(Struct, gc=False):
    passage: Passage
    text: str
    """Empty until it is needed, unless several passages were joined."""
    cues: set[Cue]
    around: set[Cue]
    """The cues of its lead-in and heading."""
    weight: float = 0.0

    def worded(self) -> str:
        return self.text or sentence(self.passage)


def statements(text: str, setting: Setting) -> list[Statement]:
    """In order, without questions."""
    around: dict[tuple[str, str], set[Cue]] = {("", ""): set()}
    found: list[Statement] = []
    for passage, joined in _units(passages(text)):
        if is_question(passage.text):
            continue
        context = (passage.lead, passage.heading)
        if context not in around:
            around[context] = cues_in(" . ".join(context))
        one = Statement(passage, joined, cues_in(joined or passage.text), around[context])
        one.weight = _worth(one, setting, len(found)) * _wholeness(one)
        leans = (
            "leans" in one.cues
            and bool(found)
            and "leans" in cues_in(" ".join(passage.text.split(" ", 2)[:2]))
        )
        if leans and _follows(found[-1], one):
            _join(found[-1], one)
        else:
            one.weight *= 0.7 if leans else 1
            found.append(one)
    return found


def _follows(previous: Statement, one: Statement) -> bool:
    return (
        previous.passage.block == one.passage.block
        and previous.passage.end + 2 >= one.passage.start
        and one.passage.end - previous.passage.start < _JOINED
        and ("narrate" in one.cues) == ("narrate" in previous.cues)
    )


def _join(previous: Statement, one: Statement) -> None:
    previous.text = f"{previous.worded()} {one.worded()}"
    previous.passage.end = one.passage.end
    previous.cues |= one.cues
    previous.weight = max(previous.weight, one.weight) + min(previous.weight, one.weight) / 2


def _units(found: list[Passage]) -> Iterator[tuple[Passage, str]]:
    """Passages without their lead-ins. A list of a few words an entry is one, and comes with its text."""
    leads = {passage.lead for passage in found if passage.form in ("listed", "row")}
    for (listed, *_), entries in groupby(found, key=lambda p: (p.form == "listed", p.lead, p.heading)):
        run = [passage for passage in entries if passage.text not in leads or len(passage.text) > 140]
        if (
            listed
            and len(run) > 1
            and run[-1].end - run[0].start < _SHORT_LIST
            and not is_question(run[0].text)
        ):
            text = "; ".join(sentence(entry).rstrip(".;,:") for entry in run if not is_question(entry.text))
            run[0].end = run[-1].end
            yield run[0], text
        else:
            yield from ((passage, "") for passage in run)


def _worth(one: Statement, setting: Setting, number: int) -> float:
    cues = one.cues
    text = one.text or one.passage.text
    gains = sorted([_GAINS[cue] for cue in _GAINS.keys() & cues], reverse=True)
    worth = _BASE[setting] + sum([gain * 0.7**rank for rank, gain in enumerate(gains)])
    if one.around:
        worth += 0.6 * max((_GAINS.get(cue, 0) for cue in one.around - cues), default=0)
    hindered = "obstacle" in cues and "setting" in cues
    worth += 0.3 * hindered
    if setting == "summary":
        worth += 0.35 * ("lore" in one.around)
        worth *= "hearsay" not in cues and "hearsay" not in one.around and "narrate" not in one.around
    elif setting != "interim":
        worth += 0.4 / (1 + number) + 0.15 * ("**" in text)
    if "shipped" in cues and _REFERENCE.search(text):
        worth += 0.4
    if not _SPECIFIC.search(text):
        worth *= 0.8
    for cue in _DISCOUNTS.keys() & cues:
        worth *= _DISCOUNTS[cue]
    if "aside" in one.around:
        worth *= 0.5
    if "narrate" in cues and setting != "plan":
        worth *= 0.75 if hindered or {"decide", "reason"} <= cues or {"obstacle", "reason"} <= cues else 0.35
    return worth


def _wholeness(one: Statement) -> float:
    """Below 1 for what is too short to say much, or is part of something else."""
    passage = one.passage
    text = one.text or passage.text
    share = 1.0
    if passage.form == "row":
        share = 0.5
    elif passage.form == "quoted":
        share = 0.6
    if text.endswith((":", "：")) and not passage.code:
        share *= 0.6
    if text[0] == "(" or (passage.form == "prose" and text[0].islower() and text.split(" ", 1)[0].isalpha()):
        share *= 0.3
    if "://" in text:
        return share
    words = length(text) + (length(passage.lead) if passage.lead else 0) + 4 * bool(passage.code)
    return share * min(1, max(words - 1.5, 0.5) / 6)
