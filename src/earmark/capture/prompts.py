"""The user's words: goals, rules, and whatever else they said."""

import re

from msgspec import Struct
from msgspec.structs import replace

from earmark.capture import weights
from earmark.capture.pasted import typed_and_pasted
from earmark.capture.roles import NOT_YET_MERGED
from earmark.capture.rules import BINDING, condition, is_chartered, request_span, rule_span
from earmark.capture.signs import looks_of, opening_of
from earmark.capture.state import Ledger
from earmark.capture.wording import clipped, is_question
from earmark.language.cues import cues_in, cues_in_label
from earmark.language.meanings import Cue
from earmark.language.odds import odds
from earmark.language.passages import Passage
from earmark.language.words import length
from earmark.model import traits
from earmark.model.events import Answer, Prompt, Result
from earmark.model.items import Item, Kind, Span

_AMENDING: set[Cue] = {"lift", "permit", "instead", "drops", "proceed"}
_LASTING: set[Cue] = {"guide", "standing", "permit", "lift", "drops", "insists", *BINDING}
_REACTIONS: set[Cue] = {"moment", "persists", "dispute", "agree", "praise", "courtesy"}
_OF_THE_TURN: set[Cue] = {
    "ask",
    "act",
    "wonder",
    "chore",
    "complain",
    "persists",
    "dispute",
    "agree",
    "praise",
}
_UNBINDING: set[Cue] = {"harmless", "ask", "act", "wonder", "explain", "complain", "once"}
_READ = 60_000
_MOST = 200
_SOME_WORDS = 6
_SPECIFICATION, _RULES_IN_SPECIFICATION = 15, 6
_QUOTE = re.compile(r"`[^`]{1,300}`|\"[^\"]{1,300}\"|“[^”]{1,300}”|(?<!\w)'[^']{1,300}'(?!\w)")


class Said(Struct):
    kind: Kind
    span: Span
    cues: set[Cue]
    signs: list[str]
    words: int
    lead: str = ""
    leans: bool = False


class Words(Struct, frozen=True):
    cues: set[Cue]
    """Of what the user typed themselves."""
    question: str
    """The item of their last question."""


def capture_words(ledger: Ledger, event: Prompt | Answer | Result, *, after: int = 0) -> Words:
    """Up to `after`, the text answers a question."""
    typed, pasted = typed_and_pasted(event.text[:_READ])
    said = all_said(typed)
    command = f"/{event.command.lstrip('/')}" if isinstance(event, Prompt) and event.command else ""
    if command:
        said = said or [Said("remark", (0, 0), {"act"}, [], 3)]
        said[0].words = max(said[0].words, _SOME_WORDS if event.text else 3)
    cues = set().union(*(one.cues for one in said))
    if isinstance(event, Prompt) and not after and (not ledger.state.has_goal or "switch" in cues):
        ledger.state.has_goal |= _mark_goal(said, first=not ledger.state.has_goal) and bool(event.text)
    kept = [one for one in said if one.span[1] > after or one.kind == "rule"]
    if len(kept) > _MOST:
        kept = sorted(kept, key=lambda one: one.kind == "remark")[:_MOST]
    items: list[Item] = []
    for one in kept:
        text = event.text[one.span[0] : one.span[1]]
        if command and not one.span[0] and one.kind != "rule":
            text = f"{command} {text}".strip()
        weight, details = round(odds(weights.USER, one.signs), 3), {"lead": one.lead} if one.lead else {}
        if one.leans and items:
            details["after"] = items[-1].id
        tags = _traits(one, cues)
        items.append(
            ledger.add(event, one.kind, "user", text, one.span, weight=weight, tags=tags, details=details)
        )
    if isinstance(event, Prompt) and not event.mid_turn:
        _note_request(ledger, items, moves_on=any(map(_says_something, kept)))
    _capture_pasted(ledger, event, pasted)
    return Words(cues, next((item.id for item in reversed(items) if traits.ASKS in item.tags), ""))


def _note_request(ledger: Ledger, items: list[Item], *, moves_on: bool) -> None:
    """Work goes on counting for a request through the user's reactions and errands."""
    requests = [item for item in items if item.kind == "goal"] or [
        item for trait in (traits.REQUEST, traits.FAULT, traits.AIM) for item in items if trait in item.tags
    ]
    if requests:
        ledger.state.asked = requests[0]
    elif moves_on:
        ledger.state.asked = None


def _capture_pasted(ledger: Ledger, event: Prompt | Answer | Result, pasted: list[Passage]) -> None:
    for number, passage in enumerate(sorted(pasted, key=lambda passage: not _tells(passage))[:4]):
        span, details = (passage.start, passage.end), {"lead": "The user pasted"}
        weight = round((0.12 if _tells(passage) else 0.04) / (1 + number), 3)
        ledger.add(event, "report", "tool", clipped(passage.text, 240), span, weight=weight, details=details)


def _tells(passage: Passage) -> bool:
    cues = cues_in(passage.text[:240])
    return bool(cues & {"complain", "cause", "obstacle"}) and not cues & BINDING


