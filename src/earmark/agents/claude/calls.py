"""Finding the session that made a tool call. The call is in its transcript before a server gets it."""

import time
from pathlib import Path

from earmark.agents.claude.sessions import home
from earmark.agents.folders import read_end
from earmark.model.limits import MIB

_TRANSCRIPTS_SEARCHED = 50
_TAIL_BYTES = 4 * MIB
_WAITS = (0, 0.2, 0.5, 1)  # Claude Code writes its records in batches.


def session_that_called(call_id: str) -> str | None:
    """Return the id of the session that made a call. A subagent's call counts as its parent's."""
    # As the id of a call, not quoted inside another session's tool output.
    needles = [f'"id":{space}"{call_id}"'.encode(errors="replace") for space in ("", " ")]
    projects = home() / "projects"
    for wait in _WAITS:
        time.sleep(wait)
        files = [*projects.glob("*/*.jsonl"), *projects.glob("*/*/subagents/**/*.jsonl")]
        for file in sorted(files, key=_modified, reverse=True)[:_TRANSCRIPTS_SEARCHED]:
            tail = read_end(file, _TAIL_BYTES)
            if any(needle in tail for needle in needles):
                return file.relative_to(projects).parts[1].removesuffix(".jsonl")
    return None


def _modified(file: Path) -> float:
    try:
        return file.stat().st_mtime
    except OSError:
        return 0
