"""Events to items. Any split of the events into runs gives the same items."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from earmark.capture import plans
from earmark.capture.answers import capture_agreement, capture_answer
from earmark.capture.ending import capture_ending
from earmark.capture.prompts import capture_words
from earmark.capture.replies import capture_reply
from earmark.capture.state import CaptureState, Ledger, Turn, after, remember
from earmark.capture.tools import capture_result, is_own
from earmark.language.cues import Cue, cues_in
from earmark.language.words import length
from earmark.model.events import (
    Answer,
    Call,
    Compaction,
    Context,
    Event,
    Interrupt,
    Limit,
    Plan,
    Prompt,
    Proposal,
    Reply,
    Result,
)
from earmark.model.items import Item
from earmark.model.text import one_line

__all__ = ["VERSION", "CaptureState", "Changes", "capture"]

VERSION = 1
"""Raise it whenever the same events would give other items, so that sessions are captured again."""

_CALLS = 40
_REFUSED = 20
_HELD_REPLY = 40_000
_HELD_WORDS = 2000


class Changes(Struct, frozen=True):
    items: list[Item]
    """New or changed."""
    removed: list[str]


def capture(state: CaptureState, events: Iterable[Event]) -> Changes:
    """Moves the state past the events, which must have been cleaned."""
    ledger = Ledger(state)
    ledger.removed.update(state.provisional)
    before = state.clock
    for event in events:
        state.clock = after(event.at, state.clock)
        _step(ledger, event if state.clock is event.at else replace(event, at=state.clock))
    if state.clock == before:
        return Changes([], [])
    ending = Ledger(state)
    capture_ending(ending)
    state.provisional = list(ending.items)
    return Changes(list((ledger.items | ending.items).values()), sorted(ledger.removed - ending.items.keys()))


def _step(ledger: Ledger, event: Event) -> None:
    state = ledger.state
    match event:
        case Call():
            _call(ledger, event)
        case Result():
            if call := state.calls.pop(event.call, None):
                capture_result(ledger, call, event)
        case Reply():
            _reply(ledger, event)
        case Prompt():
            _prompt(ledger, event)
        case Answer():
            state.calls = {key: call for key, call in state.calls.items() if call.action != "ask"}
            capture_answer(ledger, event)
        case Plan():
            plans.capture_plan(ledger, event)
        case Proposal():
            _release_reply(ledger)
            plans.capture_proposal(ledger, event)
            if event.verdict == "rejected":
                state.turn.stop = "The user rejected the agent's plan: ask how to go on."
        case Compaction():
            capture_reply(ledger, event, "summary")
        case Limit():
            _limit(state)
        case Interrupt() if not state.turn.stop and (state.turn.active or state.turn.request):
            cause = one_line(event.text, 160)
            state.turn.stop = (
                f"An error stopped the last turn: {cause}" if cause else "The user interrupted the last turn."
            )
        case Context():
            state.cwd = state.cwd or event.cwd


def _call(ledger: Ledger, call: Call) -> None:
    state = ledger.state
    turn = state.turn
    turn.own = is_own(call)
    if turn.own:
        if not turn.worked:
            state.reply = None
        return
    _release_reply(ledger)
    _agent_acts(state)
    turn.worked = True
    remember(
        state.calls, call.id, call if len(call.text) < 200 else replace(call, text=call.text[:200]), _CALLS
    )


def _reply(ledger: Ledger, reply: Reply) -> None:
    state = ledger.state
    if (state.turn.own and not state.turn.worked) or not reply.text.strip():
        return
    if state.reply:
        capture_reply(ledger, state.reply, "closing")
    _agent_acts(state)
    state.reply = replace(reply, text=reply.text[:_HELD_REPLY])
    state.turn.last_words = replace(reply, text=reply.text[-_HELD_WORDS:])


def _agent_acts(state: CaptureState) -> None:
    state.turn.active = True
    state.turn.stop = ""
    state.refused.clear()


def _release_reply(ledger: Ledger) -> None:
    """More work follows the held reply, so it did not end the turn, unless it reads like a report."""
    if reply := ledger.state.reply:
        capture_reply(ledger, reply, "interim" if len(reply.text) < 700 else "plan")
        ledger.state.reply = None


def _prompt(ledger: Ledger, prompt: Prompt) -> None:
    state = ledger.state
    if "earmark" in prompt.command:
        _close_turn(ledger, set())
        state.turn = Turn(own=True)
        return
    if not prompt.text.strip() and not prompt.command:
        return
    reply = state.reply
    offer = capture_agreement(ledger, reply, prompt) if reply and not prompt.mid_turn else ""
    cues = capture_words(ledger, prompt, may_set_goal=not offer)
    if (
        len(prompt.text) >= plans.SPECIFICATION_LENGTH
        and cues & {"ask", "wish", "guide"}
        and "pastes" not in cues
    ):
        plans.capture_specification(ledger, prompt)
    if prompt.mid_turn and state.turn.request:
        return
    if cues & {"agree", "proceed"} and length(prompt.text) < 12:
        plans.approve_proposal(ledger, prompt)
    state.proposal = None
    goes_on = not reply and state.turn.request and "chore" in cues and length(prompt.text) < 4
    _close_turn(ledger, cues_in(prompt.text[:200]) if offer == "" else {"agree"})
    if goes_on:
        state.turn.stop = ""
    else:
        state.turn = Turn(
            request=replace(prompt, text=prompt.text[:_HELD_WORDS]), wants_draft="draft" in cues
        )


def _close_turn(ledger: Ledger, reaction: set[Cue]) -> None:
    state = ledger.state
    if reply := state.reply:
        approves = bool(reaction & {"agree", "praise"})
        trust = 0.4 if "dispute" in reaction else 1.15 if approves else 1.0
        capture_reply(ledger, reply, "interim" if state.turn.stop else "closing", trust=trust)
        if (
            approves
            and state.turn.wants_draft
            and not state.turn.edits
            and len(reply.text) >= plans.DRAFT_LENGTH
        ):
            plans.capture_draft(ledger, reply)
    state.reply = None
    state.calls = {
        key: call for key, call in state.calls.items() if call.background and call.action == "delegate"
    }


def _limit(state: CaptureState) -> None:
    turn = state.turn
    turn.stop = "A usage limit stopped the last turn."
    if (
        turn.request
        and not turn.active
        and turn.request not in state.refused
        and len(state.refused) < _REFUSED
    ):
        state.refused.append(turn.request)
