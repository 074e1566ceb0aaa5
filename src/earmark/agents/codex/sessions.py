"""Finding Codex's rollouts: `sessions/Y/M/D/rollout-<time>-<id>.jsonl`, compressed or archived too."""

import heapq
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from msgspec import UNSET, Raw, Struct, UnsetType
from msgspec.structs import replace

from earmark.agents.codex import CALLER_VARIABLE
from earmark.agents.decoding import NULL, decode, decode_text
from earmark.agents.folders import (
    FolderSet,
    agent_folder,
    file_transcript,
    list_folder,
    one_per_session,
    path_spellings,
    read_start,
)
from earmark.agents.jsonl import read_first_records
from earmark.model.errors import Warn
from earmark.model.sessions import Transcript

_ROLLOUT_FOLDERS = ("sessions", "archived_sessions")
_ID_LENGTH = 36
_CWD = rb'"cwd": ?("(?:[^"\\]|\\.)*")'
_OLD_CWD = r"<cwd>([^<\n]+)</cwd>|Current working directory: (.+)"
# Where a command ran or a patch applied. Both stand inside a JSON string, so quotes are escaped.
_WORKED_IN = (
    rb"""workdir\\?"?: ?\\?["']([^"'\\]+)""",
    rb"\*\*\* (?:Add|Update) File: ([^\"\\]+)/",
)
_RECENT_ROLLOUTS = 20
_END_LENGTH = 128 * 1024
_HELPER_THREADS = ("guardian_review", "memory_consolidation")
_PROGRAMS = ("codex_exec", "codex_sdk_ts", "codex_python_sdk", "Claude Code")


class _Meta(Struct):
    id: str = ""
    cwd: str = ""
    source: Any = ""
    thread_source: Any = ""
    originator: Any = ""


class _Header(Struct):
    type: str = ""
    payload: _Meta | None = None
    # The first rollouts had no envelope: a header, and then bare items.
    id: str | None = None
    timestamp: str = ""
    instructions: str | UnsetType | None = UNSET
    content: Raw = NULL


def home() -> Path:
    return agent_folder("CODEX_HOME", ".codex")


def sessions_under(folders: Sequence[Path], warn: Warn = lambda _: None) -> Iterator[Transcript]:
    """Yield the sessions that started in the folders, and those that have come to work there."""
    wanted = FolderSet(folders)
    indexed = _indexed_folders()
    candidates, elsewhere = [], {}
    for path in _list_rollouts(home()):
        latest = indexed.get(_session_id(path), "") if indexed else ""
        # A compressed rollout is ten times as slow to open, so for that the index is enough.
        folder = latest if latest and path.endswith(".zst") else _peek_at_folder(path)
        if not folder or folder in wanted or latest in wanted:
            candidates.append(_read_header(path, subagents=False))
        elif not path.endswith(".zst"):
            elsewhere[path] = latest or folder
    moved = {}
    for path in heapq.nlargest(_RECENT_ROLLOUTS, elsewhere, key=_modified):
        folder = _last_worked_in(path, elsewhere[path], folders)
        if folder in wanted and (session := _read_header(path, subagents=False)):
            candidates.append(session)
            moved[session.id] = folder
    for session in _latest_rollouts(candidates):
        latest = moved.get(session.id) or indexed.get(session.id, "")
        if latest in wanted:
            yield replace(session, cwd=latest)
        elif session.cwd in wanted:
            yield session


def session_by_id(session_id: str) -> Transcript | None:
    named = (_read_header(path) for path in _list_rollouts(home()) if session_id in os.path.basename(path))
    found = next((session for session in _latest_rollouts(named) if session.id == session_id), None)
    return found and _in_latest_folder(found)


def sessions_in_file(path: Path) -> list[Transcript]:
    session = _read_header(str(path))
    return [_in_latest_folder(session)] if session else []


def was_undone(transcript: Transcript, since: Transcript) -> bool:
    """Return whether the session has moved to another file. An undo starts a new rollout."""
    return _rollout_id(transcript.path) > _rollout_id(since.path)


def calling_session(environ: Mapping[str, str]) -> str | None:
    return environ.get(CALLER_VARIABLE) or None


def home_of(path: str) -> Path | None:
    """Return the Codex home that a rollout is in, if it is in one."""
    return next((folder.parent for folder in Path(path).parents if folder.name in _ROLLOUT_FOLDERS), None)


def find_rollout(rollout_id: str, *, near: str) -> str:
    """Return the path of a rollout in the same home as `near`, or else its folder. Empty if missing."""
    root = home_of(near)
    paths = _list_rollouts(root) if root else (entry.path for entry in list_folder(os.path.dirname(near)))
    return next((path for path in paths if _rollout_id(path) == rollout_id), "")


