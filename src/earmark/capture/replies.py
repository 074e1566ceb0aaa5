"""The sentences of an agent's that are worth keeping, and what each is."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal

from msgspec import Struct

from earmark.capture.state import Ledger
from earmark.capture.wording import clipped, sentence, tidy
from earmark.language.cues import Cue, cues_in
from earmark.language.passages import Passage, passages
from earmark.language.words import length
from earmark.model import traits
from earmark.model.events import Compaction, Prompt, Proposal, Reply
from earmark.model.items import Kind

Setting = Literal["closing", "interim", "plan", "summary"]

_BASE: dict[Setting, float] = {"closing": 0.6, "interim": 0.25, "plan": 0.5, "summary": 0.15}
_MOST: dict[Setting, int] = {"closing": 40, "interim": 4, "plan": 40, "summary": 25}
_LEAST: dict[Setting, float] = {"closing": 0.1, "interim": 0.3, "plan": 0.2, "summary": 0.5}
_GAINS: dict[Cue, float] = {
    "cause": 0.6,
    "reason": 0.25,
    "finding": 0.2,
    "obstacle": 0.3,
    "remedy": 0.3,
    "decide": 0.45,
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
_READ = 40_000
_SENTENCE = 500
_SHORT_LIST = 260


class _Scored(Struct):
    passage: Passage
    text: str
    cues: set[Cue]
    around: set[Cue]
    """Those of its lead-in and heading."""
    weight: float = 0.0


def capture_reply(
    ledger: Ledger, event: Reply | Proposal | Compaction | Prompt, setting: Setting, *, trust: float = 1.0
) -> None:
    """`trust` is how the user took it: above 1 for agreement, below for doubt."""
    scored = list(_scored(event.text[:_READ], setting))
    best = sorted((s for s in scored if s.weight >= _LEAST[setting]), key=lambda s: -s.weight)[
        : _MOST[setting]
    ]
    if setting == "closing" and not best:
        # However little it says, it shows that an earlier reply is no longer the last.
        best = scored[:1]
    for one in best:
        passage = one.passage
        kind = _kind(one, setting)
        if setting == "summary" and kind == "report":
            continue
        lead = _lead(passage)
        ledger.add(
            event,
            kind,
            "agent",
            clipped(one.text or sentence(passage), _SENTENCE),
            (passage.start, passage.end),
            weight=round(one.weight * trust, 2),
            tags=_traits(one, setting),
            details={"lead": lead} if lead else {},
        )


def is_question(text: str) -> bool:
    return text.rstrip("*_ )").endswith(("?", "？"))


def _scored(text: str, setting: Setting) -> Iterator[_Scored]:
    around: dict[tuple[str, str], set[Cue]] = {("", ""): set()}
    previous = None
    for number, (passage, merged) in enumerate(_units(passages(text))):
        if is_question(passage.text):
            continue
        context = (passage.lead, passage.heading)
        if context not in around:
            around[context] = cues_in(" . ".join(context))
        one = _Scored(passage, merged, cues_in(merged or passage.text), around[context])
        one.weight = _weight(one, setting, number)
        if previous and _continues(previous, one):
            previous.text = f"{previous.text or sentence(previous.passage)} {sentence(passage)}"
            previous.passage.end = passage.end
            previous.cues |= one.cues
            previous.weight = max(previous.weight, one.weight) + min(previous.weight, one.weight) / 2
            continue
        if "leans" in one.cues and passage.place:
            one.weight *= 0.7
        if previous:
            yield previous
        previous = one
    if previous:
        yield previous


def _continues(previous: _Scored, one: _Scored) -> bool:
    return (
        "leans" in one.cues
        and previous.passage.block == one.passage.block
        and previous.passage.end + 2 >= one.passage.start
        and one.passage.end - previous.passage.start < 330
        and ("narrate" in one.cues) == ("narrate" in previous.cues)
        and one.passage.text.split(" ", 1)[0].lower().partition("'")[0].isalpha()
        and "leans" in cues_in(" ".join(one.passage.text.split()[:2]))
    )


def _units(found: list[Passage]) -> Iterator[tuple[Passage, str]]:
    """Passages, but a list of a few words an entry is one, which comes with its text."""
    runs = [list(run) for _, run in groupby(found, key=lambda p: (p.form == "listed", p.lead, p.heading))]
    for run, following in zip(runs, [*runs[1:], None], strict=False):
        first, last = run[0], run[-1]
        if following and following[0].lead == last.text and len(last.text) < 100:
            run.pop()
        if first.form == "listed" and len(run) > 1 and last.end - first.start < _SHORT_LIST:
            text = "; ".join(sentence(entry).rstrip(".;,") for entry in run if not is_question(entry.text))
            first.end = last.end
            yield first, text.replace(":;", ":")
        else:
            yield from ((passage, "") for passage in run)


def _weight(one: _Scored, setting: Setting, number: int) -> float:
    passage, cues = one.passage, one.cues
    text = one.text or passage.text
    gains = sorted((_GAINS[cue] for cue in cues if cue in _GAINS), reverse=True)
    weight = _BASE[setting] + sum(gain * 0.7**rank for rank, gain in enumerate(gains))
    weight += 0.6 * max((_GAINS.get(cue, 0) for cue in one.around - cues), default=0)
    if setting != "interim":
        weight += 0.4 / (1 + number) + 0.15 * ("**" in text)
        weight += 0.4 * bool(_REFERENCE.search(text))
    if not _SPECIFIC.search(text):
        weight *= 0.8
    for cue in cues & _DISCOUNTS.keys():
        weight *= _DISCOUNTS[cue]
    if "aside" in one.around:
        weight *= 0.5
    if "narrate" in cues and setting != "plan":
        weight *= 0.7 if "reason" in cues and "obstacle" in cues else 0.35
    if setting == "interim" and ("hedge" in cues or "fleeting" in cues):
        weight *= 0.6
    if passage.form == "row":
        weight *= 0.5
    if text.endswith(":") and not passage.code.strip():
        weight *= 0.6
    words = length(text) + (length(passage.lead) if passage.lead else 0) + 4 * bool(passage.code.strip())
    return weight * min(1, max(words - 1.5, 0.5) / 6) if "://" not in text else weight


def _kind(one: _Scored, setting: Setting) -> Kind:
    cues = one.cues
    if "dead_end" in cues and "hedge" not in cues:
        return "dead_end"
    if setting == "closing" and ("next" in cues or ("next" in one.around and one.passage.form == "listed")):
        return "next"
    if "cause" in cues or "cause" in one.around:
        return "discovery"
    if setting in ("interim", "summary") and not cues.isdisjoint(("obstacle", "finding", "decide")):
        return "discovery"
    return "report"


def _traits(one: _Scored, setting: Setting) -> tuple[str, ...]:
    both = one.cues | one.around
    lasting = not one.cues.isdisjoint(("cause", "reason", "decide"))
    marks = {
        traits.INTERIM: setting != "closing",
        traits.FLEETING: "fleeting" in both and not lasting,
        traits.CHECKED: "checked" in both and not lasting and "obstacle" not in one.cues,
    }
    return tuple(trait for trait, holds in marks.items() if holds)


def _lead(passage: Passage) -> str:
    """What a list entry needs before it to make sense."""
    if passage.form not in ("listed", "row") or not passage.lead:
        return ""
    lead = tidy(passage.lead).rstrip(":： ")
    cues = cues_in(lead)
    return "" if len(lead) > 100 or "courtesy" in cues else lead
