"""What earmark needs from each agent's package."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from earmark.model.errors import Warn
from earmark.model.events import Event
from earmark.model.sessions import Cursor, Transcript


class Finder(Protocol):
    """An agent's `sessions` module. Cheap to import and to call: it reads no transcript through."""

    def sessions_under(self, folders: Sequence[Path], warn: Warn = ...) -> Iterator[Transcript]:
        """Yield the sessions that started in or below any of the folders, but no subagent's.

        A session that started above them counts if it did its latest work in one.
        """

    def session_by_id(self, session_id: str) -> Transcript | None: ...

    def sessions_in_file(self, path: Path) -> list[Transcript]:
        """Return the sessions in a file, going by its content. Another agent's file has none."""

    def was_undone(self, transcript: Transcript, since: Transcript) -> bool:
        """Return whether the agent may have removed the last turns in an undo, which no `Rewind` shows."""

    def calling_session(self, environ: Mapping[str, str]) -> str | None:
        """Return the id of the session whose shell has this environment.

        It is asked only if the package has a `CALLER_VARIABLE`, and that variable is set.
        """


class Reader(Protocol):
    """An agent's `reader` module."""

    def continues(self, transcript: Transcript, cursor: Cursor) -> bool:
        """Return whether all that was read up to the cursor is still there, unchanged."""

    def read_events(self, transcript: Transcript, cursor: Cursor, warn: Warn) -> Iterator[Event]:
        """Yield the events after the cursor, and move it. It is valid only once all have been taken."""
