"""Starting Gemini CLI."""

import re
from collections.abc import Sequence

from earmark.agents.launching import file_mentions
from earmark.model.sessions import Transcript

HOME_VARIABLES: tuple[str, ...] = ("GEMINI_CLI_HOME",)
SESSION_VARIABLES: tuple[str, ...] = ("GEMINI_CLI", "GEMINI_SESSION_ID")
REOPENS_WITH_PROMPT = False  # 0.72 sends the prompt before it has loaded the session's history

mentions = file_mentions


def headless(session_id: str | None, arguments: Sequence[str]) -> list[str]:
    return [*arguments, *_reopen(session_id)]


def interactive(session_id: str | None, arguments: Sequence[str], prompt: str) -> list[str]:
    return [*arguments, *_reopen(session_id), *([f"--prompt-interactive={prompt}"] if prompt else [])]


def escape(text: str) -> str:
    return re.sub(r"(?<!\\)@", r"\\@", text)


def is_claimed(transcript: Transcript) -> bool:
    return False


def _reopen(session_id: str | None) -> list[str]:
    return ["--resume", session_id] if session_id else []
