"""Finding Codex's rollouts: `sessions/Y/M/D/rollout-<time>-<id>.jsonl`, compressed or archived too."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from msgspec import UNSET, Raw, Struct, UnsetType

from earmark.agents.decoding import NULL, decode, text_in
from earmark.agents.documents import start_of
from earmark.agents.folders import Within, agent_folder, entries, file_transcript, one_per_session
from earmark.agents.lines import first_records
from earmark.model.sessions import Transcript

_FOLDERS = ("sessions", "archived_sessions")
_ID_LENGTH = 36
_CWD = rb'"cwd": ?("(?:[^"\\]|\\.)*")'
_OLD_CWD = r"<cwd>([^<\n]+)</cwd>|Current working directory: (.+)"


class _Meta(Struct):
    id: str = ""
    cwd: str = ""
    source: Any = ""


class _Head(Struct):
    type: str = ""
    payload: _Meta | None = None
    # The first rollouts had no envelope: a header, and then bare items.
    id: str | None = None
    instructions: str | UnsetType | None = UNSET
    content: Raw = NULL


def home() -> Path:
    return agent_folder("CODEX_HOME", ".codex")


def sessions_under(folders: Sequence[Path]) -> Iterator[Transcript]:
    within, paths = Within(folders), list(_rollouts(home()))
    indexed = _indexed_folders() if any(path.endswith(".zst") for path in paths) else {}
    near = []
    for path in paths:
        folder = indexed.get(_rollout_id(path)) or _folder_of(path)
        if not folder or folder in within:
            near.append(_session(path, subagents=False))
    return (session for session in _latest(near) if session.cwd in within)


def session_by_id(session_id: str) -> Transcript | None:
    named = (_session(path) for path in _rollouts(home()) if session_id in os.path.basename(path))
    return next((session for session in _latest(named) if session.id == session_id), None)


def sessions_in_file(path: Path) -> list[Transcript]:
    return _latest([_session(str(path))])


def calling_session(environ: Mapping[str, str]) -> str | None:
    return environ.get("CODEX_THREAD_ID") or None


def home_of(path: str) -> Path | None:
    return next((folder.parent for folder in Path(path).parents if folder.name in _FOLDERS), None)


def rollout_near(path: str, rollout_id: str) -> str:
    """Another rollout in the same home or, for a file that was copied out of one, beside it."""
    root = home_of(path)
    near = _rollouts(root) if root else (entry.path for entry in entries(os.path.dirname(path)))
    return next((other for other in near if _rollout_id(other) == rollout_id), "")


def _rollout_id(path: str) -> str:
    """The session's id, or after an undo a later one. They sort by time."""
    return path.removesuffix(".zst").removesuffix(".jsonl")[-_ID_LENGTH:]


def _latest(rollouts: Iterable[Transcript | None]) -> list[Transcript]:
    return one_per_session(rollouts, lambda rollout: (_rollout_id(rollout.path), rollout.modified))


def _rollouts(root: Path) -> Iterator[str]:
    folders = [str(root / name) for name in _FOLDERS]
    while folders:
        for entry in entries(folders.pop()):
            if entry.name.endswith((".jsonl", ".jsonl.zst")):
                yield entry.path
            elif entry.is_dir(follow_symlinks=False):
                folders.append(entry.path)


def _folder_of(path: str) -> str:
    """It comes early in the first record, long before the pages of instructions. Empty if it does not."""
    found = re.search(_CWD, start_of(path, 1024))
    return (found and decode(found[1], str)) or ""


def _indexed_folders() -> dict[str, str]:
    """By session id. A compressed rollout is ten times as slow to open, so Codex's index is asked first."""
    import sqlite3

    folders: dict[str, str] = {}
    for index in sorted(home().absolute().glob("state_*.sqlite")):
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(f"{index.as_uri()}?mode=ro", uri=True)) as database,
        ):
            folders.update(database.execute("SELECT id, CAST(cwd AS TEXT) FROM threads"))
    return folders


def _session(path: str, *, subagents: bool = True) -> Transcript | None:
    old_id = cwd = ""
    for record in first_records(path, _Head, 5):
        if record.type == "session_meta" and (meta := record.payload) and meta.id:
            spawned = isinstance(meta.source, dict) and not meta.source.keys().isdisjoint(
                {"subagent", "internal"}
            )
            if spawned and not subagents:
                return None
            return file_transcript(
                "codex", meta.id, path, meta.cwd, headless=spawned or meta.source in ("exec", "mcp")
            )
        if record.id and record.instructions is not UNSET:
            old_id = record.id
        elif not cwd and (found := re.search(_OLD_CWD, text_in(record.content))):
            cwd = found[1] or found[2]
    return file_transcript("codex", old_id, path, cwd, headless=False) if old_id else None
