"""Finding Claude Code's sessions: `projects/<folder, with dashes>/<id>.jsonl`."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from msgspec import Raw, Struct
from msgspec.structs import replace

from earmark.agents.claude import CALLER_VARIABLE
from earmark.agents.claude.unknown import BOOKKEEPING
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
from earmark.agents.jsonl import read_first_records
from earmark.agents.not_understood import NotUnderstood
from earmark.model.errors import Warn
from earmark.model.sessions import Transcript

_NAME_LENGTH = 200  # Claude Code cuts a longer name here, and adds a hash.
_HEADER_LINES = 500
_END_BYTES = 256 * 1024
_SEARCHED_ABOVE = 30  # sessions of the folders above a project, newest first
_TITLE_TYPES = ("summary", "ai-title", "custom-title")
# Inside a string, the quotes would be escaped.
_EDIT = rb'"name": ?"(?:Edit|MultiEdit|Write|NotebookEdit)", ?"input"'
_STRING = rb'("(?:[^"\\\n]|\\.)*")'
_EDITED_FILE = _EDIT + rb'.*?"(?:file|notebook)_path": ?' + _STRING
_FOLDER = rb'"(cwd|relocatedCwd)": ?' + _STRING
_BY_A_PERSON = rb'"origin": ?\{"kind": ?"human"|' + _EDIT
_IN_A_TERMINAL = rb'"entrypoint": ?"cli"'


class _Header(Struct, rename="camel"):
    type: str = ""
    session_id: str = ""
    cwd: str = ""
    entrypoint: str = ""
    is_sidechain: bool = False
    team_name: str | None = None
    agent_name: str | None = None


class _Type(Struct):
    type: str = ""


class _Lookalike(Struct, rename="camel"):
    """What tells another agent's record, with the same ids and types, from Claude Code's."""

    message: dict[str, Raw] = {}
    system_payload: dict[str, Raw] | None = None


def home() -> Path:
    return agent_folder("CLAUDE_CONFIG_DIR", ".claude")


def sessions_under(folders: Sequence[Path], warn: Warn = lambda _: None) -> Iterator[Transcript]:
    # The name only narrows the search: `a/b` and `a-b` share one. The records say which it was.
    by_name = {folder_name(folder).lower(): folder for folder in path_spellings(folders)}
    parents = [parent for folder in by_name.values() for parent in Path(folder).parents]
    names_above = {folder_name(str(parent)).lower() for parent in parents}
    wanted, prefixes = FolderSet(folders), tuple(by_name)
    found, above, unreadable = [], [], []
    for project in list_folder(home() / "projects"):
        name = project.name.lower()
        if name.startswith(prefixes) or _is_named_by_hand(project.name):
            for file in _list_transcripts(project.path):
                session = _read_header(file.path, _session_id(file), name)
                if not session or not session.cwd:
                    if name.startswith(prefixes):
                        unreadable.append(file)
                elif name in by_name and _was_renamed(session.cwd, name):
                    found.append(replace(session, cwd=by_name[name]))
                else:
                    found.append(session)
        elif name in names_above:
            above += _list_transcripts(project.path)

    found = one_per_session(found)
    inside = {cwd for cwd in {session.cwd for session in found} if cwd in wanted}
    sessions = {session.id: session for session in found if session.cwd in inside}
    for session in _sessions_from_above(above, folders):
        sessions.setdefault(session.id, session)
    newest = max((session.modified for session in sessions.values()), default=0)
    for file in unreadable:
        if _modified(file) > newest and _may_hold_conversation(file.path):
            warn(NotUnderstood("claude", "transcript that names no session or folder"))
    return iter(sessions.values())


def session_by_id(session_id: str) -> Transcript | None:
    if not re.fullmatch(r"[\w-]+", session_id):
        return None
    projects = list_folder(home() / "projects")
    paths = [os.path.join(project.path, f"{session_id}.jsonl") for project in projects]
    copies = (_read_header(path, session_id) for path in paths if os.path.isfile(path))
    # After a move, Claude Code may still write a title into a file in the old place.
    found = one_per_session(copies, rank=lambda copy: (bool(copy.cwd), copy.modified))
    return found[0] if found else None


def sessions_in_file(path: Path) -> list[Transcript]:
    if any(map(_is_lookalike, read_first_records(str(path), _Lookalike, 1))):
        return []
    # A forked session starts with records that bear its parent's id; its own is the file's name.
    named = re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", path.stem)
    session = _read_header(str(path), path.stem if named else "")
    return [session] if session else []


def was_undone(transcript: Transcript, since: Transcript) -> bool:
    return False


def calling_session(environ: Mapping[str, str]) -> str | None:
    return environ.get(CALLER_VARIABLE) or None


def folder_name(folder: str) -> str:
    """Return the name under `projects/` that Claude Code gives a folder."""
    name = re.sub(r"[^A-Za-z0-9]", _dashes, folder.removeprefix("\\\\?\\"))
    return name[:_NAME_LENGTH]


def _dashes(character: re.Match[str]) -> str:
    # JavaScript counts a character outside the basic plane as two.
    return "--" if ord(character[0]) > 0xFFFF else "-"


def _read_header(path: str, session_id: str, project_name: str = "") -> Transcript | None:
    """Return the session that a file's first records describe, or None if they are not Claude Code's."""
    header = None
    for record in read_first_records(path, _Header, _HEADER_LINES):
        if record.session_id and record.type:
            header = record
            if record.cwd:
                break
    if header is None:
        return None
    cwd = header.cwd
    project_name = project_name or _project_name(path)
    if cwd and not _is_filed_under(project_name, cwd):
        moved = _moved_to(path)
        # Once its worktree is deleted, a session is the main folder's again.
        if moved and (os.path.isdir(moved) or not os.path.isdir(cwd)):
            cwd = moved
    return file_transcript(
        "claude", session_id or header.session_id, path, cwd, headless=_is_headless(header, path)
    )


def _is_lookalike(record: _Lookalike) -> bool:
    return "parts" in record.message or record.system_payload is not None


def _is_headless(header: _Header, path: str) -> bool:
    """Return whether a program ran the session for itself."""
    if header.is_sidechain or (header.team_name and header.agent_name):
        return True
    if not header.entrypoint.startswith("sdk"):
        return False
    end = read_end(path, _END_BYTES)
    if re.search(_IN_A_TERMINAL, end):
        return False  # Somebody has reopened it.
    # Chat front ends use the Agent SDKs too. Helpers that take notes or write titles change no file.
    return header.entrypoint == "sdk-cli" or not re.search(_BY_A_PERSON, end)


def _moved_to(path: str) -> str:
    """Return the folder that `/cd` or a worktree has moved a session to. Old records keep the old one."""
    project_name = _project_name(path)
    for key, quoted in reversed(re.findall(_FOLDER, read_end(path, _END_BYTES))):
        folder = decode(quoted, str) or ""
        if key == b"relocatedCwd" or _is_filed_under(project_name, folder):
            return folder
    return ""


def _sessions_from_above(files: list[os.DirEntry[str]], folders: Sequence[Path]) -> Iterator[Transcript]:
    """Yield those of the newest files' sessions that did their latest work in one of the folders."""
    wanted = FolderSet(folders)
    names = [os.fsencode(os.path.basename(folder)) for folder in path_spellings(folders)]
    for file in sorted(files, key=_modified, reverse=True)[:_SEARCHED_ABOVE]:
        end = read_end(file.path, _END_BYTES)
        if not any(name in end or not name.isascii() for name in names):
            continue  # Most never name the folder, which is quick to see.
        worked_here = _last_worked_in(end, _project_name(file.path), wanted)
        if worked_here and (session := _read_header(file.path, _session_id(file))):
            yield session


