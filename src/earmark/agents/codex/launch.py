"""Starting Codex."""

import re
from collections.abc import Sequence

from earmark.agents.codex.sessions import home
from earmark.agents.launching import file_mentions
from earmark.model.sessions import Transcript
from earmark.system.locks import is_locked

HOME_VARIABLES: tuple[str, ...] = ("CODEX_HOME",)
SESSION_VARIABLES: tuple[str, ...] = ("CODEX_THREAD_ID", "CODEX_SESSION_ID")
REOPENS_WITH_PROMPT = True

mentions = file_mentions


def headless(session_id: str | None, arguments: Sequence[str]) -> list[str]:
    return ["exec", *arguments, "--skip-git-repo-check", *_reopen(session_id), "-"]


def interactive(session_id: str | None, arguments: Sequence[str], prompt: str) -> list[str]:
    return [*arguments, *_reopen(session_id), *(["--", prompt] if prompt else [])]


def escape(text: str) -> str:
    # `$name` runs a skill, even after a backslash. With braces, a shell variable keeps its meaning.
    return re.sub(r"\$(\d*[A-Za-z_]\w*|\d+(?=[-:][A-Za-z]))", r"${\1}", text)


def is_claimed(transcript: Transcript) -> bool:
    # Its daemon keeps the lock for a minute after `/quit`, and nobody else can reopen the session meanwhile.
    return is_locked(str(home() / "thread-writer-locks" / f"{transcript.id}.lock"))


def _reopen(session_id: str | None) -> list[str]:
    return ["resume", session_id] if session_id else []
