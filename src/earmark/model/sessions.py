"""Where a session's transcript is, how far it has been read, and what is known of it."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct, field

Ending = Literal["finished", "question", "approval", "limit", "interrupted", "cut-off"]
_GREETING_BYTES = 12
_GREETING_REPLY = 300


class Transcript(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A session on disk, as far as it is known without reading it through."""

    agent: str
    id: str
    path: str
    cwd: str = ""
    """The folder where it started or has moved to; empty if the transcript does not say."""
    modified: float = 0.0
    """Seconds since the epoch."""
    size: int = 0
    """With `modified`, changes whenever the session does. Bytes, for a file."""
    headless: bool = False

    @property
    def key(self) -> str:
        return f"{self.agent}:{self.id}"


class Cursor(Struct, kw_only=True, omit_defaults=True):
    """A reader's place in a transcript. The reader moves it; it is cached, so it holds no secret."""

    offset: int = 0
    """On the scale of `Transcript.size`, for the progress bar."""
    fingerprint: str = field(default="", name="mark")
    """Lets the reader tell that what it read before has been rewritten."""
    state: dict[str, Any] = {}
    """Whatever else the reader must remember. Its size is bounded."""
    not_understood: bool = False
    """Some of what was read may hold conversation in a form that the reader does not know."""


class Session(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A session as it stood at a snapshot. Part of the stored format."""

    transcript: Transcript
    title: str = ""
    branch: str = ""
    started: datetime | None = None
    updated: datetime | None = None
    first_prompt: str = ""
    last_prompt: str = ""
    prompts: int = 0
    """Like `replies` and `calls`, without the turns that only ran earmark."""
    replies: int = 0
    reply_length: int = 0
    """The characters of all replies."""
    calls: int = 0
    ending: Ending = "finished"
    resets: datetime | None = None
    """When the usage limit that it stopped at ends, if the agent said."""
    limit_is_guess: bool = False
    not_understood: bool = False
    """Words may be missing. It is kept because a hook that saves the session can warn nobody."""

    @property
    def key(self) -> str:
        return self.transcript.key

    @property
    def did_work(self) -> bool:
        return self.prompts > 0 or self.calls > 0

    @property
    def is_greeting(self) -> bool:
        """Whether all that happened is a word or two, and a short reply."""
        said = self.first_prompt
        is_short = len(said.encode()) <= _GREETING_BYTES and len(said.split()) <= 2
        answered = self.replies > 0 and self.reply_length <= _GREETING_REPLY
        return self.prompts == 1 and not self.calls and is_short and answered
