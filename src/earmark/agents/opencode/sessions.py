"""Finding OpenCode's sessions, which share one database."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from earmark.agents.folders import Within, agent_folder, entries, one_per_session
from earmark.agents.opencode.storage import Permission, open_storage
from earmark.model.sessions import Transcript


def sessions_under(folders: Sequence[Path]) -> Iterator[Transcript]:
    within = Within(folders)
    found = (_sessions(path, lambda _, folder: folder in within, subagents=False) for path in databases())
    return iter(one_per_session(session for sessions in found for session in sessions))


def session_by_id(session_id: str) -> Transcript | None:
    found = (_sessions(path, lambda id, _: id == session_id, subagents=True) for path in databases())
    return next((sessions[0] for sessions in found if sessions), None)


def sessions_in_file(path: Path) -> list[Transcript]:
    return _sessions(str(path), lambda *_: True, subagents=False)


def calling_session(environ: Mapping[str, str]) -> str | None:
    """earmark's plugin sets this; OpenCode itself tells its shell nothing."""
    agent, _, session_id = environ.get("EARMARK_SESSION", "").partition(":")
    return session_id if agent == "opencode" and session_id else None


def databases() -> list[str]:
    folder = agent_folder("XDG_DATA_HOME", ".local/share") / "opencode"
    if chosen := os.environ.get("OPENCODE_DB"):
        return [str(folder / chosen)]
    # Each release channel has its own.
    return [
        file.path
        for file in entries(folder)
        if file.name.startswith("opencode") and file.name.endswith(".db")
    ]


def _sessions(path: str, wanted: Callable[[str, str], bool], *, subagents: bool) -> list[Transcript]:
    with open_storage(path) as storage:
        if storage is None:
            return []
        found = []
        for id, folder in storage.folders().items():
            session = storage.session(id) if wanted(id, folder or "") else None
            if session is None or (session.parent and not subagents):
                continue
            messages = storage.message_ids(id)
            # `opencode run` has nobody to ask.
            headless = bool(session.parent) or Permission("question", "deny") in (session.permission or ())
            found.append(
                Transcript(
                    agent="opencode",
                    id=id,
                    path=os.path.abspath(path),
                    cwd=session.directory,
                    modified=max([session.time.updated, *map(storage.changed, messages[-2:])]) / 1000,
                    size=len(messages),
                    headless=headless,
                )
            )
        return found
