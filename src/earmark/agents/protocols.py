"""What earmark needs from each agent's package."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from earmark.model.errors import Warn
from earmark.model.events import Event
from earmark.model.sessions import Cursor, Transcript


class Finder(Protocol):
    """An agent's `sessions` module. Cheap to import and to call: it reads no transcript through."""

    def sessions_under(self, folders: Sequence[Path]) -> Iterator[Transcript]:
        """The sessions that started in or below any of the folders, without subagents' sessions."""

    def session_by_id(self, session_id: str) -> Transcript | None: ...

    def sessions_in_file(self, path: Path) -> list[Transcript]:
        """Going by content alone: none if the file is not this agent's, several for a database."""

    def calling_session(self, environ: Mapping[str, str]) -> str | None:
        """The id of the session whose shell has this environment."""


class Reader(Protocol):
    """An agent's `reader` module."""

    def continues(self, transcript: Transcript, cursor: Cursor) -> bool:
        """Whether all that was read up to the cursor is still there, unchanged."""

    def read_events(self, transcript: Transcript, cursor: Cursor, warn: Warn) -> Iterator[Event]:
        """The events after the cursor, which stands after the last of them once they are used up."""
