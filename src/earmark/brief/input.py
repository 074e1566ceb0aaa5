"""What a brief is made from, how large it may be, and the result."""

from datetime import datetime

from msgspec import Struct

from earmark.model.errors import EarmarkError
from earmark.model.facts import Fact
from earmark.model.items import Item
from earmark.model.messages import Message
from earmark.model.records import GitState
from earmark.model.sessions import Session

NOTES_BUDGET = 1500
"""Tokens for notes and facts, by default."""
CONVERSATION_BUDGET = 6000
"""Tokens in all, by default, when some turns are not covered."""
MIN_BUDGET = 100


class Size(Struct, frozen=True, kw_only=True):
    budget: int | None = None
    """In tokens. None means the setting, or else the defaults above."""
    full: bool = False
    """Everything, with the covered conversation too."""
    max_bytes: int | None = None
    """What the agent lets through."""


DEFAULT_SIZE = Size()


def checked_size(budget: int | None, *, max_bytes: int | None = None) -> Size:
    if budget is not None and budget < MIN_BUDGET:
        raise EarmarkError(f"A budget of {budget} tokens is too small", way_out=f"Give at least {MIN_BUDGET}")
    return Size(budget=budget, max_bytes=max_bytes)


class BriefInput(Struct, frozen=True, kw_only=True):
    name: str
    now: datetime
    title: str = ""
    headline: str = ""
    """What the first line says in place of when and where the work was paused."""
    is_paused: bool = False
    """Whether a pause was the last to save anything. Otherwise the work may only have stopped, or go on."""
    notes: list[Item] = []
    """Those that still hold, oldest first."""
    facts: list[Fact] = []
    messages: list[Message] = []
    uncovered: int = 0
    """How many turns no notes cover."""
    lacks_prompts: bool = False
    """Some of the user's words were cut before the messages got here."""
    is_full: bool = False
    """The messages are all that this machine has, so `--full` would show no more."""
    only_prompts: bool = False
    """The agent's replies were left out on purpose, so no gap is marked."""
    sessions: tuple[Session, ...] = ()
    """Oldest first."""
    branch: str = ""
    git: GitState | None = None
    """At the last pause or checkpoint."""
    is_git_of_pause: bool = False
    warnings: tuple[str, ...] = ()
    wake: tuple[str, ...] = ()
    """Sentences on what each woken agent did, and why that ended."""
    work_in_place: str = ""
    """A sentence that the saved work is in the tree. If it is not, that is a warning."""
    work_missing_since: datetime | None = None
    """When the work was saved, if the tree no longer has it as it was."""
    changes: tuple[str, ...] = ()
    """Sentences on what changed in the repository since the pause, or since the session last ran."""
    own_authors: frozenset[str] = frozenset()
    """Words of any other author are a colleague's, not the user's."""
    snapshots: dict[str, str] = {}
    """By session, the id of the last snapshot that it tells of."""
    stored: bool = True
    """Whether the last lines may name the commands that give the rest. They need a stored thread."""

    def colleague(self, author: str) -> str:
        """Return the author, unless that is the user."""
        return author if self.own_authors and author not in self.own_authors else ""


class Brief(Struct, frozen=True, kw_only=True):
    text: str
    tokens: int
    """An estimate for o200k_base."""
    sections: dict[str, str] = {}
    """The text under each heading."""
    uncovered: int = 0
    notes_left_out: int = 0
    is_cut: bool = False
    """It lacks some of the uncovered conversation."""
    lacks_prompts: bool = False
    """It had to cut the user's words."""
    snapshots: dict[str, str] = {}
