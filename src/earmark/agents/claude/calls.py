"""Finding the session that made a tool call. The call is in its transcript before a server gets it."""

import os
import time
from pathlib import Path

from earmark.agents.claude.sessions import home
from earmark.model.limits import MIB

_TRANSCRIPTS_SEARCHED = 50
_TAIL = 4 * MIB
_WAITS = (0, 0.2, 0.5, 1)  # Claude Code writes its records in batches.


def session_that_called(call_id: str) -> str | None:
    """For a subagent's call, the session that started the subagent."""
    # As the id of a call, not quoted inside another session's tool output.
    marks = [f'"id":{space}"{call_id}"'.encode(errors="replace") for space in ("", " ")]
    projects = home() / "projects"
    for wait in _WAITS:
        time.sleep(wait)
        files = [*projects.glob("*/*.jsonl"), *projects.glob("*/*/subagents/**/*.jsonl")]
        for file in sorted(files, key=_modified, reverse=True)[:_TRANSCRIPTS_SEARCHED]:
            tail = _tail(file)
            if any(mark in tail for mark in marks):
                return file.relative_to(projects).parts[1].removesuffix(".jsonl")
    return None


def _modified(file: Path) -> float:
    try:
        return file.stat().st_mtime
    except OSError:
        return 0


def _tail(file: Path) -> bytes:
    try:
        with file.open("rb") as opened:
            opened.seek(max(0, os.fstat(opened.fileno()).st_size - _TAIL))
            return opened.read()
    except OSError:
        return b""
