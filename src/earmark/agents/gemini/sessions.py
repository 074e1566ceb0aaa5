"""Finding Gemini CLI's sessions: `tmp/<project>/chats/session-<time>-<start of id>.jsonl`, once `.json`."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from earmark.agents.decoding import decode
from earmark.agents.folders import (
    FolderSet,
    agent_folder,
    file_transcript,
    list_folder,
    path_spellings,
    read_end,
    read_start,
)
from earmark.agents.gemini import CALLER_VARIABLE
from earmark.agents.not_understood import NotUnderstood
from earmark.model.errors import Warn
from earmark.model.limits import MIB
from earmark.model.sessions import Transcript

_SEARCHED_ABOVE = 10  # sessions of the folders above a project, newest first
_END_BYTES = 256 * 1024
# Inside a string, the quotes would be escaped.
_EDIT = rb'"name":\s*"(?:replace|edit|write_file)",\s*"args":\s*\{'
_EDITED_FILE = rb"(?s)" + _EDIT + rb'.*?"file_path":\s*("(?:[^"\\]|\\.)*")'
_SHARED_ID = "a2a-server"
"""Gemini Code Assist gives every session this id."""


class _Registry(Struct):
    projects: dict[str, str] = {}
    """The name of each project's folder in `tmp`, by its root."""


def home() -> Path:
    return agent_folder("GEMINI_CLI_HOME", "") / ".gemini"


def sessions_under(folders: Sequence[Path], warn: Warn = lambda _: None) -> Iterator[Transcript]:
    wanted, spellings = FolderSet(folders), path_spellings(folders)
    above = {str(parent) for folder in spellings for parent in Path(folder).parents}
    found, found_above, unknown = [], [], []
    for project, known_root in _projects():
        root = known_root or _hashed_root(project, [*spellings, *above])
        if root in wanted:
            for path in _list_chats(project):
                if session := _read_header(path, root):
                    found.append(session)
                elif os.path.basename(path).startswith("session-"):
                    unknown.append(file_transcript("gemini", "", path, root, headless=False))
        elif root in above:
            found_above += [_read_header(path, root) for path in _list_chats(project)]
    last_written = max((session.modified for session in found), default=0)
    if any(file and file.size and file.modified > last_written for file in unknown):
        warn(NotUnderstood("gemini", "file with no known header"))
    worked_here = last_edited_in(wanted, _latest_files(found_above))
    # Only a subagent's session is marked as headless.
    return (session for session in _latest_files(found) + worked_here if not session.headless)


def session_by_id(session_id: str) -> Transcript | None:
    named = (
        _read_header(path, root)
        for project, root in _projects()
        for path in _list_chats(project)
        if session_id[:8] in os.path.basename(path)
    )
    return next((session for session in _latest_files(named) if session.id == session_id), None)


def sessions_in_file(path: Path) -> list[Transcript]:
    project = path.absolute().parent.parent
    root = _project_root(str(project)) or _registered_roots(project.parent.parent).get(project.name, "")
    return _latest_files([_read_header(str(path), root)])


def was_undone(transcript: Transcript, since: Transcript) -> bool:
    return False


def calling_session(environ: Mapping[str, str]) -> str | None:
    """Return the session's id. Hooks get this variable; the agent's shell does not."""
    return environ.get(CALLER_VARIABLE) or None


def earlier_files(transcript: Transcript) -> list[Transcript]:
    """Return the files in which the session began, oldest first. Some versions start one at a compaction."""
    folder, name = os.path.split(transcript.path)
    if os.path.basename(folder) != "chats" or transcript.id == _SHARED_ID:
        return []
    named = [
        _read_header(path, transcript.cwd)
        for path in _list_chats(os.path.dirname(folder))
        if transcript.id[:8] in os.path.basename(path) and Path(path).stem != Path(name).stem
    ]
    earlier = [
        file
        for file in _fullest_copies(named)
        if file.id == transcript.id and file.modified <= transcript.modified and _has_conversation(file)
    ]
    return sorted(earlier, key=lambda file: (file.modified, file.path))


