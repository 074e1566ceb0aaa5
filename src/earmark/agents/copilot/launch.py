"""Starting Copilot CLI."""

import re
from collections.abc import Sequence
from pathlib import Path

from earmark.agents.launching import file_mentions, is_writer_alive
from earmark.model.sessions import Transcript

HOME_VARIABLES: tuple[str, ...] = ("COPILOT_HOME",)
SESSION_VARIABLES: tuple[str, ...] = ("COPILOT_CLI", "COPILOT_AGENT_SESSION_ID", "COPILOT_LOADER_PID")
REOPENS_WITH_PROMPT = True

mentions = file_mentions


def headless(session_id: str | None, arguments: Sequence[str]) -> list[str]:
    return [*arguments, *_reopen(session_id)]


def interactive(session_id: str | None, arguments: Sequence[str], prompt: str) -> list[str]:
    return [*arguments, *_reopen(session_id), *([f"--interactive={prompt}"] if prompt else [])]


def escape(text: str) -> str:
    # A word such as `/deploy` runs that skill, anywhere in a prompt.
    text = re.sub(r"(?<!\S)/(?=[\w:.-]++(?!/))", r"\\/", text)
    # `@path` attaches a file even after a backslash, so one goes into the path.
    return re.sub(r"(?<![A-Za-z0-9`])@(?=\S)", r"@\\", text)


def is_claimed(transcript: Transcript) -> bool:
    locks = Path(transcript.path).parent.glob("inuse.*.lock")
    return any(is_writer_alive(lock, lock.name.split(".")[1]) for lock in locks)


def _reopen(session_id: str | None) -> list[str]:
    return ["--resume", session_id] if session_id else []
