"""What a statement of an agent's is, and for how long it holds."""

from earmark.capture.signs import opening_of
from earmark.capture.statements import Setting, Statement
from earmark.capture.wording import is_question
from earmark.language.cues import cues_in, cues_in_label
from earmark.language.meanings import Cue
from earmark.language.words import length
from earmark.model import traits
from earmark.model.items import Kind

NOT_YET_MERGED: set[Cue] = {"awaits", "next", "hedge", "ought", "undone", "wonder", "condition"}

_ANNOUNCEMENT = 5
"""In so few words, as "The cause is clear", nothing is explained."""
_TELLING, _WEIGHTY = 0.03, 0.25
_VERDICTS: set[Cue] = {"cause", "advise", "remedy", "propose"}
_LASTING: set[Cue] = {"cause", "reason", "decide", "intend", "dead_end"}
_KNOWLEDGE: set[Cue] = {"constraint", "setting", "learned", "contrast", *_LASTING}
_BESIDES_CHECKS: set[Cue] = {"finding", "setting", "shipped", "remedy", "next", *_LASTING}
_BESIDES_STATES: set[Cue] = {"learned", "obstacle", *_LASTING}
_BESIDES_NARRATION: set[Cue] = {"contrast", "obstacle", "setting", "constraint", "forbid", *_LASTING}
_OF_THE_MOMENT: set[Cue] = {"complain", "fleeting", "invite", "meanwhile", "act", "courtesy"}
_OUTLASTS_THE_TURN: set[Cue] = {"cause", "decide", "intend", "learned", "shipped"}


def kind_of(one: Statement, setting: Setting) -> Kind:
    cues = one.cues
    if "courtesy" in cues or is_question(one.passage.text) or ("hedge" in cues and "next" not in cues):
        return "report"
    if "dead_end" in cues:
        return "dead_end"
    named_next = "next" in cues or ("next" in one.around and "aside" not in one.around)
    if named_next and setting == "closing" and "cause" not in cues:
        return "next"
    if "chore" not in cues and (
        {"narrate", "contrast", "reason"} <= cues or ("decide" in cues and cues & {"reason", "contrast"})
    ):
        return "decision"
    if "narrate" in cues and "reason" not in cues:
        return "report"
    hindered = {"obstacle", "setting"} <= cues and setting != "plan" and "checked" not in cues
    explains = hindered or "cause" in cues or "cause" in one.around
    return "discovery" if explains and length(one.text or one.passage.text) > _ANNOUNCEMENT else "report"


def traits_of(one: Statement, setting: Setting) -> list[str]:
    cues = one.cues
    both = cues | one.around
    found = [] if setting == "closing" else [traits.INTERIM]
    if verdict := not both.isdisjoint(_VERDICTS):
        found.append(traits.VERDICT)
    if "drops" in cues and "hedge" not in cues and (setting == "plan" or cues & {"decide", "done", "remedy"}):
        found.append(traits.AMENDS)
    if "corrects" in cues or "concede" in cues:
        found.append(traits.CORRECTS)
    if "merged" in cues and cues.isdisjoint(NOT_YET_MERGED):
        found.append(traits.MERGED)
    guess = "guess" in cues or (verdict and "hedge" in cues and cues.isdisjoint(("decide", "next", "advise")))
    if guess or _awaits_the_user(one) or ("fleeting" in both and cues.isdisjoint(_BESIDES_STATES)):
        found.append(traits.FLEETING)
    if not cues.isdisjoint(_KNOWLEDGE):
        found.append(traits.KNOWLEDGE)
    if setting == "plan":
        return found + [traits.STEP] * _is_step(one)
    if "blocked" in cues:
        found.append(traits.BLOCKED)
    elif "awaits" in cues:
        found.append(traits.AWAITS)
    if "checked" in both and cues.isdisjoint(_BESIDES_CHECKS) and not _opens_with_outcome(one):
        found.append(traits.CHECKED)
    return found


def outlasts_the_turn(one: Statement, *, failed: bool) -> bool:
    """Much that an agent says at work is a guess, an intention, or a state that its next call changes."""
    cues = one.cues
    if "dead_end" in cues or {"obstacle", "setting"} <= cues or (failed and _is_way_round(one)):
        return True
    if "narrate" in cues:
        tells = not cues.isdisjoint(_BESIDES_NARRATION) or one.weight >= _TELLING
        return "decide" in cues or {"reason", "obstacle"} <= cues or (tells and "looks" not in cues)
    if "guess" in cues or ("remedy" in cues and cues.isdisjoint(("done", "shipped", "cause"))):
        return False
    if one.weight >= _WEIGHTY or "hedge" in cues:
        return one.weight >= _WEIGHTY or "obstacle" in cues
    explains = "obstacle" in cues and not cues.isdisjoint(("reason", "finding", "contrast"))
    return explains or not cues.isdisjoint(_OUTLASTS_THE_TURN) or cues.isdisjoint(_OF_THE_MOMENT)


def _awaits_the_user(one: Statement) -> bool:
    """An offer, a question, or something for them to try."""
    text = one.passage.text
    invites = "invite" in one.cues and "invite" in cues_in(" ".join(text.split()[:3]))
    return invites or "offer" in one.cues or is_question(text) or text.startswith(("/", "`/"))


def _opens_with_outcome(one: Statement) -> bool:
    """As "Rounding is fixed, and the tests pass"."""
    opening = one.passage.text.partition(", and ")[0]
    return "done" in one.cues and "checked" not in one.around and "checked" not in cues_in(opening)


def _is_step(one: Statement) -> bool:
    """What to change or check, without a word of why."""
    edits = "ask" in one.cues and "ask" in cues_in_label(opening_of(one.passage.text))
    checks = "checked" in one.cues | one.around or bool(one.passage.code)
    return (edits or checks) and one.cues.isdisjoint(_LASTING)


def _is_way_round(one: Statement) -> bool:
    """After a command failed, the setting or the other command with which the agent goes on."""
    text = one.passage.text
    changes = "=" in text or not one.cues.isdisjoint(("setting", "contrast"))
    return "`" in text and changes and "guess" not in one.cues