def all_said(typed: list[Passage]) -> list[Said]:
    """Most of a long specification's "must" and "don't" describe the thing to build, and are no rules."""
    read = [_read(passage) for passage in typed]
    rules = [number for number, said in enumerate(read) if said[-1].kind == "rule"]
    if len(typed) >= _SPECIFICATION and len(rules) < len(typed) / 2:
        doubtful = [number for number in rules if not is_chartered(typed[number])]
        doubtful.sort(key=lambda number: ("guide" not in read[number][-1].cues, len(typed[number].text)))
        for number in doubtful[_RULES_IN_SPECIFICATION:]:
            read[number] = _read(typed[number], may_rule=False)
    size = "alone" if len(typed) == 1 else "long prompt" if len(typed) >= _SPECIFICATION else "prompt"
    for number, (one, *_) in enumerate(read):
        one.signs += [size, "first" if not number else "last" if number == len(read) - 1 else "middle"]
        if rules:
            # Rules come in runs, and not each has a cue.
            one.signs.append("beside a rule")
        if number and one.kind == "remark" and "leans" in one.cues:
            one.leans = "leans" in cues_in_label(opening_of(typed[number].text))
    return [one for said in read for one in said]


def _read(passage: Passage, *, may_rule: bool = True) -> list[Said]:
    span = (passage.start, passage.end)
    cues = cues_in(_QUOTE.sub("something", passage.text))
    if "conjoins" in cues and cues & {"ask", "act", "habit", "require"}:
        cues.add("forbid")
    asks = is_question(passage.text)
    if asks and ("ask" not in cues or "choose" in cues):
        cues.add("wonder")
    remark = Said("remark", span, cues, [*cues, *looks_of(passage, passage.text)], length(passage.text))
    rule = rule_span(passage, cues) if may_rule and not asks else None
    if not rule:
        return [remark]
    found = replace(remark, kind="rule", span=rule, signs=[], lead=condition(passage))
    if rule == span:
        return [found]
    return [replace(remark, span=request_span(passage, rule), cues=cues - BINDING - {"guide"}), found]


def _mark_goal(said: list[Said], *, first: bool) -> bool:
    """The first request, with the complaint that leads up to it. A session may open with anything."""
    remarks = [one for one in said if one.kind == "remark" and one.words >= 3]
    goals = sorted(filter(_is_request, remarks), key=lambda one: "switch" in one.cues)[:1]
    if first:
        said_first = [one for one in remarks if goals or not _is_chore(one)]
        opening = [one for one in said_first if not one.cues & {"lift", "permit"}][:1]
        goals += [one for one in opening if not goals or "complain" in one.cues]
    for goal in goals:
        goal.kind = "goal"
    return bool(goals)


def _is_request(one: Said) -> bool:
    asks = bool(one.cues & {"ask", "wish"}) and not one.cues & {"wonder", "act", "explain"}
    return asks and one.words > 3 and not _is_errand(one)


def _is_aim(one: Said) -> bool:
    wants = bool(one.cues & {"purpose", "wish", "ask", "act", "ought"})
    whole = one.words >= _SOME_WORDS and "lead-in" not in one.signs
    return wants and whole and "explain" not in one.cues and not _is_errand(one)


def _says_something(one: Said) -> bool:
    return (
        one.kind == "remark" and one.words >= _SOME_WORDS and "wonder" not in one.cues and not _is_errand(one)
    )


def _is_errand(one: Said) -> bool:
    return _is_chore(one) or bool(one.cues & _REACTIONS)


def _is_chore(one: Said) -> bool:
    return "chore" in one.cues and not one.cues & {"wish", "complain"} and one.span[1] - one.span[0] < 120


def _traits(one: Said, prompt: set[Cue]) -> tuple[str, ...]:
    binds = one.words > 3 and bool(one.cues & _LASTING) and not one.cues & _UNBINDING and not one.leans
    binds = binds or (one.words >= _SOME_WORDS and "beside a rule" in one.signs and not prompt & _OF_THE_TURN)
    is_remark = one.kind != "rule"
    marks = {
        traits.REQUEST: is_remark and _is_request(one),
        traits.FAULT: is_remark and "complain" in one.cues and one.words > 3 and not _is_errand(one),
        traits.AIM: is_remark and _is_aim(one),
        traits.ASKS: is_remark and (bool(one.cues & {"wonder", "explain"}) or "question" in one.signs),
        traits.MERGED: "merged" in one.cues and not one.cues & NOT_YET_MERGED,
        traits.OBJECTS: bool(one.cues & {"dispute", "persists"}),
        traits.ERRAND: one.kind == "remark" and _is_errand(one),
        traits.PASSING: is_remark and not binds,
        traits.AMENDS: bool(one.cues & _AMENDING) and "wonder" not in one.cues,
        traits.SWITCH: one.kind == "goal" and "switch" in prompt,
    }
    return tuple(trait for trait, holds in marks.items() if holds)
