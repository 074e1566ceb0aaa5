"""The user's words: goals, rules, and whatever else they said."""

import re

from msgspec import Struct

from earmark.capture.pasted import typed_and_pasted
from earmark.capture.state import Ledger
from earmark.capture.wording import clipped, is_question
from earmark.language.cues import Cue, cues_in
from earmark.language.passages import Passage
from earmark.language.words import length
from earmark.model import traits
from earmark.model.events import Answer, Prompt, Result
from earmark.model.items import Kind, Span

_GAINS: dict[Cue, float] = {
    "guide": 0.6,
    "choose": 0.5,
    "wish": 0.4,
    "ask": 0.25,
    "complain": 0.15,
    "general": 0.2,
    "permit": 0.2,
    "lift": 0.4,
    "drops": 0.3,
    "setting": 0.15,
    "obstacle": 0.1,
}
_AMENDING: set[Cue] = {"lift", "permit", "instead", "drops", "proceed"}
_BINDING: set[Cue] = {"forbid", "require"}
_OF_THE_TURN: set[Cue] = {"ask", "act", "chore", "complain", "persists", "dispute", "praise", "agree"}
_REACTIONS: set[Cue] = {"moment", "persists", "dispute", "agree", "praise", "courtesy"}
_READ = 60_000
_SENTENCE = 700
_MOST = 60
_QUOTE = re.compile(r"`[^`]{1,300}`|\"[^\"]{1,300}\"|“[^”]{1,300}”|(?<!\w)'[^']{1,300}'(?!\w)")
_CLAUSE = re.compile(r"[,;:] (?:but |and )?| (?:but|and|[-–—]) |[，；、]")


class _Said(Struct):
    kind: Kind
    span: Span
    weight: float
    cues: set[Cue]
    lead: str = ""


def capture_words(ledger: Ledger, event: Prompt | Answer | Result, *, after: int = 0) -> set[Cue]:
    """Returns the cues of what the user typed themselves. Up to `after`, the text answers a question."""
    typed, pasted = typed_and_pasted(event.text[:_READ])
    said = [one for number, passage in enumerate(typed) for one in _read(passage, number)]
    cues = set().union(*(one.cues for one in said))
    if isinstance(event, Prompt) and not after and (not ledger.state.has_goal or "switch" in cues):
        ledger.state.has_goal |= _mark_goal(said, first=not ledger.state.has_goal)
    for one in sorted(said, key=lambda one: -one.weight)[:_MOST]:
        if one.span[1] > after or one.kind == "rule":
            text = event.text[one.span[0] : one.span[1]]
            if isinstance(event, Prompt) and event.command and not one.span[0] and one.kind != "rule":
                text = f"/{event.command.lstrip('/')} {text}"
                one.weight = max(one.weight, 0.6)
            ledger.add(
                event,
                one.kind,
                "user",
                clipped(text, _SENTENCE),
                one.span,
                weight=round(one.weight, 2),
                tags=_traits(one, cues),
                details={"lead": one.lead} if one.lead else {},
            )
    for number, passage in enumerate(sorted(pasted, key=lambda passage: not _tells(passage))[:4]):
        span, details = (passage.start, passage.end), {"lead": "The user pasted"}
        weight = (0.6 if _tells(passage) else 0.3) / (1 + number / 2)
        ledger.add(event, "report", "tool", clipped(passage.text, 240), span, weight=weight, details=details)
    return cues


def _tells(passage: Passage) -> bool:
    cues = cues_in(passage.text[:240])
    return bool(cues & {"complain", "cause", "obstacle"}) and not cues & _BINDING


def _read(passage: Passage, number: int) -> list[_Said]:
    span = (passage.start, passage.end)
    cues = cues_in(_QUOTE.sub("it", passage.text))
    if "conjoins" in cues and cues & {"ask", "act", "habit", "require"}:
        cues.add("forbid")
    if is_question(passage.text):
        cues.add("ask" if "ask" in cues and "choose" not in cues else "wonder")
    rule = None if "wonder" in cues or is_question(passage.text) else _rule_span(passage, cues)
    remark = _Said("remark", span, _weight(passage.text, cues), cues)
    remark.weight *= 0.85 + 0.15 * 0.9**number if "guide" in cues else 0.7 + 0.4 * 0.6**number
    if not rule:
        return [remark]
    found = _Said("rule", rule, 2.0, cues, _condition(passage))
    if rule == span:
        return [found]
    remark.span = (passage.start, passage.start + len(_before(passage.text[: rule[0] - passage.start])))
    remark.cues = cues - _BINDING - {"guide"}
    return [remark, found]


