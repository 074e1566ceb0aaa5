"""Finding the session that is calling one of earmark's tools.

Qwen Code sends no session with a call, and a hook cannot add one. The id in the server's environment goes
stale at `/clear`, and an editor runs many sessions in one process. But the call is in the transcript.
"""

import time
from contextlib import suppress
from pathlib import Path

import psutil

from earmark.agents.decoding import decode
from earmark.agents.folders import read_end
from earmark.agents.qwen.records import Record
from earmark.agents.qwen.sessions import projects_folder
from earmark.agents.qwen.tools import without_bridge
from earmark.agents.reading import tool_name
from earmark.model.limits import MIB

_WAITS = (0, 0.2, 0.5, 1)  # Qwen Code does not wait for its records to be written.
_RESTART_SECONDS = 60  # A server that had died is started again after the call is recorded.


def session_that_is_calling(started_for: str) -> str | None:
    """Return the session that waits for earmark. Of several, only the one that started this server counts."""
    since = psutil.Process().create_time() - _RESTART_SECONDS
    for wait in _WAITS:
        time.sleep(wait)
        waiting = [file.stem for file in _written_since(since) if _waits_for_earmark(file)]
        if len(waiting) == 1:
            return waiting[0]
        if waiting:
            return started_for if started_for in waiting else None
    return None


def _written_since(since: float) -> list[Path]:
    files = []
    for file in projects_folder().glob("*/chats/*.jsonl"):
        with suppress(OSError):
            if file.stat().st_mtime >= since:
                files.append(file)
    return files


def _waits_for_earmark(file: Path) -> bool:
    """Return whether the session's latest message has a call to earmark with no result yet."""
    answered = set()
    for line in reversed(read_end(file, MIB).splitlines()):
        record = decode(line, Record) or Record()
        if record.type == "tool_result":
            answered |= {part.function_response.id for part in record.parts if part.function_response}
        elif record.type in ("assistant", "user"):
            calls = [without_bridge(part.function_call) for part in record.parts if part.function_call]
            return any(
                tool_name(call.name).startswith("earmark.") for call in calls if call.id not in answered
            )
    return False
