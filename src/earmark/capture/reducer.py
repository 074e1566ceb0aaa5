"""Events to items. Any split of the events into runs gives the same items."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from earmark.capture import plans
from earmark.capture.answers import capture_agreement, capture_answer
from earmark.capture.ending import capture_broken_off, capture_ending
from earmark.capture.files import capture_mentions
from earmark.capture.git import forget_switch
from earmark.capture.prompts import capture_words
from earmark.capture.replies import Reaction, capture_concession, capture_reply
from earmark.capture.state import CaptureState, Ledger, Turn, after, remember
from earmark.capture.statements import Foreseen
from earmark.capture.tools import capture_result, is_own
from earmark.language.cues import cues_in
from earmark.language.words import length
from earmark.model import traits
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

VERSION = 2
"""Raise it whenever the same events would give other items, so that sessions are captured again."""

_USERS_SHELL = "user.shell"
"""The tool of a command that the user ran, which is no part of the agent's turn."""
REMARK, REPORT = 300, 600
_CALLS = 40
_REFUSED = 20
_HELD_REPLY = 40_000
_HELD_WORDS = 2000


class Changes(Struct, frozen=True):
    items: list[Item]
    """New or changed."""
    removed: list[str]


def capture(state: CaptureState, events: Iterable[Event], foreseen: Foreseen | None = None) -> Changes:
    """Moves the state past the events, which must have been cleaned."""
    ledger = Ledger(state, foreseen)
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
            if event.branch:
                state.in_git = True
                forget_switch(ledger)


def _call(ledger: Ledger, call: Call) -> None:
    state = ledger.state
    turn = state.turn
    if call.tool == _USERS_SHELL:
        remember(state.calls, call.id, call, _CALLS)
        return
    turn.own = is_own(call)
    if turn.own:
        if not turn.worked:
            state.reply = None
        return
    _release_reply(ledger)
    _agent_acts(state)
    turn.worked = True
    if asked := state.asked:
        calls = int(asked.details.get("calls", 0)) + 1
        state.asked = ledger.put(replace(asked, details={"calls": str(calls)}))
    turn.pausing = False
    remember(state.calls, call.id, call, _CALLS)


def _reply(ledger: Ledger, reply: Reply) -> None:
    state = ledger.state
    turn = state.turn
    if (turn.own and (turn.pausing or not turn.worked)) or not reply.text.strip():
        return
    capture_concession(ledger, reply)
    if state.reply and len(state.reply.text) > REMARK:
        # What follows it is an afterthought, as when a background command reports.
        capture_reply(ledger, state.reply, "closing")
        capture_mentions(ledger, state.reply)
    else:
        _release_reply(ledger)
    _agent_acts(state)
    state.reply = reply if len(reply.text) <= _HELD_REPLY else replace(reply, text=reply.text[:_HELD_REPLY])
    turn.last_words = (
        reply if len(reply.text) <= _HELD_WORDS else replace(reply, text=reply.text[-_HELD_WORDS:])
    )


def _agent_acts(state: CaptureState) -> None:
    state.turn.active = True
    state.turn.stop = ""
    state.refused.clear()


def _release_reply(ledger: Ledger) -> None:
    """More work follows the held reply, so it did not end the turn, unless it reads like a report."""
    if reply := ledger.state.reply:
        capture_reply(ledger, reply, "interim" if len(reply.text) < REPORT else "plan")
        ledger.state.reply = None


def _prompt(ledger: Ledger, prompt: Prompt) -> None:
    state = ledger.state
    if prompt.command.startswith("earmark-") and not (
        prompt.command == "earmark-resume" and " " in prompt.text
    ):
        if state.reply or not state.turn.request:
            _close_turn(ledger, Reaction())
            state.turn = Turn()
        state.turn.own = state.turn.pausing = True
        return
    if prompt.command.startswith("earmark-"):
        prompt = replace(prompt, command="")
    if not prompt.text.strip() and not prompt.command:
        return
    reply = state.reply
    answered = capture_agreement(ledger, reply, prompt) if reply and not prompt.mid_turn else 0
    words = capture_words(ledger, prompt, after=answered)
    cues = words.cues
    capture_mentions(ledger, prompt)
    if len(prompt.text) >= plans.SPECIFICATION_LENGTH and cues & {"ask", "wish"} and "pastes" not in cues:
        plans.capture_specification(ledger, prompt)
    if prompt.mid_turn and state.turn.request:
        return
    if cues & {"agree", "proceed"} and "refuse" not in cues and length(prompt.text) < 12:
        plans.approve_proposal(ledger, prompt)
    state.proposal = None
    goes_on = not reply and state.turn.request and "chore" in cues and length(prompt.text) < 4
    opening = one_line(prompt.text[:400], 160)
    _close_turn(ledger, Reaction(frozenset(cues_in(opening)), opening, bool(answered)))
    if goes_on:
        state.turn.stop = ""
        state.turn.own = state.turn.pausing = False
    else:
        request = replace(prompt, text=prompt.text[:_HELD_WORDS])
        state.turn = Turn(request=request, wants_draft="draft" in cues, question=words.question)


def _close_turn(ledger: Ledger, reaction: Reaction) -> None:
    state = ledger.state
    turn = state.turn
    state.contested = []
    if reply := state.reply:
        said = capture_reply(ledger, reply, "interim" if turn.stop else "closing", reaction)
        state.contested = [
            item for item in said if traits.VERDICT in item.tags and not (item.status or turn.stop)
        ]
        capture_mentions(ledger, reply)
        accepted = turn.wants_draft and reaction.cues & {"agree", "praise"}
        if accepted and not turn.edits and len(reply.text) >= plans.DRAFT_LENGTH:
            plans.capture_draft(ledger, reply)
    if turn.stop or (turn.worked and not state.reply):
        capture_broken_off(ledger)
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
