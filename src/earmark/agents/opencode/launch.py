"""Starting OpenCode."""

from collections.abc import Sequence

from earmark.agents.opencode.storage import open_storage
from earmark.model.sessions import Transcript

HOME_VARIABLES: tuple[str, ...] = ("OPENCODE_DB", "OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR")
SESSION_VARIABLES: tuple[str, ...] = ("OPENCODE", "OPENCODE_PID", "EARMARK_SESSION")
REOPENS_WITH_PROMPT = False  # 1.19 ignores the prompt


def headless(session_id: str | None, arguments: Sequence[str]) -> list[str]:
    return ["run", *arguments, *_reopen(session_id)]


def interactive(session_id: str | None, arguments: Sequence[str], prompt: str) -> list[str]:
    return [*arguments, *_reopen(session_id), *([f"--prompt={prompt}"] if prompt else [])]


def escape(text: str) -> str:
    return text  # Only what is picked in its input box gets attached.


def is_claimed(transcript: Transcript) -> bool:
    return False


def mentions(transcript: Transcript, mark: str) -> bool:
    with open_storage(transcript.path) as storage:
        return storage is not None and any(
            mark in part.text or mark.encode() in bytes(part.state.output)
            for message_id in reversed(storage.message_ids(transcript.id))
            for part in storage.message(message_id).parts
            if part
        )


def _reopen(session_id: str | None) -> list[str]:
    return ["--session", session_id] if session_id else []
