"""The events for what the user typed, said, answered or set as a goal, and the turns that an undo counts."""

import re
from collections.abc import Iterator
from html import unescape
from typing import Any

from msgspec import Struct

from earmark.agents.codex.history import History
from earmark.agents.codex.preamble import Words
from earmark.agents.codex.records import Origins, Part, Payload, Record, Review, Speech
from earmark.agents.codex.tools import ToolState, subagent_result_events
from earmark.agents.codex.user_text import parts_of, words_in
from earmark.agents.decoding import decode, decode_text, digest
from earmark.agents.not_understood import NotUnderstood
from earmark.agents.prompts import inside, prompts_in
from earmark.agents.reading import MAX_REMEMBERED
from earmark.model.events import Answer, Compaction, Event, Prompt, Proposal, Reply, Rewind

_APPROVAL = (
    r"PLEASE IMPLEMENT THIS PLAN:\s*|Implement the (proposed )?plan\.$"
    r"|A previous agent produced the plan below.*\s*"
)
_INIT_TEMPLATE = "Generate a file named AGENTS.md that serves as a contributor guide"
_REVIEW_TEMPLATE = (
    r"Review the (?:current code changes \(staged|code changes (?:against the base|introduced by commit))"
    r".*[Pp]rovide prioritized(?:, actionable)? findings\."
)
_SUMMARY_OPENING = "Another language model started to solve this problem"
_GOAL_CONTEXT = r'<goal_context>|<codex_internal_context source="(?:user_)?goal">'


class UserState(ToolState, Struct):
    turns: list[str] = []
    """The first event of each recent turn. Empty while a turn has none."""
    working: bool = False
    """The model has made a call, and has yet to end its turn."""
    proposal: int | None = None
    """The offset of the reply that holds the plan that waits for approval."""
    copies_due: int = 0
    """How many of this turn's messages Codex has yet to repeat for display."""
    lone_copy: int | None = None
    """The offset of a message for display that has not been recorded for the model."""
    has_speech: bool = False
    """What is spoken has records of its own, which a delegation to the model only repeats."""


def message_events(state: UserState, item: Payload, id: str, history: History) -> list[Event]:
    """Return the events for a message that the model got in the user's role."""
    parts = parts_of(item)
    first = next((part.text.strip() for part in parts if part.text), "")
    if first.startswith("<subagent_notification>"):
        return _notification_events(state, first)
    if re.match(_GOAL_CONTEXT, first):
        return _goal_context_events(state, first, id)
    if first.startswith(_SUMMARY_OPENING):
        return [Compaction(id, state.at, summary_in(first))]
    events = _turn_events(state, parts, item.origins, id, history)
    if events is None:
        return []
    start_turn(state, events)
    return events


def start_turn(state: UserState, events: list[Event]) -> None:
    state.turns = [*state.turns, events[0].id if events else ""][-MAX_REMEMBERED:]
    if state.lone_copy is None:
        state.copies_due += 1
    state.lone_copy = None


def undo_turns(state: UserState, count: int, id: str) -> list[Event]:
    if count <= 0:
        return []
    first = next(filter(None, state.turns[-count:]), "")
    del state.turns[-count:]
    return [Rewind(id, state.at, first)] if first else []


def note_copy(state: UserState, offset: int) -> None:
    """Note a message that is recorded for display. Versions differ in which record comes first."""
    if state.copies_due:
        state.copies_due -= 1
    else:
        state.lone_copy = offset


def lone_copy_events(state: UserState, offset: int, history: History) -> list[Event]:
    """Return the events for a message that was recorded only for display."""
    record = history.read_record_at(offset, Record)
    copy = (record and decode(record.payload, Payload)) or Payload()
    parts = parts_of(copy.item) if copy.item else [Part(text=copy.message)]
    events = _turn_events(state, parts, None, str(offset), history)
    if events is not None:
        start_turn(state, events)
    state.lone_copy = None
    return events or []


def _turn_events(
    state: UserState, parts: list[Part], origins: Origins | None, id: str, history: History
) -> list[Event] | None:
    """Return the events for a message that starts a turn; None for one that is only context."""
    first = parts[0].text.strip() if parts else ""
    if first.startswith("<codex_delegation>"):
        # Another agent wrote this task: it says what the session is for, but sets no rule of the user's.
        return [Proposal(id, state.at, inside(first, "input"), "approved")]
    if first.startswith("<realtime_delegation>"):
        words: list[Words] | None = [] if state.has_speech else _spoken_words(first)
    else:
        words = words_in(parts, origins)
    for part in parts:
        if not part.text and not re.search("text|image|audio|skill|mention|^$", part.type):
            history.not_understood("user message with a part of type", part.type)
    return None if words is None else list(_word_events(state, words, id, history))


