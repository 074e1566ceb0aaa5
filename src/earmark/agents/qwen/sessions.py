"""Finding Qwen Code's sessions: `projects/<folder, with dashes>/chats/<id>.jsonl`."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Raw, Struct

from earmark.agents.claude.sessions import folder_name
from earmark.agents.decoding import decode
from earmark.agents.folders import (
    FolderSet,
    agent_folder,
    file_transcript,
    list_folder,
    one_per_session,
    path_spellings,
    read_end,
)
from earmark.agents.gemini.sessions import last_edited_in
from earmark.agents.jsonl import read_first_records
from earmark.agents.not_understood import NotUnderstood
from earmark.agents.qwen import CALLER_VARIABLE
from earmark.model.errors import Warn
from earmark.model.sessions import Transcript

_CHAT_FOLDERS = ("chats", os.path.join("chats", "archive"))
_CHAT_NAME = r"[0-9a-f-]{32,36}\.jsonl"  # Other logs lie beside them.
_HEADER_LINES = 50
_END_BYTES = 256 * 1024
_FOLDER = rb'"cwd": ?("(?:[^"\\\n]|\\.)*")'  # Inside a string, the quotes would be escaped.


class _Header(Struct, rename="camel"):
    session_id: str
    cwd: str
    type: str
    subtype: str = ""
    provenance: str = ""
    is_sidechain: bool = False
    message: dict[str, Raw] = {}
    system_payload: dict[str, Raw] | None = None


def home() -> Path:
    return agent_folder("QWEN_HOME", ".qwen")


def sessions_under(folders: Sequence[Path], warn: Warn = lambda _: None) -> Iterator[Transcript]:
    projects = _projects()
    if not projects:
        return iter(())
    # The name only narrows the search: `a/b` and `a-b` share one. The records say which it was.
    wanted, spellings = FolderSet(folders), path_spellings(folders)
    prefixes = tuple(map(_project_name, spellings))
    names_above = {_project_name(str(parent)) for folder in spellings for parent in Path(folder).parents}
    found, above, unknown = [], [], []
    for project in projects:
        if project.name.lower().startswith(prefixes):
            for path in _list_chats(project.path):
                if session := _read_header(path):
                    found.append(session)
                else:
                    unknown.append(file_transcript("qwen", "", path, "", headless=False))
        elif project.name.lower() in names_above:
            above += _list_chats(project.path)
    here = [session for session in found if session.cwd in wanted]
    last_written = max((session.modified for session in here), default=0)
    if any(file and file.size and file.modified > last_written for file in unknown):
        warn(NotUnderstood("qwen", "transcript that names no session or folder"))
    worked_here = last_edited_in(wanted, filter(None, map(_read_header, above)))
    return iter(one_per_session(here + worked_here))


def session_by_id(session_id: str) -> Transcript | None:
    if not re.fullmatch(r"[\w-]+", session_id):
        return None
    paths = [
        os.path.join(project.path, chats, f"{session_id}.jsonl")
        for project in _projects()
        for chats in _CHAT_FOLDERS
    ]
    found = one_per_session(_read_header(path) for path in paths if os.path.isfile(path))
    return found[0] if found else None


def sessions_in_file(path: Path) -> list[Transcript]:
    session = _read_header(str(path))
    return [session] if session else []


def was_undone(transcript: Transcript, since: Transcript) -> bool:
    return False


def calling_session(environ: Mapping[str, str]) -> str | None:
    return environ.get(CALLER_VARIABLE) or None


def projects_folder() -> Path:
    moved = os.environ.get("QWEN_RUNTIME_DIR")
    return (Path(moved).expanduser() if moved else home()) / "projects"


def _projects() -> list[os.DirEntry[str]]:
    return list_folder(projects_folder())


def _project_name(folder: str) -> str:
    return folder_name(folder).lower()  # Qwen Code took Claude Code's rule, but lowers the case on Windows.


def _list_chats(project: str) -> list[str]:
    files = [file for chats in _CHAT_FOLDERS for file in list_folder(os.path.join(project, chats))]
    return [file.path for file in files if re.fullmatch(_CHAT_NAME, file.name)]


def _read_header(path: str) -> Transcript | None:
    """Return the session that a file's first records describe, or None if they are not Qwen Code's."""
    records = read_first_records(path, _Header, _HEADER_LINES)
    first = next(records, None)
    # Claude Code's records have the same ids and types, but neither of these.
    if first is None or ("parts" not in first.message and first.system_payload is None):
        return None
    headless = first.is_sidechain or _is_headless(path, first, records)
    return file_transcript(
        "qwen", first.session_id, path, _current_folder(path, first.cwd), headless=headless
    )


def _is_headless(path: str, first: _Header, others: Iterator[_Header]) -> bool:
    """Return whether a script ran the session. No record says so, but only a person can rewind files."""
    is_old_version = not first.provenance
    if is_old_version or os.path.exists(path.removesuffix(".jsonl") + ".runtime.json"):
        return False  # A terminal leaves that file, unless the session ends in a `/clear`.
    for record in others:
        if record.subtype == "file_history_snapshot":
            return False
        if record.type == "assistant":
            break
    return True


def _current_folder(path: str, started_in: str) -> str:
    """Return the folder that a session is in now. `/cd` moves its file; old records keep the old folder."""
    project = os.path.dirname(path).removesuffix(os.sep + "archive").removesuffix(os.sep + "chats")
    filed_under = _project_name(os.path.basename(project))
    if _project_name(started_in) != filed_under:
        for quoted in reversed(re.findall(_FOLDER, read_end(path, _END_BYTES))):
            folder = decode(quoted, str) or ""
            if _project_name(folder) == filed_under:
                return folder
    return started_in
