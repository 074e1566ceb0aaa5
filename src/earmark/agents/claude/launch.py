"""Starting Claude Code."""

import re
from collections.abc import Sequence

from earmark.agents.claude.sessions import home
from earmark.agents.launching import file_mentions, is_in_process_files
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

mentions = file_mentions


def headless(session_id: str | None, arguments: Sequence[str]) -> list[str]:
    return [*arguments, "--print", *_reopen(session_id)]


def interactive(session_id: str | None, arguments: Sequence[str], prompt: str) -> list[str]:
    # Without `--`, an option that takes a list would take the prompt too.
    return [*arguments, *_reopen(session_id), *(["--", prompt] if prompt else [])]


def escape(text: str) -> str:
    return re.sub(r"(?<![A-Za-z0-9\\])@", r"\\@", text)  # Inside a word, an `@` attaches nothing.


def is_claimed(transcript: Transcript) -> bool:
    return is_in_process_files(home() / "sessions", transcript.id)


def _reopen(session_id: str | None) -> list[str]:
    return ["--resume", session_id] if session_id else []
