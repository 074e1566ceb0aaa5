"""Finding Gemini CLI's sessions: `tmp/<project>/chats/session-<time>-<start of id>.jsonl`, once `.json`."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from earmark.agents.documents import start_of
from earmark.agents.folders import Within, agent_folder, entries, file_transcript, one_per_session, spellings
from earmark.model.sessions import Transcript


def home() -> Path:
    return agent_folder("GEMINI_CLI_HOME", "") / ".gemini"


def sessions_under(folders: Sequence[Path]) -> Iterator[Transcript]:
    within = Within(folders)
    found = []
    for project in entries(home() / "tmp"):
        root = _root(project.path) or _hashed_root(project.name, folders)
        if root in within:
            found += [_session(path, root, subagents=False) for path in _chats(project.path)]
    return iter(_fullest(found))


def session_by_id(session_id: str) -> Transcript | None:
    named = (
        _session(path, _root(project.path))
        for project in entries(home() / "tmp")
        for path in _chats(project.path)
        if session_id[:8] in os.path.basename(path)
    )
    return next((session for session in _fullest(named) if session.id == session_id), None)


def sessions_in_file(path: Path) -> list[Transcript]:
    return _fullest([_session(str(path), _root(str(path.absolute().parent.parent)))])


def calling_session(environ: Mapping[str, str]) -> str | None:
    """Hooks get this variable; the agent's shell does not."""
    return environ.get("GEMINI_SESSION_ID") or None


def _fullest(copies: Iterable[Transcript | None]) -> list[Transcript]:
    """Resuming a session leaves a stub with the same id, and converts an old `.json` file to lines."""
    return one_per_session(copies, lambda copy: (copy.path.endswith(".jsonl"), copy.size))


def _chats(project: str) -> list[str]:
    files = entries(os.path.join(project, "chats"))
    return [file.path for file in files if file.name.endswith((".json", ".jsonl"))]


def _root(project: str) -> str:
    return start_of(os.path.join(project, ".project_root")).decode(errors="replace").strip()


def _hashed_root(name: str, folders: Sequence[Path]) -> str:
    """Older versions name a project by the hash of its folder, and record the folder nowhere."""
    if len(name) != 64:
        return ""
    from hashlib import sha256

    return next(
        (folder for folder in spellings(folders) if sha256(os.fsencode(folder)).hexdigest() == name), ""
    )


def _session(path: str, root: str, *, subagents: bool = True) -> Transcript | None:
    header = start_of(path).partition(b'"messages"')[0].partition(b"}")[0]
    session_id = re.search(rb'"sessionId":\s*"([\w.-]+)"', header)
    spawned = re.search(rb'"kind":\s*"subagent"', header) is not None
    if not session_id or b'"projectHash"' not in header or (spawned and not subagents):
        return None
    return file_transcript("gemini", session_id[1].decode(), path, root, headless=spawned)
