"""Where a reader stands, and which records undo a turn or only repeat one."""

from datetime import datetime

from msgspec import Struct

from earmark.agents.claude.records import Record
from earmark.agents.claude.tools import ToolState
from earmark.agents.decoding import EPOCH, digest
from earmark.agents.reading import remember
from earmark.model.events import (
    Event,
    Rewind,
)


class ReaderState(ToolState, Struct):
    turns: dict[str, str] = {}
    """The first event of each recent turn, by the record that it followed."""
    turn_index: int = 0
    """Claude Code's own number for the latest turn. It goes back at a rewind."""
    summaries: dict[str, bool] = {}
    """The ids of recent compactions."""
    said_at: datetime = EPOCH
    """The time of the message before this one."""
    copies_until: datetime | None = None
    """Old records are being written again, up to the one of this time."""
    command: str = ""
    """The digest of the latest slash command's name."""
    goal: str = ""
    """The digest of the latest `/goal`."""
    queue: dict[str, int] = {}
    """The offset of each prompt that was typed during a turn and waits to be sent."""
    dequeued: bool = False
    """The next prompt comes from the queue."""
    sent: dict[str, str] = {}
    """The type of the record that held each mid-turn prompt. Newer versions record it twice."""
    named: bool = False
    """The user has set the title."""
    shell: str = ""
    """The command that the user ran with `!`, until its output comes."""


def is_copy(state: ReaderState) -> bool:
    """Return whether the record is one that a resume or a fork has written again, with its old time."""
    if state.copies_until and state.at > state.copies_until:
        state.copies_until = None
    return state.copies_until is not None


def expect_copies(state: ReaderState) -> None:
    """Note that a record came twice. If it is an old one, those after it will come again too."""
    if state.at < state.said_at:
        state.copies_until = state.said_at


def start_turn(
    state: ReaderState, record: Record, id: str, events: list[Event], *, was_queued: bool
) -> list[Event]:
    """Return the events of a turn's first record, after a `Rewind` if it replaces an earlier turn.

    A rewind leaves no record: the next prompt just has the same parent as the undone one. But Claude Code
    also gives an old parent by mistake, to a prompt from the queue or one whose turn has a new number.
    """
    if id in state.turns.values():
        expect_copies(state)
        return []
    index = record.turn_position.turn_index if record.turn_position else 0
    goes_on = was_queued or 0 < state.turn_index < index
    state.turn_index = index
    parent = record.parent_uuid or ("start" if index == 1 else None)
    if parent is None or (goes_on and parent in state.turns):
        parent = f"before {id}"
    if undone := state.turns.get(parent):
        forgotten = None
        while forgotten != undone:
            _, forgotten = state.turns.popitem()
        events = [Rewind(f"{id}/rewind", state.at, undone), *events]
    remember(state.turns, parent, id)
    return events


def remove_from_queue(state: ReaderState, text: str) -> bool:
    """Take a turn's prompt off the queue, by its text or else the oldest. Return whether it was queued."""
    was_queued = state.dequeued
    if state.queue:
        key = digest(text)
        if key in state.queue:
            del state.queue[key]
            was_queued = True
        elif state.dequeued:
            del state.queue[next(iter(state.queue))]
    state.dequeued = False
    return was_queued
