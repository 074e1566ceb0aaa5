"""Whether a sentence of the user's lays down a standing rule."""

import re
from collections.abc import Iterator

from earmark.language.cues import cues_in, cues_in_label
from earmark.language.meanings import Cue
from earmark.language.passages import Passage
from earmark.language.words import length, terms
from earmark.model.items import Span

BINDING: set[Cue] = {"forbid", "require"}

# A mark, a short word that may join clauses, or the space that parts them in Thai.
_JOINT = r"[,;:] +(?:(\w{1,4}) )?|[，；、]| [-–—] | (\w{1,4})(?= )|(?<=[ก-ฺเ-์]) "
_UNBINDING: set[Cue] = {"harmless", "permit", "wonder"}
_PLACING: set[Cue] = {"moment", "standing"}
_POINTING = 9
_LONGEST = 700


def rule_span(passage: Passage, cues: set[Cue]) -> Span | None:
    """The whole sentence, or where a request comes first, the rule that follows it."""
    text, whole = passage.text, (passage.start, passage.end)
    if "lift" in cues or length(text) < 2 or len(text) > _LONGEST or text.endswith((":", "：")):
        return None
    if not cues & BINDING:
        implied = (
            is_chartered(passage) or _is_habit(text, cues) or _opens_with_habit(text) or _is_custom(cues)
        )
        return whole if implied and not cues & _UNBINDING else None
    if "reports" in cues or {"specifies", "ask"} <= cues:
        return None
    clauses = [(start, end, cues_in(text[start:end])) for start, end in _clauses(text)]
    spanning = cues.difference(*(found for _, _, found in clauses))
    if (spanning | clauses[0][2]) & {"permit", "wonder"} or "harmless" in spanning:
        return None
    for start, end, found in clauses:
        if found & BINDING and not found & {"harmless", "wonder"}:
            if _only_points(text[start:end]) and not cues & _PLACING and len(terms(text[:start])) < 2:
                return None
            return (passage.start + start, passage.end) if _follows_a_request(text, start) else whole
    return whole if spanning & BINDING and not cues & _UNBINDING else None


def request_span(passage: Passage, rule: Span) -> Span:
    """What comes before the rule, without the words that join them."""
    ends = [passage.start + end for _, end in _clauses(passage.text)]
    return passage.start, max(end for end in ends if end <= rule[0])


def _clauses(text: str) -> Iterator[Span]:
    start = 0
    for joint in re.finditer(_JOINT, text):
        joins = bool(joint.lastindex) and "joins" in cues_in_label(joint[1] or joint[2])
        if joins or not joint[2]:
            yield start, joint.start()
            start = joint.start(1) if joint[1] and not joins else joint.end() + bool(joint[2])
    yield start, len(text)


def is_chartered(passage: Passage) -> bool:
    """Whether it is listed under "Rules" or the like."""
    return passage.form == "listed" and "charter" in cues_in_label(passage.lead)


def condition(passage: Passage) -> str:
    """The lead-in that a listed rule depends on."""
    narrows = passage.form == "listed" and passage.lead.endswith((":", "：")) and len(passage.lead) < 100
    return passage.lead if narrows and not is_chartered(passage) else ""


def _only_points(clause: str) -> bool:
    """Like "don't run it", which means nothing in a later turn."""
    cues = cues_in(clause)
    return {"forbid", "particular"} <= cues and not cues & {"guide", "habit"} and length(clause) <= _POINTING


def _follows_a_request(text: str, start: int) -> bool:
    """A mere manner of the request, as in "update the docs, be brief", does not stand apart from it."""
    rest = text[start:]
    return length(rest) > 3 and "ask" in cues_in(text[:start]) and bool(cues_in(rest) & {"forbid", "guide"})


def _opens_with_habit(text: str) -> bool:
    """With a reason after it: "Leave the lock file alone, the bot updates that"."""
    first, comma, _ = text.partition(", ")
    return bool(comma) and _is_habit(first, cues_in(first))


def _is_custom(cues: set[Cue]) -> bool:
    """How things are done here: "No mocks in this project", "Money is in cents everywhere, so keep to it"."""
    binds = bool(cues & {"bars", "habit", "specifies"}) or {"universal", "ought"} <= cues
    return "standing" in cues and binds and not cues & {"complain", "explain", "wish", "ask"}


def _is_habit(text: str, cues: set[Cue]) -> bool:
    """A short sentence about things in general: "Use pnpm, not npm", "Every PR needs a changeset"."""
    if cues & {"particular", "complain", "wish", "choose"} or length(text) > 20:
        return False
    opening = cues_in(" ".join(text.split()[:2]))
    if "universal" in opening and "ought" in cues:
        return True
    # "Write all comments in English" is a rule, and "Write tests for all the endpoints" a request.
    general = "general" in opening or "negates" in cues or ("general" in cues and not cues & {"ask", "act"})
    return "habit" in opening and general
