"""The sentences of an agent's that are worth keeping, and what each is."""

from functools import lru_cache

from msgspec import Struct

from earmark.capture.state import Ledger
from earmark.capture.statements import Setting, Statement, statements
from earmark.capture.wording import clipped, is_question, shortened, tidy
from earmark.language.cues import Cue, cues_in
from earmark.model import traits
from earmark.model.events import Call, Compaction, Proposal, Reply
from earmark.model.items import Kind

_MOST: dict[Setting, int] = {"closing": 60, "interim": 6, "plan": 50, "summary": 25}
_LEAST: dict[Setting, float] = {"closing": 0.1, "interim": 0.18, "plan": 0.2, "summary": 0.4}
_READ = 40_000
_SENTENCE = 600
_CLAIMS: set[Cue] = {"cause", "remedy", "invite", "upshot"}
_LASTING: set[Cue] = {"cause", "reason", "decide", "intend", "dead_end"}
_BESIDES_CHECKS: set[Cue] = {"finding", "setting", "shipped", "remedy", "next"}


class Reaction(Struct, frozen=True):
    """How the user took a reply."""

    cues: frozenset[Cue] = frozenset()
    words: str = ""
    answers: bool = False
    """It answers the reply's question, with which it is kept."""


def capture_reply(
    ledger: Ledger,
    event: Reply | Proposal | Compaction | Call,
    setting: Setting,
    reaction: Reaction | None = None,
    *,
    trust: float = 1.0,
    last: bool = False,
) -> None:
    """The questions of a session's `last` reply are left to the caller, since they are still open."""
    found = statements(event.text[:_READ], setting)
    if last or (reaction and reaction.answers):
        found = [one for one in found if not is_question(one.passage.text)]
    best = sorted(
        (one for one in found if one.weight * trust >= _LEAST[setting]), key=lambda one: -one.weight
    )
    if setting == "closing" and not best:
        # However little it says, it shows that an earlier reply is no longer the last.
        best = found[:1]
    if not best:
        return
    taken = reaction.cues if reaction else frozenset()
    attempts = (one for one in best if "remedy" in one.cues | one.around or "done" in one.cues)
    attempt = next(attempts, None) if "persists" in taken else None
    trust *= 1.15 if taken & {"agree", "praise"} else 1
    doubted = bool(taken & {"dispute", "persists"})
    for one in best[: _MOST[setting]]:
        kind, status, why = _kind(one, setting), "", ""
        weight = one.weight * trust
        if reaction and one is attempt:
            kind, why = "dead_end", reaction.words
        elif doubted:
            claims = "shipped" not in one.cues and ("dispute" in taken or bool(one.cues & _CLAIMS))
            weight, status = weight * (0.4 if claims else 0.7), "disputed" * claims
        passage = one.passage
        led = passage.form in ("listed", "row") or (passage.lead == passage.heading and not passage.place)
        lead = _lead(passage.lead) if led and passage.lead else ""
        ledger.add(
            event,
            kind,
            "agent",
            clipped(shortened(one.worded(), ledger.state.cwd), _SENTENCE),
            (passage.start, passage.end),
            weight=round(weight, 2),
            status=status,
            why=why,
            tags=_traits(one, setting),
            details={"lead": lead} if lead else {},
        )


def _kind(one: Statement, setting: Setting) -> Kind:
    cues = one.cues
    if "courtesy" in cues or is_question(one.passage.text) or ("hedge" in cues and "next" not in cues):
        return "report"
    if "dead_end" in cues:
        return "dead_end"
    if setting == "closing" and ("next" in cues or ("next" in one.around and "aside" not in one.around)):
        return "next"
    if "decide" in cues and cues & {"reason", "contrast"}:
        return "decision"
    if "cause" in cues or "cause" in one.around or ("obstacle" in cues and cues & {"reason", "finding"}):
        return "discovery"
    return "report"


def _traits(one: Statement, setting: Setting) -> tuple[str, ...]:
    cues = one.cues
    both = cues | one.around
    found = [] if setting == "closing" else [traits.INTERIM]
    if "cause" in both or "advise" in both or "remedy" in both:
        found.append(traits.VERDICT)
    if "drops" in cues and "hedge" not in cues and (setting == "plan" or cues & {"decide", "done", "remedy"}):
        found.append(traits.AMENDS)
    guess = setting == "interim" and "hedge" in cues and "cause" in cues
    if guess or ("fleeting" in both and "finding" not in cues and cues.isdisjoint(_LASTING)):
        found.append(traits.FLEETING)
    if "checked" in both and setting != "plan" and cues.isdisjoint(_LASTING | _BESIDES_CHECKS):
        found.append(traits.CHECKED)
    return tuple(found)


@lru_cache(100)
def _lead(line: str) -> str:
    """What a list entry needs before it to make sense."""
    lead = tidy(line).lstrip().rstrip(":： ")
    cues = cues_in(lead)
    says_nothing = cues & {"courtesy", "narrate", "lore"} or ("label" in cues and lead.count(" ") < 4)
    return "" if says_nothing else clipped(lead, 140)
