"""Finding Codex's rollouts: `sessions/Y/M/D/rollout-<time>-<id>.jsonl`, compressed or archived too."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import UNSET, Raw, Struct, UnsetType

from earmark.agents.decoding import NULL, decode, text_in
from earmark.agents.folders import Within, agent_folder, entries, file_transcript, newest_copies
from earmark.agents.lines import first_records
from earmark.model.sessions import Transcript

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
    within = Within(folders)
    near = (_session(path, subagents=False) for path in _rollouts() if not _elsewhere(path, within))
    return (session for session in newest_copies(near) if session.cwd in within)


def session_by_id(session_id: str) -> Transcript | None:
    named = (_session(path) for path in _rollouts() if session_id in os.path.basename(path))
    return next((session for session in newest_copies(named) if session.id == session_id), None)


def sessions_in_file(path: Path) -> list[Transcript]:
    return newest_copies([_session(str(path))])


def calling_session(environ: Mapping[str, str]) -> str | None:
    return environ.get("CODEX_THREAD_ID") or None


def _rollouts() -> Iterator[str]:
    folders = [str(home() / "sessions"), str(home() / "archived_sessions")]
    while folders:
        for entry in entries(folders.pop()):
            if entry.name.endswith((".jsonl", ".jsonl.zst")):
                yield entry.path
            elif entry.is_dir(follow_symlinks=False):
                folders.append(entry.path)


def _elsewhere(path: str, within: Within) -> bool:
    """The folder comes early in the first record, long before its pages of instructions."""
    try:
        with open(path, "rb", buffering=0) as file:
            found = re.search(_CWD, file.read(1024))
    except OSError:
        return True
    return found is not None and (decode(found[1], str) or "") not in within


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
