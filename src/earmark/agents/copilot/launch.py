"""Starting Copilot CLI."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from earmark.agents.launching import file_mentions
from earmark.model.sessions import Transcript

HOME_VARIABLES: tuple[str, ...] = ("COPILOT_HOME",)
SESSION_VARIABLES: tuple[str, ...] = ("COPILOT_CLI", "COPILOT_AGENT_SESSION_ID", "COPILOT_LOADER_PID")
REOPENS_WITH_PROMPT = True
_CLOCK_ERROR_SECONDS = 2

mentions = file_mentions


def headless(session_id: str | None, arguments: Sequence[str]) -> list[str]:
    return [*arguments, *_reopen(session_id)]


def interactive(session_id: str | None, arguments: Sequence[str], prompt: str) -> list[str]:
    return [*arguments, *_reopen(session_id), *([f"--interactive={prompt}"] if prompt else [])]


def escape(text: str) -> str:
    """A word such as `/deploy` runs that skill, anywhere in a prompt. Only the editor attaches an `@path`."""
    return re.sub(r"(?<!\S)/(?=[\w:.-]++(?!/))", r"\\/", text)


def is_claimed(transcript: Transcript) -> bool:
    import psutil

    # A crash leaves the file, and the id may be in use again.
    for lock in Path(transcript.path).parent.glob("inuse.*.lock"):
        with suppress(OSError, ValueError, psutil.Error):
            process = psutil.Process(int(lock.name.split(".")[1]))
            is_its_writer = process.create_time() <= lock.stat().st_mtime + _CLOCK_ERROR_SECONDS
            if is_its_writer and process.status() != psutil.STATUS_ZOMBIE:
                return True
    return False


def _reopen(session_id: str | None) -> list[str]:
    return ["--resume", session_id] if session_id else []
