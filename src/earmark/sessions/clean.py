"""Events as they are stored: no secret, no earlier brief, and of a tool's output only the outcome."""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from earmark.model.events import Answer, Call, Context, Event, Plan, Result, Rewind, Step
from earmark.model.text import strip_control_chars
from earmark.model.traits import PREAMBLE
from earmark.redact import redact
from earmark.sessions.outcomes import summary_lines

_COMMAND_LENGTH = 2000
_NOTE_LENGTH = 2000
# A title, the preamble with any doubts, sections that hold no blank line, and the closing hint.
_BRIEF = (
    rf"(?m)^(?:[^\n]*\n)?[ \t>]*{re.escape(PREAMBLE)} Quoted .*(?:\n.*\S.*)*"
    r"(?:\n\s*\n[ \t]*(?:## |[\d,]+ more items?\b).*(?:\n.*\S.*)*)*"
)


def clean_events(events: Iterable[Event]) -> Iterator[Event]:
    """Each event is cleaned alone, and cleaning it again changes nothing."""
    return map(_clean, events)


def _clean(event: Event) -> Event:
    match event:
        case Result() if not event.text:
            return event
        case Result() if event.outcome != "rejected":
            return replace(event, text=_outcome(event.text, failed=event.outcome == "failed"))
        case Call():
            return replace(
                event, target=_safe(event.target)[:_COMMAND_LENGTH], text=_safe(event.text)[:_NOTE_LENGTH]
            )
        case Answer():
            return replace(
                event, question=_safe(event.question), text=_safe(event.text), meaning=_safe(event.meaning)
            )
        case Plan():
            return replace(
                event, steps=tuple(Step(_safe(s.key), _safe(s.text), s.status) for s in event.steps)
            )
        case Context():
            return replace(event, cwd=_safe(event.cwd), branch=_safe(event.branch), title=_safe(event.title))
        case Rewind():
            return event
    return replace(event, text=_without_briefs(_safe(event.text)))


def _outcome(output: str, *, failed: bool) -> str:
    output = strip_control_chars(output) if "\x1b" in output else output
    # Cutting first spares redaction the bulk, but a long line could be cut inside a secret.
    if not (lines := summary_lines(output, failed=failed)):
        return ""
    safe = _safe(output)
    return lines if safe == output else summary_lines(safe, failed=failed)


def _safe(text: str) -> str:
    return redact(strip_control_chars(text)) if text else text


def _without_briefs(text: str) -> str:
    if PREAMBLE not in text:
        return text
    return re.sub(_BRIEF, _before_title, text).strip()


def _before_title(brief: re.Match[str]) -> str:
    """What the user typed on the line where they pasted."""
    first = brief[0].partition("\n")[0]
    return "" if PREAMBLE in first else first.partition("# ")[0]
