"""Finding OpenCode's sessions, which share one database."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from earmark.agents.folders import FolderSet, agent_folder, list_folder, one_per_session, path_spellings
from earmark.agents.not_understood import NotUnderstood
from earmark.agents.opencode import CALLER_VARIABLE
from earmark.agents.opencode.records import Permission, Session
from earmark.agents.opencode.storage import Storage, open_storage
from earmark.model.errors import Warn
from earmark.model.sessions import Transcript

_SEARCHED_ABOVE = 10  # sessions of the folders above a project, newest first
_SEARCHED_MESSAGES = 50


def sessions_under(folders: Sequence[Path], warn: Warn = lambda _: None) -> Iterator[Transcript]:
    wanted = FolderSet(folders)
    above = {str(parent) for folder in path_spellings(folders) for parent in Path(folder).parents}
    found = []
    for path in _session_files():
        with open_storage(path) as storage:
            if storage is None:
                continue
            for table in storage.unknown_tables():
                warn(NotUnderstood("opencode", f"table {table}"))
            sessions = _sessions(storage, lambda _, folder: folder in wanted or folder in above)
            here = [session for session in sessions if session.directory in wanted]
            others = [session for session in sessions if session.directory not in wanted]
            others.sort(key=lambda session: session.time.updated, reverse=True)
            here += [
                session for session in others[:_SEARCHED_ABOVE] if _last_edit(storage, session) in wanted
            ]
            found += [_transcript(path, storage, session) for session in here]
    return iter(one_per_session(found))


def session_by_id(session_id: str) -> Transcript | None:
    for path in _session_files():
        if found := _read_sessions(path, lambda id, _: id == session_id, subagents=True):
            return found[0]
    return None


def sessions_in_file(path: Path) -> list[Transcript]:
    return _read_sessions(str(path), lambda *_: True, subagents=False)


def was_undone(transcript: Transcript, since: Transcript) -> bool:
    """Return whether an undo may have happened.

    An undo hides messages, and the next prompt deletes them. An older copy has an older time.
    """
    with open_storage(transcript.path) as storage:
        session = storage and storage.session(transcript.id)
    return bool(session and (session.revert or transcript.modified > since.modified))


def calling_session(environ: Mapping[str, str]) -> str | None:
    """Return the id that earmark's plugin sets. OpenCode itself tells its shell nothing."""
    agent, _, session_id = environ.get(CALLER_VARIABLE, "").partition(":")
    return session_id if agent == "opencode" and session_id else None


def databases() -> list[str]:
    folder = _data_folder()
    if chosen := os.environ.get("OPENCODE_DB"):
        return [str(folder / chosen)]
    # Each release channel has its own.
    return [
        file.path
        for file in list_folder(folder)
        if file.name.startswith("opencode") and file.name.endswith(".db")
    ]


def _data_folder() -> Path:
    return agent_folder("XDG_DATA_HOME", ".local/share") / "opencode"


def _session_files() -> list[str]:
    """Return the databases; or if there is none yet, the file that each session had before 1.2."""
    if found := databases():
        return found
    projects = list_folder(_data_folder() / "storage" / "session")
    return [file.path for project in projects for file in list_folder(project.path)]


def _read_sessions(path: str, is_wanted: Callable[[str, str], bool], *, subagents: bool) -> list[Transcript]:
    """Return the sessions in a database or an export that `is_wanted` accepts by their id and folder."""
    with open_storage(path) as storage:
        if storage is None:
            return []
        sessions = _sessions(storage, is_wanted, subagents=subagents)
        return [_transcript(path, storage, session) for session in sessions]


def _sessions(
    storage: Storage, is_wanted: Callable[[str, str], bool], *, subagents: bool = False
) -> list[Session]:
    wanted = [storage.session(id) for id, folder in storage.folders().items() if is_wanted(id, folder or "")]
    return [session for session in wanted if session and (subagents or not session.parent)]


def _last_edit(storage: Storage, session: Session) -> str:
    """Return the path of the file that a session has changed last, if it did so lately."""
    from earmark.agents.opencode.tools import edited_file

    for id in reversed(storage.message_ids(session.id)[-_SEARCHED_MESSAGES:]):
        for part in reversed(storage.message(id).parts):
            if file := part and edited_file(part):
                return os.path.normpath(os.path.join(session.directory, file))
    return ""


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
