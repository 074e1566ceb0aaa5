"""The command that puts a session back, after a pause or a resume took it from a named thread."""

from itertools import count

from earmark.store.threads import Threads
from earmark.threads.describe import shortened


def way_back(before: Threads, after: Threads, session_key: str) -> tuple[str, list[str]] | None:
    """Return what the command does, and its arguments. None if the session has not moved."""
    old, new = before.of_session(session_key), after.of_session(session_key)
    target = before.by_id(new.id)
    if not old.name or target.id == old.id:
        return None
    session = ["--session", shortened(session_key.partition(":")[2])]
    was_there = any(info.session_key == session_key for info in target.snapshot_infos)
    if old.id in new.ids:
        # Its automatic thread was merged in, and took its name along.
        name = next(f"{old.name}-{n}" for n in count(2) if not after.called(f"{old.name}-{n}"))
        return None if was_there else ("To split it off again", ["move", new.name, name, *session])
    if was_there:  # `move` would take its earlier work away too.
        return "To put the session back", ["pause", old.name, *session]
    return "Undo", ["move", new.name, old.name, *session]
