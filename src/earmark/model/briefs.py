"""What a brief is made from, and the result."""

from datetime import datetime

from msgspec import Struct

from earmark.model.items import Item
from earmark.model.records import GitState
from earmark.model.sessions import Session

DEFAULT_BUDGET = 1500
MIN_BUDGET = 100


class Subject(Struct, frozen=True, kw_only=True):
    """Everything that a brief may tell of."""

    name: str
    items: list[Item]
    """Folded: the last version of each, none retracted, oldest first."""
    now: datetime
    sessions: tuple[Session, ...] = ()
    """Oldest first."""
    agent: str = ""
    """The last session's agent, as people call it."""
    branch: str = ""
    headline: str = ""
    """What the title says in place of when and where the work was paused."""
    git: GitState | None = None
    """At the last pause."""
    doubts: tuple[str, ...] = ()
    """Sentences that cast doubt on the brief. They come first."""
    changes: tuple[str, ...] = ()
    """Sentences on what changed in the repository since the pause."""
    own_authors: frozenset[str] = frozenset()
    """Words of any other author are a colleague's, not the user's."""
    stored: bool = True
    """Whether `earmark show` and `earmark search` can give the rest."""


class Brief(Struct, frozen=True, kw_only=True):
    text: str
    tokens: int
    """An estimate for o200k_base."""
    sections: dict[str, int] = {}
    """Tokens by heading."""
