"""Finding Pi's sessions: `sessions/--<folder, with dashes>--/<time>_<id>.jsonl`."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from earmark.agents.decoding import decode
from earmark.agents.folders import (
    FolderSet,
    agent_folder,
    file_transcript,
    list_folder,
    one_per_session,
    path_spellings,
    read_end,
    read_start,
)
from earmark.agents.pi import CALLER_VARIABLE
from earmark.model.errors import Warn
from earmark.model.sessions import Transcript

_UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_COMPARED_LENGTH = 200  # of a folder's name
_START_BYTES, _END_BYTES = 8192, 256 * 1024
_SEARCHED_ABOVE = 20  # sessions of the folders above a project, newest first
# Inside a string, the quotes of these would be escaped.
_STRING = rb'("(?:[^"\\\n]|\\.)*")'
_EDITED_FILE = rb'"name":"(?:edit|write)","arguments":\{.*?"path":' + _STRING
_MODE = b'"customType":"earmark","data":{"headless":'  # extension.js writes it.


def home() -> Path:
    return agent_folder("PI_CODING_AGENT_DIR", ".pi/agent")


def sessions_under(folders: Sequence[Path], warn: Warn = lambda _: None) -> Iterator[Transcript]:
    if not home().is_dir():
        return
    # The name only narrows the search: `a/b` and `a-b` share one. The header says which it was.
    spellings = path_spellings(folders)
    prefixes = tuple(folder_name(folder).rstrip("-")[:_COMPARED_LENGTH].lower() for folder in spellings)
    parents = {str(parent) for folder in spellings for parent in Path(folder).parents}
    names_above = {folder_name(parent).lower() for parent in parents}
    searched = _chosen_folders(folders)
    for entry in list_folder(home() / "sessions"):
        if entry.name.lower().startswith(prefixes) or entry.name.lower() in names_above:
            searched.append(entry.path)

    wanted = FolderSet(folders)
    found = one_per_session(_read_header(path) for folder in searched for path in _list_transcripts(folder))
    yield from (session for session in found if session.cwd in wanted)
    above = [session for session in found if session.cwd in parents and session.cwd not in wanted]
    for session in sorted(above, key=lambda session: session.modified)[-_SEARCHED_ABOVE:]:
        if _last_edited_file(session) in wanted:
            yield session


def session_by_id(session_id: str) -> Transcript | None:
    if not home().is_dir():
        return None
    folders = [*_chosen_folders([Path()]), *(entry.path for entry in list_folder(home() / "sessions"))]
    paths = [path for folder in folders for path in _list_transcripts(folder)]
    paths.append(os.environ.get("PI_SESSION_FILE", ""))  # `--session-dir` may have put it anywhere.
    copies = one_per_session(_read_header(path) for path in paths if path.endswith(f"{session_id}.jsonl"))
    return next((session for session in copies if session.id == session_id), None)


def sessions_in_file(path: Path) -> list[Transcript]:
    session = _read_header(str(path))
    return [session] if session else []


def was_undone(transcript: Transcript, since: Transcript) -> bool:
    return False


def calling_session(environ: Mapping[str, str]) -> str | None:
    session_id, path = environ.get(CALLER_VARIABLE), environ.get("PI_SESSION_FILE")
    return _unique_id(session_id, path) if session_id and path else None


def folder_name(folder: str) -> str:
    """Return the name under `sessions/` that Pi gives a folder."""
    return "--" + re.sub(r"[/\\:]", "-", re.sub(r"^[/\\]", "", folder)) + "--"


def _unique_id(session_id: str, path: str) -> str:
    """Return Pi's id, or else the file's name: two projects may choose the same id with `--session-id`."""
    return session_id if re.fullmatch(_UUID, session_id) else Path(path).stem


def _chosen_folders(projects: Sequence[Path]) -> list[str]:
    """Return the folders that the user has told Pi to keep sessions in. A relative one is in the project."""
    for_all = [os.environ.get("PI_CODING_AGENT_SESSION_DIR", ""), _session_dir_setting(home())]
    return [
        str(project / os.path.expanduser(folder))
        for project in projects
        for folder in (*for_all, _session_dir_setting(project / ".pi"))
        if folder
    ]


def _session_dir_setting(folder: Path) -> str:
    found = re.search(rb'"sessionDir"\s*:\s*' + _STRING, read_start(folder / "settings.json", _END_BYTES))
    return (decode(found[1], str) or "").replace("\0", "") if found else ""


def _list_transcripts(folder: str) -> list[str]:
    return [file.path for file in list_folder(folder) if file.name.endswith(".jsonl")]


def _read_header(path: str) -> Transcript | None:
    """Return the session that a file's first line describes, or None if that is not Pi's."""
    start = read_start(path, _START_BYTES)
    match decode(start.partition(b"\n")[0], dict[str, object]):
        case {"type": "session", "id": str(session_id), "cwd": str(cwd)}:
            headless = _MODE + b"true" in start and _MODE + b"false" not in read_end(path, _END_BYTES)
            return file_transcript("pi", _unique_id(session_id, path), path, cwd, headless=headless)
    return None


def _last_edited_file(session: Transcript) -> str:
    edited = re.findall(_EDITED_FILE, read_end(session.path, _END_BYTES))
    file = decode(edited[-1], str) if edited else None
    return os.path.normpath(os.path.join(session.cwd, file)) if file else ""
