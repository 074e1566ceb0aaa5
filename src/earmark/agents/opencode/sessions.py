"""Finding OpenCode's sessions, which share one database."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from earmark.agents.folders import FolderSet, agent_folder, list_folder, one_per_session
from earmark.agents.opencode.storage import Permission, Session, Storage, open_storage
from earmark.model.sessions import Transcript


def sessions_under(folders: Sequence[Path]) -> Iterator[Transcript]:
    wanted = FolderSet(folders)
    found = []
    for path in databases():
        found += _read_sessions(path, lambda _, folder: folder in wanted, subagents=False)
    return iter(one_per_session(found))


def session_by_id(session_id: str) -> Transcript | None:
    for path in databases():
        if found := _read_sessions(path, lambda id, _: id == session_id, subagents=True):
            return found[0]
    return None


def sessions_in_file(path: Path) -> list[Transcript]:
    return _read_sessions(str(path), lambda *_: True, subagents=False)


def was_undone(transcript: Transcript, since: Transcript) -> bool:
    """An undo hides messages, and the next prompt deletes them. An older copy has an older time."""
    with open_storage(transcript.path) as storage:
        session = storage and storage.session(transcript.id)
    return bool(session and (session.revert or transcript.modified > since.modified))


def calling_session(environ: Mapping[str, str]) -> str | None:
    """Return the id that earmark's plugin sets. OpenCode itself tells its shell nothing."""
    agent, _, session_id = environ.get("EARMARK_SESSION", "").partition(":")
    return session_id if agent == "opencode" and session_id else None


def databases() -> list[str]:
    folder = agent_folder("XDG_DATA_HOME", ".local/share") / "opencode"
    if chosen := os.environ.get("OPENCODE_DB"):
        return [str(folder / chosen)]
    # Each release channel has its own.
    return [
        file.path
        for file in list_folder(folder)
        if file.name.startswith("opencode") and file.name.endswith(".db")
    ]


def _read_sessions(path: str, is_wanted: Callable[[str, str], bool], *, subagents: bool) -> list[Transcript]:
    """Return the sessions in a database or an export that `is_wanted` accepts by their id and folder."""
    with open_storage(path) as storage:
        if storage is None:
            return []
        found = []
        for id, folder in storage.folders().items():
            session = storage.session(id) if is_wanted(id, folder or "") else None
            if session and (subagents or not session.parent):
                found.append(_transcript(path, storage, session))
        return found


def _transcript(path: str, storage: Storage, session: Session) -> Transcript:
    messages = storage.message_ids(session.id)
    milliseconds = max([session.time.updated, *map(storage.last_changed, messages[-2:])])
    # `opencode run` has nobody to ask.
    cannot_ask = Permission("question", "deny") in (session.permission or ())
    return Transcript(
        agent="opencode",
        id=session.id,
        path=os.path.abspath(path),
        cwd=session.directory,
        modified=milliseconds / 1000,
        size=len(messages),
        headless=bool(session.parent) or cannot_ask,
    )
