"""Cleaning events for the store: no secret, no earlier brief, and of a tool's output only the outcome."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from msgspec.structs import replace

from earmark.conversation.outcomes import summary_lines
from earmark.model.brief_marks import without_briefs
from earmark.model.events import Answer, Call, Context, Event, Plan, Result, Rewind, Step
from earmark.model.text import strip_control_chars
from earmark.redact import redact

E = TypeVar("E", bound=Event)
_COMMAND_LENGTH = 2000
_DESCRIPTION_LENGTH = 2000


def clean_events(events: Iterable[Event]) -> Iterator[Event]:
    return map(clean_event, events)


def clean_dialogue(events: Iterable[Event]) -> Iterator[Event]:
    """Clean all but tool calls and their output, for a reader that stores none of those."""
    for event in events:
        is_tool = isinstance(event, Call) or (isinstance(event, Result) and event.outcome != "rejected")
        yield event if is_tool else clean_event(event)


def clean_event(event: E) -> E:
    """Return the event as it may be stored. Cleaning it again changes nothing."""
    if isinstance(event, Result) and event.outcome != "rejected":
        return (
            replace(event, text=_outcome(event.text, failed=event.outcome == "failed"))
            if event.text
            else event
        )
    if isinstance(event, Call):
        target, text = _safe(event.target), _safe(event.text)
        return replace(event, target=target[:_COMMAND_LENGTH], text=text[:_DESCRIPTION_LENGTH])
    if isinstance(event, Answer):
        return replace(
            event, question=_safe(event.question), text=_safe(event.text), meaning=_safe(event.meaning)
        )
    if isinstance(event, Plan):
        return replace(event, steps=tuple(Step(_safe(s.key), _safe(s.text), s.status) for s in event.steps))
    if isinstance(event, Context):
        return replace(event, cwd=_safe(event.cwd), branch=_safe(event.branch), title=_safe(event.title))
    if isinstance(event, Rewind):
        return event
    return replace(event, text=without_briefs(_safe(event.text)))


def _outcome(output: str, *, failed: bool) -> str:
    output = strip_control_chars(output) if "\x1b" in output else output
    # Cutting first spares redaction the bulk, but a long line could be cut inside a secret.
    if not (lines := summary_lines(output, failed=failed)):
        return ""
    safe = _safe(output)
    return lines if safe == output else summary_lines(safe, failed=failed)


def _safe(text: str) -> str:
    return redact(strip_control_chars(text)) if text else text
