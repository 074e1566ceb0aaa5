"""The user's words: goals, rules, and whatever else they said."""

import re
from collections.abc import Iterator

from earmark.capture.replies import is_question
from earmark.capture.state import Ledger
from earmark.capture.wording import clipped
from earmark.language.cues import Cue, cues_in
from earmark.language.passages import Passage, passages
from earmark.language.words import length
from earmark.model import traits
from earmark.model.events import Answer, Prompt, Result
from earmark.model.items import Kind, Span

_GAINS: dict[Cue, float] = {
    "guide": 0.6,
    "choose": 0.5,
    "wish": 0.4,
    "ask": 0.25,
    "complain": 0.1,
    "permit": 0.2,
}
_AMENDING: set[Cue] = {"lift", "permit", "instead", "proceed"}
_READ = 60_000
_SENTENCE = 700
_MOST = 40
_QUOTE = re.compile(
    r"`[^`]{1,300}`|\"[^\"]{1,300}\"|“[^”]{1,300}”|「[^」]{1,300}」|(?<!\w)'[^']{1,300}'(?!\w)"
)
_CLAUSE = re.compile(r"[,;:，；、] ?(?:but |and )?| (?:but|and|[-–—]) ")
# The start of a line that a program wrote, or that is code.
_PRINTED = re.compile(
    r"\s*(?:\[?\d{2,4}[-:/]\d\d[-:/]|\[[\w :.-]{1,30}\]|at \S+ ?\(|File \"|Traceback|\$ |//|/\*|[{}<]|[+-]{3} |@@|E  "
    r"|npm (?:ERR|WARN|warn|error)|(?:[\w.]*(?:Error|Exception|Warning)|error|warning|fatal|hint|remote|note)(?:\[\w+\])?: "
    r"|(?:ERROR|WARN|WARNING|INFO|DEBUG|FAILED|FAIL|FATAL)\b|\S+:\d+:)"
)


def capture_words(ledger: Ledger, event: Prompt | Answer | Result, *, may_set_goal: bool = True) -> set[Cue]:
    """Returns the cues of what the user typed themselves."""
    all_cues: set[Cue] = set()
    found: list[tuple[float, Kind, Span, tuple[str, ...], str]] = []
    for number, (passage, pasted) in enumerate(_typed(event.text[:_READ])):
        span = (passage.start, passage.end)
        cues = cues_in(_QUOTE.sub("it", passage.text))
        if pasted:
            found.append((0.5 / (1 + number) + 0.2 * ("cause" in cues), "extra", span, (), ""))
            continue
        all_cues |= cues
        asks = is_question(passage.text) or "wonder" in cues
        tags = (traits.AMENDS,) if cues & _AMENDING and not asks else ()
        rule = None if asks else _rule_span(passage, cues)
        if rule:
            found.append((2.0, "rule", rule, tags, _condition(passage)))
            if rule == span:
                continue
        weight = _weight(passage.text, cues, asks=asks) * (0.6 + 0.4 * 0.9**number)
        if weight >= 0.5 and cues & {"ask", "wish"} and "wonder" not in cues:
            tags += (traits.REQUEST,)
        found.append((weight, "remark", span, tags, ""))
    sets_goal = may_set_goal and (not ledger.state.has_goal or "switch" in all_cues)
    goal = _goal_spans(event.text, found) if sets_goal else []
    ledger.state.has_goal |= bool(goal)
    for weight, kind, span, tags, lead in sorted(found, key=lambda entry: -entry[0])[:_MOST]:
        text = clipped(event.text[span[0] : span[1]], _SENTENCE)
        if kind == "extra":
            if weight >= 0.15:
                details = {"lead": "The user pasted"}
                ledger.add(event, "report", "tool", clipped(text, 200), span, weight=weight, details=details)
            continue
        if span in goal and kind == "remark":
            kind = "goal"
            tags += (traits.AMENDS,) * ("switch" in all_cues and traits.AMENDS not in tags)
        details = {"lead": lead} if lead else {}
        ledger.add(event, kind, "user", text, span, weight=round(weight, 2), tags=tags, details=details)
    return all_cues


def _typed(text: str) -> Iterator[tuple[Passage, bool]]:
    """Each passage, and whether it was pasted rather than typed."""
    pasting_from = -1
    for passage in passages(text):
        line = text[text.rfind("\n", max(0, passage.start - 2000), passage.start) + 1 : passage.end]
        printed = bool(_PRINTED.match(line[:200])) or line.rstrip().endswith(("{", "};", ");"))
        if pasting_from >= 0 and _is_postscript(text, pasting_from, passage):
            pasting_from = -1
        yield passage, printed or passage.form in ("quoted", "row") or pasting_from >= 0
        if passage.text.endswith((":", "：")) and pasting_from < 0 and not passage.code:
            cues = cues_in(passage.text)
            if "pastes" in cues and "charter" not in cues:
                pasting_from = passage.end


def _is_postscript(text: str, pasting_from: int, passage: Passage) -> bool:
    """Whether the passage is in a short last paragraph that the user added under what they pasted."""
    if len(text) - passage.start > 300:
        return False
    last = text.rstrip().rfind("\n\n")
    return passage.start > last and bool(text[pasting_from : max(last, 0)].strip())


def _rule_span(passage: Passage, cues: set[Cue]) -> Span | None:
    """The whole sentence, or where a request comes first, the rule that follows it."""
    whole = (passage.start, passage.end)
    if cues & {"harmless", "lift"} or length(passage.text) < 2 or passage.text.endswith(":"):
        return None
    if "permit" in cues and "permit" in cues_in(_CLAUSE.split(passage.text, 1)[0]):
        return None
    if not cues & {"forbid", "require"}:
        listed = passage.form == "listed" and "charter" in cues_in(passage.lead)
        return whole if listed else None
    if "ask" not in cues:
        return whole
    start = 0
    for joint in (*_CLAUSE.finditer(passage.text[:_SENTENCE]), None):
        clause = passage.text[start : joint.start() if joint else None]
        if cues_in(clause) & {"forbid", "require"}:
            requested = "ask" in cues_in(passage.text[:start]) and length(passage.text[start:]) > 3
            return (passage.start + start, passage.end) if requested else whole
        start = joint.end() if joint else 0
    return whole


def _condition(passage: Passage) -> str:
    """The lead-in that a listed rule depends on."""
    narrows = passage.form == "listed" and passage.lead.endswith((":", "：")) and len(passage.lead) < 100
    return passage.lead if narrows and "charter" not in cues_in(passage.lead) else ""


def _weight(text: str, cues: set[Cue], *, asks: bool) -> float:
    words = length(text)
    gains = sorted((_GAINS[cue] for cue in cues if cue in _GAINS), reverse=True)
    weight = 0.6 + sum(gain * 0.6**rank for rank, gain in enumerate(gains))
    if cues & {"forbid", "require"} and "harmless" not in cues:
        weight += 0.6
    if asks and "ask" not in cues:
        weight *= 0.55
    if "chore" in cues and words < 12 and not cues & {"guide", "complain"}:
        weight *= 0.3
    return weight * min(1, max(words - 1.5, 0.3) / (3 if cues & {"guide", "ask"} else 7))


def _goal_spans(text: str, found: list[tuple[float, Kind, Span, tuple[str, ...], str]]) -> list[Span]:
    """The opening sentence that says something, and the first request if that is another."""
    remarks = [(weight, span, tags) for weight, kind, span, tags, _ in found if kind == "remark"]
    opening = [span for weight, span, _ in remarks if weight >= 0.3][:1]
    request = [span for _, span, tags in remarks if traits.REQUEST in tags][:1]
    return opening + request
