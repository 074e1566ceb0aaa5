"""Finding Gemini CLI's sessions: `tmp/<project>/chats/session-<time>-<start of id>.jsonl`, once `.json`."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from earmark.agents.folders import (
    FolderSet,
    agent_folder,
    file_transcript,
    list_folder,
    one_per_session,
    path_spellings,
    read_start,
)
from earmark.model.sessions import Transcript


def home() -> Path:
    return agent_folder("GEMINI_CLI_HOME", "") / ".gemini"


def sessions_under(folders: Sequence[Path]) -> Iterator[Transcript]:
    wanted = FolderSet(folders)
    found = []
    for project in list_folder(home() / "tmp"):
        root = _project_root(project.path) or _hashed_root(project.name, folders)
        if root in wanted:
            found += [_read_header(path, root, subagents=False) for path in _list_chats(project.path)]
    return iter(_fullest_copies(found))


def session_by_id(session_id: str) -> Transcript | None:
    named = (
        _read_header(path, _project_root(project.path))
        for project in list_folder(home() / "tmp")
        for path in _list_chats(project.path)
        if session_id[:8] in os.path.basename(path)
    )
    return next((session for session in _fullest_copies(named) if session.id == session_id), None)


def sessions_in_file(path: Path) -> list[Transcript]:
    return _fullest_copies([_read_header(str(path), _project_root(str(path.absolute().parent.parent)))])


def was_undone(transcript: Transcript, since: Transcript) -> bool:
    return False


def calling_session(environ: Mapping[str, str]) -> str | None:
    """Return the session's id. Hooks get this variable; the agent's shell does not."""
    return environ.get("GEMINI_SESSION_ID") or None


def _fullest_copies(copies: Iterable[Transcript | None]) -> list[Transcript]:
    """Return one file a session. Resuming leaves a stub with its id, and converts `.json` to `.jsonl`."""
    return one_per_session(copies, lambda copy: (copy.path.endswith(".jsonl"), copy.size))


def _list_chats(project: str) -> list[str]:
    files = list_folder(os.path.join(project, "chats"))
    return [file.path for file in files if file.name.endswith((".json", ".jsonl"))]


def _project_root(project: str) -> str:
    return read_start(os.path.join(project, ".project_root")).decode(errors="replace").strip()


def _hashed_root(name: str, folders: Sequence[Path]) -> str:
    """Return the folder that a project is named after. Older versions record only its SHA-256 hash."""
    if len(name) != 64:
        return ""
    from hashlib import sha256

    for folder in path_spellings(folders):
        if sha256(os.fsencode(folder)).hexdigest() == name:
            return folder
    return ""


def _read_header(path: str, root: str, *, subagents: bool = True) -> Transcript | None:
    """Return the session that a file's header describes, or None if it is not Gemini CLI's."""
    header = read_start(path).partition(b'"messages"')[0].partition(b"}")[0]
    session_id = re.search(rb'"sessionId":\s*"([\w.-]+)"', header)
    is_subagent = re.search(rb'"kind":\s*"subagent"', header) is not None
    if not session_id or b'"projectHash"' not in header or (is_subagent and not subagents):
        return None
    return file_transcript("gemini", session_id[1].decode(), path, root, headless=is_subagent)