def _last_worked_in(records: bytes, project_name: str, wanted: FolderSet) -> bool:
    """Return whether the last file that a session edited, or the last folder that it entered, is wanted."""
    for line in reversed(records.splitlines()):
        edited = re.search(_EDITED_FILE, line)
        if edited and (file := decode(edited[1], str)) and not _is_own_file(file):
            return file in wanted
        for _, quoted in re.findall(_FOLDER, line)[-1:]:
            folder = decode(quoted, str)
            if folder and not _is_filed_under(project_name, folder):
                return folder in wanted
    return False


def _is_own_file(file: str) -> bool:
    """Return whether it is one of Claude Code's plans or memories, which say nothing of where it works."""
    return file.startswith(str(home()) + os.sep)


def _project_name(path: str) -> str:
    return os.path.basename(os.path.dirname(path))


@lru_cache
def _is_filed_under(project_name: str, folder: str) -> bool:
    return project_name[:_NAME_LENGTH].lower() == folder_name(folder).lower()


def _is_named_by_hand(project_name: str) -> bool:
    """Return whether `CLAUDE_CODE_PROJECT_DIR_NAME` gave the name. A path's starts with a dash or a drive."""
    looks_like_path = project_name.startswith("-") or project_name[1:3] == "--"
    return not looks_like_path or project_name == os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME")


def _was_renamed(folder: str, project_name: str) -> bool:
    """Return whether a session's folder is gone, and the user has filed the session under its new name."""
    return not _is_filed_under(project_name, folder) and not os.path.isdir(folder)


def _may_hold_conversation(path: str) -> bool:
    """Return whether a file has more than the titles and bookkeeping that an unused session leaves."""
    if not os.access(path, os.R_OK):
        return True
    types = {record.type for record in read_first_records(path, _Type, _HEADER_LINES)}
    return bool(types - BOOKKEEPING - {*_TITLE_TYPES, "queue-operation"})


def _list_transcripts(folder: str) -> list[os.DirEntry[str]]:
    files = list_folder(folder)
    return [file for file in files if file.name.endswith(".jsonl") and not file.name.startswith("agent-")]


def _session_id(file: os.DirEntry[str]) -> str:
    # A copy that Claude Code has set aside is `<id>.orphaned-<time>.jsonl`.
    return file.name.partition(".")[0]


def _modified(file: os.DirEntry[str]) -> float:
    try:
        return file.stat().st_mtime
    except OSError:
        return 0
