"""Starting Pi."""

from collections.abc import Sequence

from earmark.agents.launching import file_mentions
from earmark.agents.pi.sessions import session_by_id
from earmark.model.sessions import Transcript

HOME_VARIABLES: tuple[str, ...] = ("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR")
SESSION_VARIABLES: tuple[str, ...] = ("PI_CODING_AGENT", "PI_SESSION_ID", "PI_SESSION_FILE")
REOPENS_WITH_PROMPT = True

mentions = file_mentions


def headless(session_id: str | None, arguments: Sequence[str]) -> list[str]:
    return [*arguments, *_reopen(session_id), "--print"]


def interactive(session_id: str | None, arguments: Sequence[str], prompt: str) -> list[str]:
    return [*arguments, *_reopen(session_id), *(["--", prompt] if prompt else [])]


def escape(text: str) -> str:
    return text  # `@` and `/` act only as a prompt's first character, and earmark's tag comes first.


def is_claimed(transcript: Transcript) -> bool:
    return False


def _reopen(session_id: str | None) -> list[str]:
    if not session_id:
        return []
    # By its file, since earmark's id for a session is not always Pi's.
    session = session_by_id(session_id)
    return ["--session", session.path if session else session_id]
