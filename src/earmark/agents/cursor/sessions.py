"""Finding Cursor's agent transcripts: `~/.cursor/projects/FOLDER/agent-transcripts/ID/ID.jsonl`.

FOLDER is the workspace's path, with a hyphen for whatever is no letter or digit.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from earmark.agents.cursor import CALLER_VARIABLE
from earmark.agents.decoding import decode
from earmark.agents.folders import (
    FolderSet,
    agent_folder,
    file_transcript,
    list_folder,
    one_per_session,
    path_spellings,
    read_start,
)
from earmark.model.errors import Warn
from earmark.model.sessions import Transcript

_TRANSCRIPTS = "agent-transcripts"
_FIRST_RECORD = rb'\s*\{\s*"role":\s*"(?:user|assistant)",\s*"message":\s*\{'


def _projects() -> Path:
    return agent_folder("CURSOR_DATA_DIR", ".cursor") / "projects"


def sessions_under(folders: Sequence[Path], warn: Warn = lambda _: None) -> Iterator[Transcript]:
    if not (projects := list_folder(_projects())):
        return
    inside, names = FolderSet(folders), tuple(map(_folder_name, path_spellings(folders)))
    for project in projects:
        if _folder_name(project.name).startswith(names) and (cwd := _workspace(project.path)) in inside:
            listed = list_folder(Path(project.path, _TRANSCRIPTS))
            ids = {entry.name.removesuffix(".jsonl") for entry in listed}
            yield from one_per_session(_transcript(project.path, id, cwd) for id in sorted(ids))


def session_by_id(session_id: str) -> Transcript | None:
    projects = list_folder(_projects())
    if not projects or not re.fullmatch(r"[\w-]+", session_id):
        return None
    holders = [project.path for project in projects if _transcript(project.path, session_id, "")]
    copies = (_transcript(project, session_id, _workspace(project)) for project in holders)
    return next(iter(one_per_session(copies)), None)


def sessions_in_file(path: Path) -> list[Transcript]:
    if not re.match(_FIRST_RECORD, read_start(path)):
        return []
    project = next((folder.parent for folder in path.parents if folder.name == _TRANSCRIPTS), None)
    cwd = _workspace(str(project)) if project else ""
    return list(filter(None, [file_transcript("cursor", path.stem, str(path), cwd, headless=False)]))


def was_undone(transcript: Transcript, since: Transcript) -> bool:
    return False


def calling_session(environ: Mapping[str, str]) -> str | None:
    # A subagent's shell has the subagent's own id, and a user may have switched transcripts off.
    session_id = environ.get(CALLER_VARIABLE)
    return session_id if session_id and session_by_id(session_id) else None


def _transcript(project: str, session_id: str, cwd: str) -> Transcript | None:
    """Return the session's file, which older versions keep without a folder of its own."""
    base = os.path.join(project, _TRANSCRIPTS, session_id)
    paths = (os.path.join(base, f"{session_id}.jsonl"), f"{base}.jsonl")
    found = (file_transcript("cursor", session_id, path, cwd, headless=False) for path in paths)
    return next(filter(None, found), None)


def _folder_name(path: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", path.lower()).strip("-")


def _workspace(project: str) -> str:
    """Return the folder that a project's sessions ran in; nothing if it is gone, or two share the name."""
    trusted = decode(read_start(os.path.join(project, ".workspace-trusted")) or b"{}", dict[str, object])
    if trusted and isinstance(path := trusted.get("workspacePath"), str):
        return path
    # Only the command line leaves that file. For the editor, the name is followed down from the root.
    name, root = _folder_name(os.path.basename(project)), "/"
    if os.name == "nt":
        drive, _, name = name.partition("-")
        root = f"{drive}:\\"
    found = {os.path.realpath(folder): folder for folder in _folders_named(root, name)}
    return found.popitem()[1] if len(found) == 1 else ""


def _folders_named(parent: str, name: str) -> Iterator[str]:
    """Yield each folder below `parent` whose path from there has this name."""
    for entry in list_folder(parent):
        step = _folder_name(entry.name)
        if step and f"{name}-".startswith(f"{step}-") and entry.is_dir():
            yield from [entry.path] if step == name else _folders_named(entry.path, name[len(step) + 1 :])