def _word_events(state: UserState, words: list[Words], id: str, history: History) -> Iterator[Event]:
    typed = "\n".join(piece.text for piece in words if piece.about is None and not piece.unknown_shape)
    requests = _request_events(state, typed, id, history)
    yield from requests
    unknown = [piece for piece in words if piece.unknown_shape]
    for piece in unknown:
        history.warn(NotUnderstood("codex", piece.unknown_shape))
    if unknown:
        text = "\n".join(piece.text for piece in unknown)
        own_id, mid_turn = (f"{id}/unknown", True) if requests else (id, state.working)
        for prompt in prompts_in(text, own_id, state.at):
            yield Prompt(own_id, state.at, prompt.text, prompt.command, mid_turn, unknown_origin=True)
    for number, piece in enumerate(words):
        if piece.about is not None:
            yield Answer(f"{id}/{number}", state.at, piece.about, piece.text, typed=True)


def _request_events(state: UserState, text: str, id: str, history: History) -> list[Event]:
    """Return the prompt, or what a text that Codex typed for the user stands for."""
    if text.startswith(_INIT_TEMPLATE):
        return [Prompt(id, state.at, "", "init")]
    if re.fullmatch(_REVIEW_TEMPLATE, text):
        return [Prompt(id, state.at, "", "review")]
    approval = re.match(_APPROVAL, text)
    if approval and (plan := text[approval.end() :] or _pending_plan(state, history)):
        return [Proposal(id, state.at, plan, "approved")]
    return [*prompts_in(text, id, state.at, mid_turn=state.working)]


def _pending_plan(state: UserState, history: History) -> str:
    """Read the plan that waits for approval again."""
    record = None if state.proposal is None else history.read_record_at(state.proposal, Record)
    item = record and decode(record.payload, Payload)
    return inside(decode_text(item.content), "proposed_plan") if item else ""


def _notification_events(state: UserState, text: str) -> list[Event]:
    notification = decode(inside(text, "subagent_notification").encode(), dict[str, Any]) or {}
    subagent = notification.get("agent_path") or notification.get("agent_id")
    status = notification.get("status")
    report = " ".join(map(str, status.values())) if isinstance(status, dict) else ""
    return subagent_result_events(state, str(subagent), report)


def summary_in(text: str) -> str:
    """Return a compaction's summary without Codex's introduction."""
    return text.partition("\n")[2].strip() if text.startswith(_SUMMARY_OPENING) else text


def goal_events(state: UserState, objective: str, id: str) -> list[Event]:
    """Return a prompt for a goal that is new. Codex repeats the goal at every turn that it takes for it."""
    key = digest(objective.strip())
    if not objective or key == state.goal:
        return []
    state.goal = key
    return [*prompts_in(objective, id, state.at, command="goal")]


def _goal_context_events(state: UserState, context: str, id: str) -> list[Event]:
    if quoted := re.search(r'\nUser set the goal: (".*")', context):
        state.goal = ""  # The user may set the same goal again.
        return goal_events(state, decode(quoted[1].encode(), str) or quoted[1], id)
    objective = inside(context, "objective") or inside(context, "untrusted_objective")
    return goal_events(state, unescape(objective), id)


def review_events(state: UserState, review: Review, id: str) -> list[Event]:
    """Return the prompt for `/review`. Only the reviewer's own session has it as a message."""
    text = review.target.instructions or review.user_facing_hint or ""
    events: list[Event] = [*prompts_in(text, id, state.at, command="review")]
    start_turn(state, events)
    return events


def speech_events(state: UserState, speech: Speech, id: str) -> list[Event]:
    """Return what the user or the model said aloud."""
    if speech.channels:
        speech = speech.channels.get("voice_transcript", speech)
    if speech.role == "user":
        state.has_speech = True
        return [*prompts_in(speech.text, id, state.at, mid_turn=state.working)]
    return [Reply(id, state.at, speech.text.strip())] if speech.text.strip() else []


def _spoken_words(delegation: str) -> list[Words]:
    """Return the user's side of a voice conversation that is handed to the model."""
    _, *pieces = re.split(r"(?m)^(user|assistant): ", inside(delegation, "transcript_delta"))
    said = [text.strip() for role, text in zip(pieces[::2], pieces[1::2], strict=True) if role == "user"]
    request = inside(delegation, "input")
    # When the call ends, Codex writes the input itself.
    if request not in said and inside(delegation, "source") != "transcript_tail_flush":
        said.append(request)
    return [Words(unescape(text)) for text in said]