def _latest_files(files: Iterable[Transcript | None]) -> list[Transcript]:
    """Return the file in which each session goes on. Resuming leaves a later one, with nothing said in it."""
    by_id: dict[str, list[Transcript]] = {}
    for file in _fullest_copies(files):
        by_id.setdefault(file.id, []).append(file)
    return [
        same[0] if len(same) == 1 else max(same, key=lambda f: (_has_conversation(f), f.modified, f.path))
        for same in by_id.values()
    ]


def _fullest_copies(files: Iterable[Transcript | None]) -> list[Transcript]:
    """Return one copy of each file. Upgrades convert `.json` to `.jsonl`, and copy a project's folder."""
    ranked = sorted(filter(None, files), key=lambda file: (file.path.endswith(".jsonl"), file.size))
    return list(
        {(file.id, os.path.basename(file.path).partition(".json")[0]): file for file in ranked}.values()
    )


def _has_conversation(file: Transcript) -> bool:
    start = read_start(file.path, MIB)
    messages = len(re.findall(rb'"type":\s*"(?:user|gemini)"', start))
    return messages > start.count(b"<session_context>")


def last_edited_in(wanted: FolderSet, sessions: Iterable[Transcript]) -> list[Transcript]:
    """Return those of the newest sessions whose last edit was in one of the folders."""
    newest = sorted(sessions, key=lambda session: session.modified, reverse=True)
    return [session for session in newest[:_SEARCHED_ABOVE] if _last_edit(session) in wanted]


def _last_edit(session: Transcript) -> str:
    """Return the path of the file that a session has changed last, if it did so lately."""
    edited = re.findall(_EDITED_FILE, read_end(session.path, _END_BYTES))
    file = decode(edited[-1], str) if edited else None
    return os.path.normpath(os.path.join(session.cwd, file)) if file else ""


def _projects() -> Iterator[tuple[str, str]]:
    """Yield each project's folder of sessions, and its root if that is recorded."""
    # The macOS sandbox may not write to the usual place.
    for folder in (home(), home().parent / ".cache" / ".gemini"):
        registered = _registered_roots(folder)
        for project in list_folder(folder / "tmp"):
            yield project.path, _project_root(project.path) or registered.get(project.name, "")


def _registered_roots(folder: Path) -> dict[str, str]:
    path = folder / "projects.json"
    registry = decode(read_start(path, MIB), _Registry) or _Registry()
    return {name: root for root, name in registry.projects.items()}


def _list_chats(project: str) -> list[str]:
    files = list_folder(os.path.join(project, "chats"))
    return [file.path for file in files if file.name.endswith((".json", ".jsonl"))]


def _project_root(project: str) -> str:
    return read_start(os.path.join(project, ".project_root")).decode(errors="replace").strip()


def _hashed_root(project: str, folders: Sequence[str]) -> str:
    """Return the folder whose SHA-256 hash names a project, as in older versions, or is in its sessions."""
    hashes = os.fsencode(os.path.basename(project))
    if len(hashes) != 64:
        chats = _list_chats(project)
        if not chats:
            return ""
        hashes = read_start(chats[0]).partition(b'"messages"')[0].partition(b"}")[0]
    from hashlib import sha256

    for folder in folders:
        if sha256(os.fsencode(folder)).hexdigest().encode() in hashes:
            return folder
    return ""


def _read_header(path: str, root: str) -> Transcript | None:
    """Return the session that a file's header describes, or None if it is not Gemini CLI's."""
    header = read_start(path).partition(b'"messages"')[0].partition(b"}")[0]
    session_id = re.search(rb'"sessionId":\s*"([\w.-]+)"', header)
    is_subagent = re.search(rb'"kind":\s*"subagent"', header) is not None
    if not session_id or b'"projectHash"' not in header:
        return None
    return file_transcript("gemini", session_id[1].decode(), path, root, headless=is_subagent)
