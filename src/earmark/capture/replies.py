"""The statements of an agent's that are worth keeping, and what each is."""

from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from earmark.capture.state import Ledger
from earmark.capture.statements import Setting, Statement, statements
from earmark.capture.wording import clipped, is_question, tidy
from earmark.language.cues import cues_in
from earmark.language.meanings import Cue
from earmark.language.words import terms
from earmark.model import traits
from earmark.model.events import Call, Compaction, Proposal, Reply
from earmark.model.items import Item, Kind

_MOST: dict[Setting, int] = {"closing": 60, "interim": 6, "plan": 50, "summary": 25}
_LEAST: dict[Setting, float] = {"closing": 0.12, "interim": 0.22, "plan": 0.22, "summary": 0.4}
_READ = 40_000
_SENTENCE = 600
_PASSING = 8
_WEIGHTY = 0.8
_CLAIMS: set[Cue] = {"cause", "remedy", "invite", "upshot"}
_LASTING: set[Cue] = {"cause", "reason", "decide", "intend", "dead_end"}
_BESIDES_CHECKS: set[Cue] = {"finding", "setting", "shipped", "remedy", "next"}
_OF_THE_MOMENT: set[Cue] = {"complain", "fleeting", "invite", "meanwhile", "act", "courtesy"}
_OUTLASTS_THE_TURN: set[Cue] = {"cause", "decide", "intend", "learned", "shipped"}
_ORIGINS = {Proposal: (traits.PLANNED,), Compaction: (traits.SUMMED_UP,), Call: (traits.WRITTEN,)}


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
) -> list[Item]:
    """The questions of a session's `last` reply are left to the caller, since they are still open."""
    found = statements(event.text[:_READ], setting)
    if last or (reaction and reaction.answers):
        found = [one for one in found if not is_question(one.passage.text)]
    best = [one for one in found if one.weight * trust >= _LEAST[setting]]
    best.sort(key=lambda one: -one.weight)
    if setting == "closing" and not best:
        # However little it says, it shows that an earlier reply is no longer the last.
        best = found[:1]
    del best[_MOST[setting] :]
    items = [_item(ledger, event, one, setting, trust) for one in best]
    if reaction:
        items = _as_taken(items, best, reaction)
    turn = ledger.state.turn
    for item, one in zip(items, best, strict=True):
        if setting == "interim" and not last and not _outlasts_the_turn(one):
            turn.passing = [*turn.passing[1 - _PASSING :], item]
        else:
            ledger.put(item)
    return items


def capture_concession(ledger: Ledger, reply: Reply) -> None:
    """An agent that opens with "you're right" withdraws some of what it said before the user spoke."""
    state = ledger.state
    said, state.contested = state.contested, []
    if not said or not state.turn.request or "concede" not in cues_in(reply.text[:80]):
        return
    objection = terms(state.turn.request.text) | terms(reply.text[:300])
    for item in said:
        if len(terms(item.text) & objection) >= 2 or traits.VERDICT in item.tags:
            # The user may object to a fact without doubting it, so only a verdict counts as withdrawn.
            withdrawn = bool(cues_in(item.text) & {"cause", "advise", "remedy"})
            weight = round(item.weight * (0.4 if withdrawn else 0.8), 2)
            ledger.put(replace(item, status="disputed" * withdrawn, weight=weight))


def _item(
    ledger: Ledger,
    event: Reply | Proposal | Compaction | Call,
    one: Statement,
    setting: Setting,
    trust: float,
) -> Item:
    passage, cwd = one.passage, ledger.state.cwd
    led = passage.form in ("listed", "row") or (passage.lead == passage.heading and not passage.place)
    lead = _lead(passage.lead, whole=bool(one.text)) if led and passage.lead else ""
    return ledger.item(
        event,
        _kind(one, setting),
        "agent",
        clipped(one.worded().replace(f"{cwd}/", "") if len(cwd) > 1 else one.worded(), _SENTENCE),
        (passage.start, passage.end),
        weight=round(one.weight * trust, 2),
        tags=(*_traits(one, setting), *_ORIGINS.get(type(event), ())),
        details={"lead": lead} if lead else {},
    )


