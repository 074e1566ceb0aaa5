"""The statements of an agent's that are worth keeping, and how the user took them."""

from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from earmark.capture.roles import kind_of, outlasts_the_turn, traits_of
from earmark.capture.state import Ledger, Turn
from earmark.capture.statements import Setting, Statement, statements
from earmark.capture.wording import clipped, is_question, tidy
from earmark.language.cues import cues_in
from earmark.language.meanings import Cue
from earmark.model import traits
from earmark.model.events import Call, Compaction, Proposal, Reply
from earmark.model.items import Item

_MOST: dict[Setting, int] = {"closing": 60, "interim": 6, "plan": 50, "summary": 25}
_LEAST: dict[Setting, float] = {"closing": 0.004, "interim": 0.01, "plan": 0.01, "summary": 0.03}
_READ = 40_000
_SENTENCE = 600
_PASSING = 8
_DISPUTED = 0.4
_CLAIMS: set[Cue] = {"cause", "remedy", "invite", "upshot"}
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
    wanted = event.text[:_READ], setting
    found = ledger.foreseen.pop(wanted) if wanted in ledger.foreseen else statements(*wanted)
    best = _worth_keeping(found, _LEAST[setting] / trust, _MOST[setting])
    if setting == "closing" and not best:
        # However little it says, it shows that an earlier reply is no longer the last.
        best = found[:1]
    turn = ledger.state.turn
    items: list[Item] = []
    for one in best:
        after = "" if not one.leans else items[-1].id if items else turn.question
        items.append(_item(ledger, event, one, setting, trust, after))
    if reaction:
        items = _as_taken(items, best, reaction)
    asks = last or bool(reaction and reaction.answers)
    lasting = _lasting(best, failed=turn.failed) if setting == "interim" and not last else [True] * len(best)
    for item, one, lasts in zip(items, best, lasting, strict=True):
        if not lasts:
            turn.passing = [*turn.passing[1 - _PASSING :], item]
        elif not (asks and is_question(one.passage.text)):
            ledger.put(item)
    return items


def _worth_keeping(found: list[Statement], least: float, most: int) -> list[Statement]:
    """In order, each with those that it leans on."""
    if len(found) > most:
        least = max(least, sorted([one.weight for one in found])[-most])
    kept: list[Statement] = []
    needed = False
    for one in reversed(found):
        if needed or one.weight >= least:
            kept.append(one)
            needed = one.leans
    return kept[::-1][: 2 * most]


def _lasting(said: list[Statement], *, failed: bool) -> list[bool]:
    lasting = []
    needed = False
    for one in reversed(said):
        lasting.append(lasts := needed or outlasts_the_turn(one, failed=failed))
        needed = lasts and one.leans
    return lasting[::-1]


def capture_concession(ledger: Ledger, reply: Reply) -> None:
    """An agent that opens with "you're right" withdraws some of what it said before the user spoke."""
    state = ledger.state
    said, state.contested = state.contested, []
    if not said or not state.turn.request or "concede" not in cues_in(reply.text[:80]):
        return
    for item in said:
        # The user may object to a fact without doubting it, so only a verdict counts as withdrawn.
        if cues_in(item.text) & {"cause", "advise", "remedy"}:
            ledger.put(_disputed(item))


def _item(
    ledger: Ledger,
    event: Reply | Proposal | Compaction | Call,
    one: Statement,
    setting: Setting,
    trust: float,
    after: str,
) -> Item:
    passage, cwd = one.passage, ledger.state.cwd
    led = passage.form in ("listed", "row") or (passage.lead == passage.heading and not passage.place)
    lead = _lead(passage.lead, whole=bool(one.text)) if led and passage.lead else ""
    return ledger.item(
        event,
        kind_of(one, setting),
        "agent",
        clipped(one.worded().replace(f"{cwd}/", "") if len(cwd) > 1 else one.worded(), _SENTENCE),
        (passage.start, passage.end),
        weight=round(one.weight * trust, 3),
        tags=(
            *traits_of(one, setting),
            *(_ORIGINS.get(type(event)) or _turn_traits(ledger.state.turn, setting)),
        ),
        details=({"lead": lead} if lead else {}) | ({"after": after} if after else {}),
    )


def _as_taken(items: list[Item], best: list[Statement], reaction: Reaction) -> list[Item]:
    """A fix that the user says did not work is a dead end, and what they contradict is disputed."""
    if not reaction.cues & {"dispute", "persists"}:
        return items
    attempts = [one for one in best if "remedy" in one.cues | one.around]
    attempts += [one for one in best if "done" in one.cues and "shipped" not in one.cues]
    attempt = attempts[0] if attempts and "persists" in reaction.cues else None
    taken = []
    for item, one in zip(items, best, strict=True):
        claims = "shipped" not in one.cues and ("dispute" in reaction.cues or bool(one.cues & _CLAIMS))
        if one is attempt:
            taken.append(replace(item, kind="dead_end", why=reaction.words))
        else:
            taken.append(_disputed(item) if claims else item)
    return taken


def _disputed(item: Item) -> Item:
    return replace(item, status="disputed", weight=round(item.weight * _DISPUTED, 3))


def _turn_traits(turn: Turn, setting: Setting) -> tuple[str, ...]:
    if setting == "interim":
        return (traits.FAILED,) if turn.failed else ()
    return (traits.EDITED,) if turn.edits else () if turn.worked else (traits.TALK,)


@lru_cache(100)
def _lead(line: str, *, whole: bool) -> str:
    """What a list entry needs before it to make sense. "The steps are:" fits only the `whole` list."""
    lead = tidy(line).rstrip(":： ")
    cues = cues_in(lead)
    short = lead.count(" ") < 4
    if cues & {"courtesy", "narrate", "lore"} or (short and cues & {"label", "next"}):
        return ""
    return "" if short and not whole and cues & {"leans", "dangles"} else clipped(lead, 140)
