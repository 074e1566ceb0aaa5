"""Starting Claude Code."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from earmark.agents.claude.sessions import home
from earmark.agents.launching import file_mentions
from earmark.model.sessions import Transcript

HOME_VARIABLES: tuple[str, ...] = ("CLAUDE_CONFIG_DIR",)
SESSION_VARIABLES: tuple[str, ...] = (
    "CLAUDECODE",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_PROJECT_DIR",
)
REOPENS_WITH_PROMPT = True
_CLOCK_ERROR_SECONDS = 2

mentions = file_mentions


def headless(session_id: str | None, arguments: Sequence[str]) -> list[str]:
    return [*arguments, "--print", *_reopen(session_id)]


def interactive(session_id: str | None, arguments: Sequence[str], prompt: str) -> list[str]:
    # Without `--`, an option that takes a list would take the prompt too.
    return [*arguments, *_reopen(session_id), *(["--", prompt] if prompt else [])]


def escape(text: str) -> str:
    return re.sub(r"(?<![A-Za-z0-9\\])@", r"\\@", text)  # Inside a word, an `@` attaches nothing.


def is_claimed(transcript: Transcript) -> bool:
    import psutil

    # Each process writes `sessions/PID.json`. A crash leaves the file, and the id may be in use again.
    for file in (home() / "sessions").glob("*.json"):
        with suppress(OSError, ValueError, LookupError, TypeError, psutil.Error):
            if json.loads(file.read_bytes())["sessionId"] == transcript.id:
                process = psutil.Process(int(file.stem))
                is_its_writer = process.create_time() <= file.stat().st_mtime + _CLOCK_ERROR_SECONDS
                if is_its_writer and process.status() != psutil.STATUS_ZOMBIE:
                    return True
    return False


def _reopen(session_id: str | None) -> list[str]:
    return ["--resume", session_id] if session_id else []