def _as_taken(items: list[Item], best: list[Statement], reaction: Reaction) -> list[Item]:
    """A fix that the user says did not work is a dead end, and what they contradict is disputed."""
    if not reaction.cues & {"dispute", "persists"}:
        return items
    attempts = (one for one in best if "remedy" in one.cues | one.around or "done" in one.cues)
    attempt = next(attempts, None) if "persists" in reaction.cues else None
    taken = []
    for item, one in zip(items, best, strict=True):
        claims = "shipped" not in one.cues and ("dispute" in reaction.cues or bool(one.cues & _CLAIMS))
        if one is attempt:
            taken.append(replace(item, kind="dead_end", why=reaction.words))
        else:
            weight = round(item.weight * (0.4 if claims else 0.7), 2)
            taken.append(replace(item, status="disputed" * claims, weight=weight))
    return taken


def _outlasts_the_turn(one: Statement) -> bool:
    """Much that an agent says at work is a guess, an intention, or a state that its next call changes."""
    cues = one.cues
    if "dead_end" in cues or {"obstacle", "setting"} <= cues:
        return True
    if "narrate" in cues:
        return "looks" not in cues or "decide" in cues or {"reason", "obstacle"} <= cues
    if "remedy" in cues and cues.isdisjoint(("done", "shipped", "cause")):
        return False
    if one.weight >= _WEIGHTY or "hedge" in cues:
        return one.weight >= _WEIGHTY or "obstacle" in cues
    explains = "obstacle" in cues and not cues.isdisjoint(("reason", "finding", "contrast"))
    return explains or not cues.isdisjoint(_OUTLASTS_THE_TURN) or cues.isdisjoint(_OF_THE_MOMENT)


def _kind(one: Statement, setting: Setting) -> Kind:
    cues = one.cues
    if "courtesy" in cues or is_question(one.passage.text) or ("hedge" in cues and "next" not in cues):
        return "report"
    if "dead_end" in cues:
        return "dead_end"
    if (
        setting == "closing"
        and "cause" not in cues
        and ("next" in cues or ("next" in one.around and "aside" not in one.around))
    ):
        return "next"
    if "chore" not in cues and (
        {"narrate", "contrast", "reason"} <= cues or ("decide" in cues and cues & {"reason", "contrast"})
    ):
        return "decision"
    hindered = (
        {"obstacle", "setting"} <= cues and setting != "plan" and ("narrate" not in cues or "reason" in cues)
    )
    if "cause" in cues or "cause" in one.around or hindered:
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
    guess = "hedge" in cues and "cause" in cues and setting == "interim"
    text = one.passage.text
    prompts = text.startswith(("/", "`/")) or (
        "invite" in cues and "invite" in cues_in(" ".join(text.split()[:3]))
    )
    if guess or prompts or ("fleeting" in both and not cues & {"learned", "obstacle", *_LASTING}):
        found.append(traits.FLEETING)
    if "checked" in both and setting != "plan" and cues.isdisjoint(_LASTING | _BESIDES_CHECKS):
        outcome_first = (
            "done" in cues and "checked" not in cues_in(one.passage.text.partition(", and ")[0]) | one.around
        )
        found += [] if outcome_first else [traits.CHECKED]
    return tuple(found)


@lru_cache(100)
def _lead(line: str, *, whole: bool) -> str:
    """What a list entry needs before it to make sense. "The steps are:" fits only the `whole` list."""
    lead = tidy(line).rstrip(":： ")
    cues = cues_in(lead)
    short = lead.count(" ") < 4
    if cues & {"courtesy", "narrate", "lore"} or (short and cues & {"label", "next"}):
        return ""
    return "" if short and not whole and cues & {"leans", "dangles"} else clipped(lead, 140)
