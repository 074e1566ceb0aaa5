"""What hooks remember about a session between turns: one small JSON file in the user's data folder.

It holds nothing that was said, and is safe to delete. An idle turn reads it, so imports here stay light.
"""

import json
import os

from earmark.system import paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from contextlib import AbstractContextManager

_OPEN_SECONDS = 30 * 60  # An end is not always announced, so this much silence also closes a session.
_KEEP_SECONDS = 30 * 24 * 3600

CLEARED = "clear"

# The kinds of pending message.
INTRODUCTION = "introduction"
BRIEF = "brief"
AFTER_COMPACTION = "after compaction"


class SessionState:
    """Only `earmark.hooks` changes these fields. Each says when it is set and cleared.

    A "busy" hook is one that reaches its handler. An idle one only sets `last_seen`.
    """

    def __init__(self, key: str) -> None:
        self.key = key
        self.last_seen = 0.0
        """When a hook last ran. Stored as the file's modification time."""
        self.last_call = ""
        """A digest of the call, set by each busy hook that succeeds. It detects a duplicate call."""
        self.folder = ""
        """Where the session started. Set at a start, or by the first hook if that was missed."""
        self.ended = ""
        """Why it ended, such as `CLEARED`. Set at its end or its successor's start; any other hook clears."""
        self.replaced = False
        """Set when the session after a clear starts. Cleared with `ended`."""

        self.transcript = ""
        """The transcript's path. Set by each busy hook but a start."""
        self.scanned_bytes = 0
        """How much of the transcript was searched for a compaction mark. Set with `transcript`."""
        self.last_compaction = ""
        """The event id of the last compaction that a mark led to. Set when its message is made."""

        self.checkpoint_time = 0.0
        """Set when a checkpoint starts."""
        self.limit_notice_time = 0.0
        """Set when the user is told of a usage limit."""

        self.pending_messages: dict[str, str] = {}
        """By kind; `BRIEF` has its thread's id. Added at a start or a compaction, cleared once sent."""
        self.unconfirmed_updates: list[str] = []
        """The ids of the records reported at a start, which the agent keeps only if a prompt follows.
        That prompt marks them as seen and clears this."""
        self.watched_files: dict[str, str] = {}
        """The `stamp` of each path that changes when the thread does. Set at a prompt and renewed by a
        checkpoint. Cleared at a start, and while updates, a hold or a queue wait."""

    @property
    def agent(self) -> str:
        return self.key.partition(":")[0]

    def is_open(self, now: float) -> bool:
        return not self.ended and now - self.last_seen < _OPEN_SECONDS

    def is_checkpoint_due(self, now: float, interval_minutes: int) -> bool:
        elapsed = now - self.checkpoint_time
        return elapsed >= interval_minutes * 60 or elapsed < 0  # The clock may have been set back.

    def may_have_updates(self) -> bool:
        if not self.watched_files:
            return True
        return any(stamp(watched) != known for watched, known in self.watched_files.items())


def path(key: str) -> str:
    name = "".join(c if c.isascii() and (c.isalnum() or c in "-_") else "." for c in key)
    return os.path.join(_folder(), f"{name}.json")


def read(key: str) -> SessionState:
    """Return the session's state, or a blank one if its file is missing or damaged."""
    return _load(path(key)) or SessionState(key)


def read_all() -> list[SessionState]:
    """Return every session's state, the most recently seen first."""
    names = os.listdir(_folder()) if os.path.isdir(_folder()) else []
    sessions = [_load(os.path.join(_folder(), name)) for name in names if name.endswith(".json")]
    return sorted(filter(None, sessions), key=lambda session: session.last_seen, reverse=True)


def last_seen(agent: str) -> float | None:
    """Return when a hook of this agent last ran."""
    return next((session.last_seen for session in read_all() if session.agent == agent), None)


def touch(key: str) -> None:
    """Set the session's `last_seen` to now."""
    os.utime(path(key))


def write(session: SessionState) -> None:
    from pathlib import Path

    from earmark.system.files import write_atomic

    write_atomic(Path(path(session.key)), json.dumps(vars(session)).encode(), durable=False)
    os.utime(path(session.key), (session.last_seen, session.last_seen))


def locked(key: str) -> "AbstractContextManager[object]":
    """Return the lock to hold from a `read` to its `write`."""
    from pathlib import Path

    from earmark.system import files

    return files.locked(Path(_lock_path(key)))


def prune(now: float) -> None:
    """Delete the files of sessions that have been silent for a month."""
    for session in read_all():
        if now - session.last_seen > _KEEP_SECONDS:
            remove(session.key)


def remove(key: str) -> None:
    from pathlib import Path

    for file in (path(key), _lock_path(key)):
        Path(file).unlink(missing_ok=True)  # Another session's start may be pruning too.


def stamp(watched: str) -> str:
    """Return a text that changes when the file is written, or the folder gains or loses an entry."""
    try:
        status = os.stat(watched)
    except OSError:
        return ""
    return f"{status.st_mtime_ns} {status.st_size} {status.st_ino}"


def _folder() -> str:
    return os.path.join(paths.data_folder(), "sessions")


def _lock_path(key: str) -> str:
    return path(key).removesuffix(".json") + ".lock"


def _load(file_path: str) -> SessionState | None:
    """Read a state file. A field that is missing or of another type keeps its default."""
    try:
        with open(file_path, "rb") as file:
            stored = json.load(file)
            session = SessionState(str(stored["key"]))
            for name, default in vars(session).items():
                if type(stored.get(name)) is type(default):
                    setattr(session, name, stored[name])
            session.last_seen = os.fstat(file.fileno()).st_mtime
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return session
