"""An agent's text as statements that can stand alone, each weighed by what it says."""

import re
from collections.abc import Iterator
from itertools import groupby
from math import prod
from typing import Literal

from msgspec import Struct

from earmark.capture.wording import is_question, sentence
from earmark.language.cues import Cue, cues_in
from earmark.language.passages import Form, Passage, passages
from earmark.language.words import length

Setting = Literal["closing", "interim", "plan", "summary"]
"""Where the agent said it: to end its turn, between tool calls, in a document, or in a compaction's summary."""

# Each sign multiplies a statement's weight. docs/brief.md says where the factors come from.
_SETTINGS: dict[Setting, float] = {"closing": 0.6, "interim": 0.45, "plan": 0.55, "summary": 0.4}
_CUES: dict[Cue, float] = {
    "remedy": 1.6,
    "decide": 1.7,
    "cause": 1.7,
    "dead_end": 1.7,
    "next": 1.55,
    "contrast": 1.3,
    "obstacle": 1.3,
    "undone": 1.2,
    "shipped": 1.2,
    "advise": 1.2,
    "upshot": 1.15,
    "reason": 1.15,
    "setting": 1.15,
    "done": 1.1,
    "finding": 1.1,
    "checked": 0.8,
    "hedge": 0.8,
    "aside": 0.7,
    "fleeting": 0.6,
    "courtesy": 0.5,
    "narrate": 0.4,
}
_AROUND: dict[Cue, float] = {
    "next": 1.3,
    "decide": 1.3,
    "cause": 1.3,
    "lore": 1.3,
    "upshot": 1.15,
    "aside": 0.75,
}
_FORMS: dict[Form, float] = {"prose": 1, "listed": 0.85, "quoted": 0.8, "row": 0.65}
_NUMBER, _CODE, _REFERENCE, _HINDRANCE, _OPENING, _ENDING = 1.35, 1.35, 1.35, 1.25, 0.45, 1.25
_MOST = 3.0
_DIGIT = re.compile(r"\d")
_PULL_REQUEST = re.compile(r"#\d+|/pull/\d+")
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
    units = list(_units(passages(text)))
    for number, (passage, joined) in enumerate(units):
        if is_question(passage.text):
            continue
        context = (passage.lead, passage.heading)
        if context not in around:
            around[context] = cues_in(" . ".join(context))
        one = Statement(passage, joined, cues_in(joined or passage.text), around[context])
        one.weight = _worth(one, setting) * _wholeness(one)
        if setting in ("closing", "plan"):
            one.weight *= (1 + _OPENING / (1 + number / 3)) * (_ENDING if number >= len(units) - 2 > 1 else 1)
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
    previous.weight = max(previous.weight, one.weight) + min(previous.weight, one.weight) / 4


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


def _worth(one: Statement, setting: Setting) -> float:
    cues, passage = one.cues, one.passage
    text = one.text or passage.text
    worth = (
        _SETTINGS[setting] * _FORMS[passage.form] * prod([_CUES[cue] for cue in sorted(_CUES.keys() & cues)])
    )
    if one.around:
        worth *= prod([_AROUND[cue] for cue in sorted(_AROUND.keys() & one.around - cues)])
    if "`" in text or passage.code:
        worth *= _CODE
    if _DIGIT.search(text):
        worth *= _NUMBER * (_REFERENCE if _PULL_REQUEST.search(text) else 0.8 if "://" in text else 1)
    if "obstacle" in cues and "setting" in cues:
        worth *= _HINDRANCE
    if "narrate" in cues and (setting == "plan" or ("reason" in cues and cues & {"obstacle", "decide"})):
        # "It fails, so I'm doing this" tells more than what the agent is about to do.
        worth *= 1.8
    if setting == "summary" and (passage.form == "prose" or {"hearsay", "narrate"} & (cues | one.around)):
        # What a summary says of the user or of work in hand is second-hand or stale.
        return 0
    return min(worth, _MOST)


def _wholeness(one: Statement) -> float:
    """Below 1 for what is too short to say much, or is part of something else."""
    passage = one.passage
    text = one.text or passage.text
    share = 0.7 if text.endswith((":", "：")) and not passage.code else 1.0
    if text[0] == "(" or (passage.form == "prose" and text[0].islower() and text.split(" ", 1)[0].isalpha()):
        share *= 0.3
    if "://" in text:
        return share
    words = length(text) + (length(passage.lead) if passage.lead else 0) + 4 * bool(passage.code)
    return share * min(1, max(words - 1.5, 0.5) / 6)
