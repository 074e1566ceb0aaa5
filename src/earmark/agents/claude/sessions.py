"""Finding Claude Code's sessions: `projects/<folder, with dashes>/<id>.jsonl`."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from earmark.agents.folders import Within, agent_folder, entries, file_transcript, one_per_session, spellings
from earmark.agents.lines import first_records
from earmark.model.sessions import Transcript

_NAME_LENGTH = 200  # Claude Code cuts a longer name here, and adds a hash.
_HEAD_LINES = 500


class _Head(Struct, rename="camel"):
    type: str = ""
    session_id: str = ""
    cwd: str = ""
    entrypoint: str = ""
    is_sidechain: bool = False


def home() -> Path:
    return agent_folder("CLAUDE_CONFIG_DIR", ".claude")


def sessions_under(folders: Sequence[Path]) -> Iterator[Transcript]:
    # The name only narrows the search: `a/b` and `a-b` share one. The records say which it was.
    names = tuple(folder_name(folder).lower() for folder in spellings(folders))
    within = Within(folders)
    found = (
        _session(file.path, file.name.removesuffix(".jsonl"))
        for project in entries(home() / "projects")
        if project.name.lower().startswith(names)
        for file in entries(project.path)
        if file.name.endswith(".jsonl") and not file.name.startswith("agent-")
    )
    return (session for session in one_per_session(found) if session.cwd in within)


def session_by_id(session_id: str) -> Transcript | None:
    if not re.fullmatch(r"[\w-]+", session_id):
        return None
    paths = (os.path.join(project.path, f"{session_id}.jsonl") for project in entries(home() / "projects"))
    return next(
        iter(one_per_session(_session(path, session_id) for path in paths if os.path.isfile(path))), None
    )


def sessions_in_file(path: Path) -> list[Transcript]:
    # A forked session starts with records that bear its parent's id; its own is the file's name.
    named = re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", path.stem)
    session = _session(str(path), path.stem if named else "")
    return [session] if session else []


def calling_session(environ: Mapping[str, str]) -> str | None:
    return environ.get("CLAUDE_CODE_SESSION_ID") or None


def folder_name(folder: str) -> str:
    """JavaScript counts a character outside the basic plane as two."""
    folder = folder.removeprefix("\\\\?\\")
    return re.sub(r"[^A-Za-z0-9]", lambda found: "--" if ord(found[0]) > 0xFFFF else "-", folder)[
        :_NAME_LENGTH
    ]


def _session(path: str, session_id: str) -> Transcript | None:
    head = None
    for record in first_records(path, _Head, _HEAD_LINES):
        if record.session_id and record.type:
            head = record
            if record.cwd:
                break
    if head is None:
        return None
    headless = head.is_sidechain or head.entrypoint == "sdk-cli"
    return file_transcript("claude", session_id or head.session_id, path, head.cwd, headless=headless)
