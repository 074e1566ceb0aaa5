"""Weighing an agent's sentences needs no state, so a process with time to spare can do it beforehand."""

from collections.abc import Callable, Iterator

from msgspec import Struct

from earmark.capture.reducer import REMARK, REPORT
from earmark.capture.statements import Foreseen, Setting, statements
from earmark.model.events import Call, Compaction, Event, Prompt, Proposal, Reply

_LONGEST = 40_000


class Batch(Struct):
    events: list[Event]
    foreseen: Foreseen = {}


def foresee(batch: Batch, has_time: Callable[[], bool]) -> None:
    for text, setting in _likely_settings(batch.events):
        if not has_time():
            return
        if len(text) <= _LONGEST:
            batch.foreseen[text, setting] = statements(text, setting)


def _likely_settings(events: list[Event]) -> Iterator[tuple[str, Setting]]:
    """As the reducer will most likely take each text. A wrong guess is never used, and only costs time."""
    held = ""
    for event in events:
        if held and isinstance(event, Call | Prompt | Proposal | Reply):
            closes = isinstance(event, Prompt) or (isinstance(event, Reply) and len(held) > REMARK)
            yield held, "closing" if closes else "interim" if len(held) < REPORT else "plan"
            held = ""
        if isinstance(event, Reply):
            held = event.text
        elif isinstance(event, Proposal) and event.verdict != "rejected":
            yield event.text, "plan"
        elif isinstance(event, Compaction):
            yield event.text, "summary"
