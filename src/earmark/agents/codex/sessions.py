"""Finding Codex's rollouts: `sessions/Y/M/D/rollout-<time>-<id>.jsonl`, compressed or archived too."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from msgspec import UNSET, Raw, Struct, UnsetType

from earmark.agents.decoding import NULL, decode, decode_text
from earmark.agents.folders import (
    FolderSet,
    agent_folder,
    file_transcript,
    list_folder,
    one_per_session,
    read_start,
)
from earmark.agents.jsonl import read_first_records
from earmark.model.sessions import Transcript

_ROLLOUT_FOLDERS = ("sessions", "archived_sessions")
_ID_LENGTH = 36
_CWD = rb'"cwd": ?("(?:[^"\\]|\\.)*")'
_OLD_CWD = r"<cwd>([^<\n]+)</cwd>|Current working directory: (.+)"


class _Meta(Struct):
    id: str = ""
    cwd: str = ""
    source: Any = ""


class _Header(Struct):
    type: str = ""
    payload: _Meta | None = None
    # The first rollouts had no envelope: a header, and then bare items.
    id: str | None = None
    instructions: str | UnsetType | None = UNSET
    content: Raw = NULL


def home() -> Path:
    return agent_folder("CODEX_HOME", ".codex")


def sessions_under(folders: Sequence[Path]) -> Iterator[Transcript]:
    wanted = FolderSet(folders)
    paths = list(_list_rollouts(home()))
    # A compressed rollout is ten times as slow to open, so Codex's index is asked first.
    indexed = _indexed_folders() if any(path.endswith(".zst") for path in paths) else {}
    candidates = []
    for path in paths:
        folder = indexed.get(_rollout_id(path)) or _peek_at_folder(path)
        if not folder or folder in wanted:
            candidates.append(_read_header(path, subagents=False))
    return (session for session in _latest_rollouts(candidates) if session.cwd in wanted)


def session_by_id(session_id: str) -> Transcript | None:
    named = (_read_header(path) for path in _list_rollouts(home()) if session_id in os.path.basename(path))
    return next((session for session in _latest_rollouts(named) if session.id == session_id), None)


def sessions_in_file(path: Path) -> list[Transcript]:
    return _latest_rollouts([_read_header(str(path))])


def was_undone(transcript: Transcript, since: Transcript) -> bool:
    """An undo starts a new rollout."""
    return _rollout_id(transcript.path) > _rollout_id(since.path)


def calling_session(environ: Mapping[str, str]) -> str | None:
    return environ.get("CODEX_THREAD_ID") or None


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


def _indexed_folders() -> dict[str, str]:
    """Return each session's folder by its id, from Codex's own index."""
    import sqlite3

    folders: dict[str, str] = {}
    for index in sorted(home().absolute().glob("state_*.sqlite")):
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(f"{index.as_uri()}?mode=ro", uri=True)) as database,
        ):
            folders.update(database.execute("SELECT id, CAST(cwd AS TEXT) FROM threads"))
    return folders


def _read_header(path: str, *, subagents: bool = True) -> Transcript | None:
    """Return the session that a file's first records describe, or None if they are not Codex's."""
    old_id = cwd = ""
    for record in read_first_records(path, _Header, 5):
        if record.type == "session_meta" and (meta := record.payload) and meta.id:
            source = meta.source
            is_subagent = isinstance(source, dict) and ("subagent" in source or "internal" in source)
            if is_subagent and not subagents:
                return None
            headless = is_subagent or source in ("exec", "mcp")
            return file_transcript("codex", meta.id, path, meta.cwd, headless=headless)
        if record.id and record.instructions is not UNSET:
            old_id = record.id
        elif not cwd and (found := re.search(_OLD_CWD, decode_text(record.content))):
            cwd = found[1] or found[2]
    return file_transcript("codex", old_id, path, cwd, headless=False) if old_id else None