def _rollout_id(path: str) -> str:
    """Return the id in a rollout's name: the session's, or after an undo a later one. They sort by time."""
    return path.removesuffix(".zst").removesuffix(".jsonl")[-_ID_LENGTH:]


def _session_id(path: str) -> str:
    return _rollout_id(path.rpartition("rollout-")[2].partition("_")[0])


def _latest_rollouts(rollouts: Iterable[Transcript | None]) -> list[Transcript]:
    return one_per_session(rollouts, lambda rollout: (_rollout_id(rollout.path), rollout.modified))


def _list_rollouts(root: Path) -> Iterator[str]:
    folders = [str(root / name) for name in _ROLLOUT_FOLDERS]
    while folders:
        for entry in list_folder(folders.pop()):
            if entry.name.endswith((".jsonl", ".jsonl.zst")):
                yield entry.path
            elif entry.is_dir(follow_symlinks=False):
                folders.append(entry.path)


def _peek_at_folder(path: str) -> str:
    """Return the session's folder if it is early in the first record, before the pages of instructions."""
    match = re.search(_CWD, read_start(path, 1024))
    folder = decode(match[1], str) if match else None
    return folder or ""


def _modified(path: str) -> float:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0


def _in_latest_folder(session: Transcript) -> Transcript:
    """Return a session with the folder that it has moved to, if it has."""
    folder = _turn_folder(_read_end(session.path))
    if not folder and session.size > _END_LENGTH:
        folder = _indexed_folders().get(session.id, "")
    return replace(session, cwd=folder or session.cwd)


def _last_worked_in(path: str, folder: str, wanted: Sequence[Path]) -> str:
    """Return where a session that was in `folder` last worked, going by the end of its rollout."""
    end = _read_end(path)
    folder = _turn_folder(end) or folder
    below = FolderSet([Path(folder)])
    is_above = folder not in FolderSet(wanted) and any(place in below for place in path_spellings(wanted))
    # Codex cannot `cd`. From a folder above the project, it names the project in each call.
    places = [found for pattern in _WORKED_IN for found in re.finditer(pattern, end)] if is_above else []
    if not places:
        return folder
    last = max(places, key=lambda place: place.start())
    return os.path.normpath(os.path.join(folder, last[1].decode(errors="replace")))


def _read_end(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - _END_LENGTH, 0))
            return file.read()
    except OSError:
        return b""


def _turn_folder(records: bytes) -> str:
    """Return the folder of the last turn that starts in these records."""
    start = records.rfind(b'"turn_context"')
    found = re.search(_CWD, records[start:].partition(b"\n")[0]) if start >= 0 else None
    return (found and decode(found[1], str)) or ""


def _indexed_folders() -> dict[str, str]:
    """Return each session's latest folder by its id, from Codex's own index."""
    folders: dict[str, str] = {}
    for index in sorted(home().absolute().glob("state_*.sqlite")):
        import sqlite3

        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(f"{index.as_uri()}?mode=ro", uri=True)) as database,
        ):
            folders.update(database.execute("SELECT id, CAST(cwd AS TEXT) FROM threads"))
    return folders


def _read_header(path: str, *, subagents: bool = True) -> Transcript | None:
    """Return the session that a file's first records describe, or None if they are not Codex's."""
    old_id = bare_id = cwd = ""
    has_items = False
    is_named_rollout = os.path.basename(path).startswith("rollout-")
    for record in read_first_records(path, _Header, 5):
        if record.type == "session_meta" and (meta := record.payload) and meta.id:
            source = meta.source
            is_subagent = isinstance(source, dict) and ("subagent" in source or "internal" in source)
            # Not `subagent`: the app says that of a thread that it hands to the user.
            is_subagent = is_subagent or meta.thread_source in _HELPER_THREADS
            if is_subagent and not subagents:
                return None
            is_scripted = source in ("exec", "mcp") or meta.originator in _PROGRAMS
            headless = is_subagent or is_scripted or str(meta.thread_source).endswith("automation")
            return file_transcript("codex", meta.id, path, meta.cwd, headless=headless)
        if record.id and record.instructions is not UNSET:
            old_id = record.id
        elif record.id and record.timestamp and not record.type:
            bare_id = record.id
        elif not cwd and (found := re.search(_OLD_CWD, decode_text(record.content))):
            cwd = found[1] or found[2]
        has_items = has_items or record.type == "message"
    if not old_id and (has_items or is_named_rollout):
        old_id = bare_id
    if old_id:
        return file_transcript("codex", old_id, path, cwd, headless=False)
    # A header that is damaged, or newer than this program, must not hide the session: the reader warns of it.
    if is_named_rollout and home_of(path) and (cwd := _peek_at_folder(path)):
        return file_transcript("codex", _session_id(path), path, cwd, headless=False)
    return None