def _before(text: str) -> str:
    return re.sub(r"[\s,;:，；、–—-]*(?:\b(?:but|and) )?$", "", text[:_SENTENCE])


def _rule_span(passage: Passage, cues: set[Cue]) -> Span | None:
    """The whole sentence, or where a request comes first, the rule that follows it."""
    whole = (passage.start, passage.end)
    if cues & {"harmless", "lift"} or length(passage.text) < 2 or passage.text.endswith((":", "：")):
        return None
    if "permit" in cues and "permit" in cues_in(_CLAUSE.split(passage.text, 1)[0]):
        return None
    if not cues & _BINDING:
        listed = passage.form == "listed" and "charter" in cues_in(passage.lead)
        return whole if listed or _is_habit(passage.text, cues) else None
    if "ask" not in cues:
        return whole
    start = 0
    for joint in (*_CLAUSE.finditer(passage.text[:_SENTENCE]), None):
        if cues_in(passage.text[start : joint.start() if joint else None]) & _BINDING:
            rest = passage.text[start:]
            stands = "forbid" in cues_in(rest) or "guide" in cues_in(rest)
            requested = stands and length(rest) > 3 and "ask" in cues_in(passage.text[:start])
            return (passage.start + start, passage.end) if requested else whole
        start = joint.end() if joint else 0
    return whole


def _is_habit(text: str, cues: set[Cue]) -> bool:
    """A short imperative about things in general: "Use pnpm, not npm"."""
    if (
        not {"habit", "general"} <= cues
        or cues & {"particular", "complain", "wish", "choose"}
        or length(text) > 20
    ):
        return False
    opening = cues_in(" ".join(text.split()[:2]))
    # "Write all comments in English" is a rule, and "Write tests for all the endpoints" a request.
    return "habit" in opening and ("general" in opening or not cues & {"ask", "act"} or "negates" in cues)


def _condition(passage: Passage) -> str:
    """The lead-in that a listed rule depends on."""
    narrows = passage.form == "listed" and passage.lead.endswith((":", "：")) and len(passage.lead) < 100
    return passage.lead if narrows and "charter" not in cues_in(passage.lead) else ""


def _weight(text: str, cues: set[Cue]) -> float:
    words = length(text)
    gains = sorted((_GAINS[cue] for cue in _GAINS.keys() & cues), reverse=True)
    weight = 0.6 + sum(gain * 0.6**rank for rank, gain in enumerate(gains))
    if cues & _BINDING and "harmless" not in cues:
        weight += 0.6
    if cues & {"wonder", "courtesy"}:
        weight *= 0.6
    if "chore" in cues and words < 12 and not cues & {"guide", "complain", "harmless"}:
        weight *= 0.4
    return weight * min(1, max(words - 1.5, 0.3) / (3 if cues & {"guide", "ask", "complain"} else 6))


def _mark_goal(said: list[_Said], *, first: bool) -> bool:
    """The first request. A session's first goal may be any sentence that says something."""
    remarks = [one for one in said if one.kind == "remark" and one.weight >= 0.3]
    goals = sorted(filter(_is_request, remarks), key=lambda one: "switch" in one.cues)
    if first and not goals:
        goals = [one for one in remarks if not one.cues & {"lift", "permit"}]
    for goal in goals[:1]:
        goal.kind = "goal"
    return bool(goals)


def _is_request(one: _Said) -> bool:
    asks = bool(one.cues & {"ask", "wish", "complain"}) and not one.cues & {"wonder", "act"}
    return asks and one.weight >= 0.5 and not _is_errand(one)


def _is_errand(one: _Said) -> bool:
    chore = "chore" in one.cues and "wish" not in one.cues and one.span[1] - one.span[0] < 120
    return chore or bool(one.cues & _REACTIONS)


def _traits(one: _Said, prompt: set[Cue]) -> tuple[str, ...]:
    binds = one.cues & {"guide", "permit", "lift", "drops", *_BINDING} and not one.cues & {
        "ask",
        "act",
        "wonder",
    }
    marks = {
        traits.REQUEST: one.kind != "rule" and _is_request(one),
        traits.ERRAND: one.kind == "remark" and _is_errand(one),
        traits.PASSING: one.kind != "rule" and not binds and bool(prompt & {"wonder", *_OF_THE_TURN}),
        traits.AMENDS: bool(one.cues & _AMENDING) and "wonder" not in one.cues,
        traits.SWITCH: one.kind == "goal" and "switch" in prompt,
    }
    return tuple(trait for trait, holds in marks.items() if holds)
