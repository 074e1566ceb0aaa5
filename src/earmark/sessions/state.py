"""One small file per session, in the user's data folder: what its hooks remember between turns.

It holds nothing that was said and can be deleted at any time. An idle turn reads it and sets its
time, with the standard library's lightest modules alone.
"""

import json
import os

from earmark.system import paths

OPEN_SECONDS = 30 * 60
"""An end is not always announced, so a session also counts as closed after this much silence."""
KEPT_SECONDS = 30 * 24 * 3600
CLEARED = "clear"

# What a session's model may be owed.
INTRODUCTION, BRIEF, RECALL = "introduction", "brief", "recall"


class SessionState:
    def __init__(self, key: str) -> None:
        self.key = key
        self.seen = 0.0
        """When a hook last fired, in seconds since the epoch. It is the file's time."""
        self.folder = ""
        self.transcript = ""
        self.ended = ""
        """Why, such as `CLEARED`; empty while it runs."""
        self.succeeded = False
        """A new session has taken its place after a clear."""
        self.checkpointed = 0.0
        self.scanned = 0
        """How much of the transcript has been searched for a compaction."""
        self.compaction = ""
        """The event of the last compaction that was found there."""
        self.owed: dict[str, str] = {}
        """What the model is yet to be told, and about which thread."""
        self.offered: list[str] = []
        """The records told of at a start. The agent keeps what it hears then only if a prompt follows."""
        self.watched: dict[str, str] = {}
        """The stamp of each path that changes when there may be news. Empty means that there may be."""
        self.answered = ""
        """A digest of the last call that was answered."""
        self.answered_at = 0.0
        self.noticed = 0.0
        """When the user was last told of a usage limit."""

    @property
    def agent(self) -> str:
        return self.key.partition(":")[0]

    def is_open(self, now: float) -> bool:
        return not self.ended and now - self.seen < OPEN_SECONDS


def folder() -> str:
    return os.path.join(paths.data_folder(), "sessions")


def path(key: str) -> str:
    name = "".join(c if c.isascii() and (c.isalnum() or c in "-_") else "." for c in key)
    return os.path.join(folder(), f"{name}.json")


def read(key: str) -> SessionState:
    """A blank one if the session is unknown, or its file damaged."""
    return _load(path(key)) or SessionState(key)


def everyone() -> list[SessionState]:
    """The most recently seen first."""
    names = os.listdir(folder()) if os.path.isdir(folder()) else []
    found = [_load(os.path.join(folder(), name)) for name in names if name.endswith(".json")]
    return sorted(filter(None, found), key=lambda presence: -presence.seen)


def last_seen(agent: str) -> float | None:
    return next((presence.seen for presence in everyone() if presence.agent == agent), None)


def touch(key: str) -> None:
    os.utime(path(key))


def write(presence: SessionState) -> None:
    from pathlib import Path

    from earmark.system.files import write_atomic

    write_atomic(Path(path(presence.key)), json.dumps(vars(presence)).encode(), durable=False)
    os.utime(path(presence.key), (presence.seen, presence.seen))


def lock_path(key: str) -> str:
    return path(key).removesuffix(".json") + ".lock"


def prune(now: float) -> None:
    from pathlib import Path

    for presence in everyone():
        if now - presence.seen > KEPT_SECONDS:
            for stale in (path(presence.key), lock_path(presence.key)):
                Path(stale).unlink(missing_ok=True)  # Another session's start may be pruning too.


def stamp(watched: str) -> str:
    """Differs once a file is written, or a folder gains or loses an entry."""
    try:
        status = os.stat(watched)
    except OSError:
        return ""
    return f"{status.st_mtime_ns} {status.st_size} {status.st_ino}"


def _load(file_path: str) -> SessionState | None:
    try:
        with open(file_path, "rb") as file:
            stored = json.load(file)
            presence = SessionState(stored["key"])
            for name, default in vars(presence).items():
                if type(stored.get(name)) is type(default):
                    setattr(presence, name, stored[name])
            presence.seen = os.fstat(file.fileno()).st_mtime
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return presence
