"""The conversation as a brief hands it over. Part of the stored format."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from earmark.model.facts import Fact
from earmark.model.items import Span

Role = Literal[
    "prompt",
    "answer",  # to a question tool
    "refusal",  # the reason that the user gave for turning a call down
    "unknown",  # in the user's role, but not known to be their words
    "reply",
    "interim",  # said in mid-turn
    "plan",
    "summary",  # of a compaction
    "recap",
    "aside",  # the agent confirms a pause, or retells a brief
]
Piece = tuple[int, str]
"""Where a part of a message starts in its event's text, and the part."""

CUT_MARK = "[…]"


class Message(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """One thing that the user or the agent said, whole or cut."""

    event: str
    at: datetime
    role: Role
    turn: int
    number: int
    """Counts the session's messages, so that a gap shows."""
    pieces: tuple[Piece, ...]
    length: int
    """Of the whole text."""
    command: str = ""
    """The slash command that a prompt is the argument of."""
    question: str = ""
    """What an answer or a refusal responds to."""
    meaning: str = ""
    """The agent's description of the option that an answer picked."""
    follows_pause: bool = False
    session: str = ""
    """Like `author`, filled in when it is loaded."""
    author: str = ""

    @property
    def key(self) -> str:
        return message_key(self.event)

    @property
    def is_users(self) -> bool:
        """Whether it is kept as the user's words are. Only if it is not `unknown` can it vouch for a rule."""
        return self.role in ("prompt", "answer", "refusal", "unknown")

    @property
    def text(self) -> str:
        return f" {CUT_MARK} ".join([text for _, text in self.pieces])

    @property
    def size(self) -> int:
        """How many characters of it are left."""
        return sum([len(text) for _, text in self.pieces])

    def only(self, spans: Iterable[Span]) -> "Message":
        """Return it with just these spans. Those with only white space between them become one piece."""
        pieces: list[Piece] = []
        ordered = sorted(spans)
        for offset, text in self.pieces:
            runs: list[Span] = []
            for start, end in ordered:
                start, end = max(start - offset, 0), min(end - offset, len(text))
                if start >= end:
                    continue
                since = runs[-1][1] if runs else 0
                if not text[since:start].strip():
                    start = runs.pop()[0] if runs else 0
                runs.append((start, end if text[end : end + 80].strip() else min(end + 80, len(text))))
            pieces += [(offset + start, text[start:end]) for start, end in runs]
        return replace(self, pieces=tuple(pieces))

    def without(self, span: Span) -> "Message":
        rest = self.only([(0, span[0])]).pieces + self.only([(span[1], self.length)]).pieces
        return replace(self, pieces=tuple(piece for piece in rest if piece[1].strip()))


def message_key(event_id: str) -> str:
    return f"message {event_id}"


class Excerpt(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a brief needs of a snapshot's events, for a machine that lacks them."""

    messages: tuple[Message, ...] = ()
    facts: tuple[Fact, ...] = ()
    """New or changed."""
    removed: tuple[str, ...] = ()
    """The keys of earlier messages and facts that no longer hold, as after a rewind."""
    cut: Literal["", "replies", "prompts"] = ""
    """What had to be shortened. Prompts are cut only after replies."""
