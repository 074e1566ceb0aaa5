"""The user's words: goals, rules, and whatever else they said."""

import re

from msgspec import Struct
from msgspec.structs import replace

from earmark.capture.pasted import typed_and_pasted
from earmark.capture.rules import BINDING, condition, is_chartered, request_span, rule_span
from earmark.capture.state import Ledger
from earmark.capture.wording import clipped, is_question
from earmark.language.cues import cues_in
from earmark.language.meanings import Cue
from earmark.language.passages import Passage
from earmark.language.words import length
from earmark.model import traits
from earmark.model.events import Answer, Prompt, Result
from earmark.model.items import Item, Kind, Span

_GAINS: dict[Cue, float] = {
    "insists": 0.7,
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
_LASTING: set[Cue] = {"guide", "permit", "lift", "drops", "insists", *BINDING}
_REACTIONS: set[Cue] = {"moment", "persists", "dispute", "agree", "praise", "courtesy"}
_OF_THE_TURN: set[Cue] = {"ask", "act", "wonder", "chore", "complain", *_REACTIONS} - {"moment", "courtesy"}
_READ = 60_000
_BESIDE_A_RULE = 1.4
_MOST = 200
_SPECIFICATION, _RULES_IN_SPECIFICATION = 15, 6
_QUOTE = re.compile(r"`[^`]{1,300}`|\"[^\"]{1,300}\"|“[^”]{1,300}”|(?<!\w)'[^']{1,300}'(?!\w)")


class _Said(Struct):
    kind: Kind
    span: Span
    weight: float
    cues: set[Cue]
    lead: str = ""


def capture_words(ledger: Ledger, event: Prompt | Answer | Result, *, after: int = 0) -> set[Cue]:
    """Returns the cues of what the user typed themselves. Up to `after`, the text answers a question."""
    typed, pasted = typed_and_pasted(event.text[:_READ])
    said = _all_said(typed)
    command = f"/{event.command.lstrip('/')}" if isinstance(event, Prompt) and event.command else ""
    if command:
        said = said or [_Said("remark", (0, 0), 0.3, {"act"})]
        said[0].weight = max(said[0].weight, 0.6 if event.text else 0.3)
    cues = set().union(*(one.cues for one in said))
    if isinstance(event, Prompt) and not after and (not ledger.state.has_goal or "switch" in cues):
        ledger.state.has_goal |= _mark_goal(said, first=not ledger.state.has_goal) and bool(event.text)
    kept = [one for one in said if one.span[1] > after or one.kind == "rule"]
    if len(kept) > _MOST:
        kept = sorted(kept, key=lambda one: -one.weight)[:_MOST]
    items = []
    for one in kept:
        text = event.text[one.span[0] : one.span[1]]
        if command and not one.span[0] and one.kind != "rule":
            text = f"{command} {text}".strip()
        weight, details = round(one.weight, 2), {"lead": one.lead} if one.lead else {}
        tags = _traits(one, cues)
        items.append(
            ledger.add(event, one.kind, "user", text, one.span, weight=weight, tags=tags, details=details)
        )
    if isinstance(event, Prompt) and not event.mid_turn:
        _note_request(ledger, items)
    _capture_pasted(ledger, event, pasted)
    return cues


def _note_request(ledger: Ledger, items: list[Item]) -> None:
    """Work goes on counting for a request through the user's reactions and errands."""
    requests = [item for item in items if item.kind == "goal"] or [
        item for trait in (traits.REQUEST, traits.FAULT) for item in items if trait in item.tags
    ]
    if requests:
        ledger.state.asked = requests[0]
    elif any(
        item.kind == "remark" and item.weight >= 0.5 and traits.ERRAND not in item.tags for item in items
    ):
        ledger.state.asked = None


def _capture_pasted(ledger: Ledger, event: Prompt | Answer | Result, pasted: list[Passage]) -> None:
    for number, passage in enumerate(sorted(pasted, key=lambda passage: not _tells(passage))[:4]):
        span, details = (passage.start, passage.end), {"lead": "The user pasted"}
        weight = (0.6 if _tells(passage) else 0.3) / (1 + number / 2)
        ledger.add(event, "report", "tool", clipped(passage.text, 240), span, weight=weight, details=details)


def _tells(passage: Passage) -> bool:
    cues = cues_in(passage.text[:240])
    return bool(cues & {"complain", "cause", "obstacle"}) and not cues & BINDING


def _read(passage: Passage, number: int, *, may_rule: bool = True) -> list[_Said]:
    span = (passage.start, passage.end)
    cues = cues_in(_QUOTE.sub("something", passage.text))
    if "conjoins" in cues and cues & {"ask", "act", "habit", "require"}:
        cues.add("forbid")
    asks = is_question(passage.text)
    if asks and ("ask" not in cues or "choose" in cues):
        cues.add("wonder")
    remark = _Said("remark", span, _weight(passage.text, cues), cues)
    remark.weight *= 0.85 + 0.15 * 0.9**number if "guide" in cues else 0.7 + 0.4 * 0.6**number
    rule = rule_span(passage, cues) if may_rule and not asks else None
    if not rule:
        return [remark]
    found = _Said("rule", rule, 2.0, cues, condition(passage))
    if rule == span:
        return [found]
    return [replace(remark, span=request_span(passage, rule), cues=cues - BINDING - {"guide"}), found]


def _all_said(typed: list[Passage]) -> list[_Said]:
    """Most of a long specification's "must" and "don't" describe the thing to build, and are no rules."""
    read = [_read(passage, number) for number, passage in enumerate(typed)]
    rules = [number for number, said in enumerate(read) if said[-1].kind == "rule"]
    if len(typed) >= _SPECIFICATION and len(rules) < len(typed) / 2:
        doubtful = [number for number in rules if not is_chartered(typed[number])]
        doubtful.sort(key=lambda number: ("guide" not in read[number][-1].cues, len(typed[number].text)))
        for number in doubtful[_RULES_IN_SPECIFICATION:]:
            read[number] = _read(typed[number], number, may_rule=False)
    if rules and len(typed) < _SPECIFICATION:
        # Rules come in runs, and not each has a cue.
        for said in read:
            said[0].weight *= _BESIDE_A_RULE if said[0].kind == "remark" else 1
    return [one for said in read for one in said]


def _weight(text: str, cues: set[Cue]) -> float:
    words = length(text)
    gains = sorted((_GAINS[cue] for cue in _GAINS.keys() & cues), reverse=True)
    weight = 0.6 + sum(gain * 0.6**rank for rank, gain in enumerate(gains))
    if cues & BINDING and "harmless" not in cues:
        weight += 0.6
    if cues & {"wonder", "courtesy"} and "insists" not in cues:
        weight *= 0.6
    if "chore" in cues and words < 12 and not cues & {"guide", "complain", "harmless", "habit"}:
        weight *= 0.4
    return weight * min(1, max(words - 1.5, 0.3) / (3 if cues & {"guide", "ask", "complain"} else 6))


def _mark_goal(said: list[_Said], *, first: bool) -> bool:
    """The first request, with the complaint that leads up to it. A session may open with anything."""
    remarks = [one for one in said if one.kind == "remark" and one.weight >= 0.3]
    goals = sorted(filter(_is_request, remarks), key=lambda one: "switch" in one.cues)[:1]
    if first:
        said_first = [one for one in remarks if goals or not _is_chore(one)]
        opening = [one for one in said_first if not one.cues & {"lift", "permit"}][:1]
        goals += [one for one in opening if not goals or "complain" in one.cues]
    for goal in goals:
        goal.kind = "goal"
    return bool(goals)


def _is_request(one: _Said) -> bool:
    asks = bool(one.cues & {"ask", "wish"}) and not one.cues & {"wonder", "act"}
    return asks and one.weight >= 0.5 and not _is_errand(one)


def _is_errand(one: _Said) -> bool:
    return _is_chore(one) or bool(one.cues & _REACTIONS)


def _is_chore(one: _Said) -> bool:
    return "chore" in one.cues and not one.cues & {"wish", "complain"} and one.span[1] - one.span[0] < 120


def _traits(one: _Said, prompt: set[Cue]) -> tuple[str, ...]:
    binds = one.cues & _LASTING and not one.cues & {"harmless", "ask", "act", "wonder"}
    slight = one.weight < 0.6 or bool(one.cues & {"harmless", "obstacle"})
    is_remark = one.kind != "rule"
    marks = {
        traits.REQUEST: is_remark and _is_request(one),
        traits.FAULT: is_remark and "complain" in one.cues and one.weight >= 0.5 and not _is_errand(one),
        traits.ERRAND: one.kind == "remark" and _is_errand(one),
        traits.PASSING: is_remark and not binds and (slight or bool(prompt & _OF_THE_TURN)),
        traits.AMENDS: bool(one.cues & _AMENDING) and "wonder" not in one.cues,
        traits.SWITCH: one.kind == "goal" and "switch" in prompt,
    }
    return tuple(trait for trait, holds in marks.items() if holds)
