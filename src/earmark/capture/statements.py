"""An agent's text as statements that can stand alone, each weighed by what it says."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal

from msgspec import Struct

from earmark.capture.wording import is_question, sentence
from earmark.language.cues import cues_in, cues_in_label
from earmark.language.meanings import Cue
from earmark.language.passages import Form, Passage, passages
from earmark.language.words import length

Setting = Literal["closing", "interim", "plan", "summary"]
"""Where the agent said it: to end its turn, between calls, in a document, or in a summary."""

# Each sign multiplies a statement's weight. docs/brief.md says where the factors come from.
_SETTINGS: dict[Setting, float] = {"closing": 0.6, "interim": 0.45, "plan": 0.55, "summary": 0.4}
_CUES: dict[Cue, float] = {
    "remedy": 1.6,
    "decide": 1.7,
    "intend": 1.6,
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
    "hedge": 0.7,
    "aside": 0.7,
    "fleeting": 0.75,
    "invite": 0.6,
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
_MOST = 2.3
_TELLING: set[Cue] = {"reason", "obstacle", "cause", "remedy", "decide", "contrast", "learned"}
_DIGIT = re.compile(r"\d")
_PULL_REQUEST = re.compile(r"#\d+|/pull/\d+")
_SHORT_LIST = 280
_JOINED = 330


class Statement(Struct, gc=False):
    passage: Passage
    text: str
    """Empty until it is needed, unless several passages were joined."""
    cues: set[Cue]
    around: frozenset[Cue]
    """The cues of its lead-in and heading."""
    weight: float = 0.0

    def worded(self) -> str:
        return self.text or sentence(self.passage)


def statements(text: str, setting: Setting) -> list[Statement]:
    """In order, without what only announces a look at something."""
    found: list[Statement] = []
    said = passages(text)
    if setting == "summary":
        # What a summary says of the user or of work in hand is second-hand or stale.
        said = [passage for passage in said if passage.form == "listed" and "hearsay" not in _around(passage)]
    units = list(_units(said)) if "\n" in text else [(passage, "") for passage in said]
    for number, (passage, joined) in enumerate(units):
        cues = cues_in(joined or passage.text)
        if "narrate" in cues and "looks" in cues and cues.isdisjoint(_TELLING):
            continue
        one = Statement(passage, joined, cues, _around(passage))
        one.weight = _worth(one, setting) * _wholeness(one)
        if setting in ("closing", "plan"):
            one.weight *= (1 + _OPENING / (1 + number / 3)) * (_ENDING if number >= len(units) - 2 > 1 else 1)
        leans = "leans" in cues and "leans" in cues_in_label(" ".join(passage.text.split(" ", 2)[:2]))
        if passage.place and found and (leans or _is_stub(found[-1])) and _follows(found[-1], one):
            _join(found[-1], one)
        else:
            one.weight *= 0.6 if leans and number else 1
            found.append(one)
    return found


def _around(passage: Passage) -> frozenset[Cue]:
    return cues_in_label(f"{passage.lead} . {passage.heading}")


def _is_stub(one: Statement) -> bool:
    """Too short to stand alone, but not mere talk: "The fix works." or a bold label."""
    return not one.text and 2 < length(one.passage.text) < 6 and not one.cues & {"courtesy", "concede"}


def _follows(previous: Statement, one: Statement) -> bool:
    return (
        previous.passage.block == one.passage.block
        and previous.passage.end + 2 >= one.passage.start
        and one.passage.end - previous.passage.start < _JOINED
        and "courtesy" not in one.cues
        and not is_question(one.passage.text)
        and not is_question(previous.passage.text)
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
    for (listed, *_), entries in groupby(found, key=lambda p: (_is_entry(p), p.lead, p.heading)):
        run = [passage for passage in entries if passage.text not in leads or len(passage.text) > 140]
        if (
            listed
            and len(run) > 1
            and "next" not in _around(run[0])
            and run[-1].end - run[0].start < _SHORT_LIST
            and not is_question(run[0].text)
        ):
            text = "; ".join(sentence(entry).rstrip(".;,:") for entry in run if not is_question(entry.text))
            run[0].end = run[-1].end
            yield run[0], text
        else:
            yield from ((passage, "") for passage in run)


def _is_entry(passage: Passage) -> bool:
    """Of a list, or of a run of lines such as "Branch: main"."""
    label, colon, value = passage.text.partition(": ")
    return passage.form == "listed" or bool(
        colon and not passage.place and len(label) < 20 and " " not in value
    )


def _worth(one: Statement, setting: Setting) -> float:
    cues, passage = one.cues, one.passage
    text = one.text or passage.text
    worth = _SETTINGS[setting] * _FORMS[passage.form]
    for cue in sorted(_CUES.keys() & cues):
        worth *= _CUES[cue]
    for cue in sorted(_AROUND.keys() & one.around - cues) if one.around else ():
        worth *= _AROUND[cue]
    if "`" in text or passage.code:
        worth *= _CODE
    if _DIGIT.search(text):
        worth *= _NUMBER * (_REFERENCE if _PULL_REQUEST.search(text) else 0.8 if "://" in text else 1)
    if "obstacle" in cues and "setting" in cues:
        worth *= _HINDRANCE
    if "narrate" in cues:
        # "It fails, so I'm doing this" tells more than what the agent is about to do.
        tells = "reason" in cues and bool(cues & {"obstacle", "decide", "contrast", "setting"})
        worth *= 1.8 if tells or setting == "plan" else 0.5 if "looks" in cues else 1
    if setting == "summary":
        worth *= 0 if "hearsay" in cues else 1 if "lore" in one.around else 0.7
    return min(worth, _MOST)


def _wholeness(one: Statement) -> float:
    """Below 1 for what is too short to say much, or is part of something else."""
    passage = one.passage
    text = one.text or passage.text
    share = 0.5 if text.endswith((":", "：")) and not passage.code else 1.0
    if passage.place and passage.form == "listed":
        share *= 0.85
    if is_question(text):
        share *= 0 if "courtesy" in one.cues else 0.4
    if text[0] == "(" or (passage.form == "prose" and text[0].islower() and text.split(" ", 1)[0].isalpha()):
        share *= 0.3
    if passage.lead and passage.marker[:1].isdigit() and not one.text and "next" not in one.around:
        share *= 0.7
    if "://" in text:
        return share
    if " " not in text and text.isascii() and not passage.lead:
        return 0
    words = (
        (9 if len(text) > 70 else length(text))
        + (length(passage.lead) if passage.lead else 0)
        + 4 * bool(passage.code)
    )
    return share * min(1, max(words - 1.5, 0.5) / 6)
