"""Finding Claude Code's sessions: `projects/<folder, with dashes>/<id>.jsonl`."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from earmark.agents.folders import (
    FolderSet,
    agent_folder,
    file_transcript,
    list_folder,
    one_per_session,
    path_spellings,
)
from earmark.agents.jsonl import read_first_records
from earmark.model.sessions import Transcript

_NAME_LENGTH = 200  # Claude Code cuts a longer name here, and adds a hash.
_HEADER_LINES = 500


class _Header(Struct, rename="camel"):
    type: str = ""
    session_id: str = ""
    cwd: str = ""
    entrypoint: str = ""
    is_sidechain: bool = False


def home() -> Path:
    return agent_folder("CLAUDE_CONFIG_DIR", ".claude")


def sessions_under(folders: Sequence[Path]) -> Iterator[Transcript]:
    # The name only narrows the search: `a/b` and `a-b` share one. The records say which it was.
    names = tuple(folder_name(folder).lower() for folder in path_spellings(folders))
    found = []
    for project in list_folder(home() / "projects"):
        if not project.name.lower().startswith(names):
            continue
        for file in list_folder(project.path):
            if file.name.endswith(".jsonl") and not file.name.startswith("agent-"):
                found.append(_read_header(file.path, file.name.removesuffix(".jsonl")))
    wanted = FolderSet(folders)
    return (session for session in one_per_session(found) if session.cwd in wanted)


def session_by_id(session_id: str) -> Transcript | None:
    if not re.fullmatch(r"[\w-]+", session_id):
        return None
    projects = list_folder(home() / "projects")
    paths = [os.path.join(project.path, f"{session_id}.jsonl") for project in projects]
    found = one_per_session(_read_header(path, session_id) for path in paths if os.path.isfile(path))
    return found[0] if found else None


def sessions_in_file(path: Path) -> list[Transcript]:
    # A forked session starts with records that bear its parent's id; its own is the file's name.
    named = re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", path.stem)
    session = _read_header(str(path), path.stem if named else "")
    return [session] if session else []


def was_undone(transcript: Transcript, since: Transcript) -> bool:
    return False


def calling_session(environ: Mapping[str, str]) -> str | None:
    return environ.get("CLAUDE_CODE_SESSION_ID") or None


def folder_name(folder: str) -> str:
    """Return the name under `projects/` that Claude Code gives a folder."""
    name = re.sub(r"[^A-Za-z0-9]", _dashes, folder.removeprefix("\\\\?\\"))
    return name[:_NAME_LENGTH]


def _dashes(character: re.Match[str]) -> str:
    # JavaScript counts a character outside the basic plane as two.
    return "--" if ord(character[0]) > 0xFFFF else "-"


def _read_header(path: str, session_id: str) -> Transcript | None:
    """Return the session that a file's first records describe, or None if they are not Claude Code's."""
    header = None
    for record in read_first_records(path, _Header, _HEADER_LINES):
        if record.session_id and record.type:
            header = record
            if record.cwd:
                break
    if header is None:
        return None
    headless = header.is_sidechain or header.entrypoint == "sdk-cli"
    return file_transcript("claude", session_id or header.session_id, path, header.cwd, headless=headless)
