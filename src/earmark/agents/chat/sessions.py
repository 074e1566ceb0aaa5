"""A chat file is found only by its path, since no folder is known to hold such files."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from earmark.agents.folders import file_transcript, read_start
from earmark.model.errors import Warn
from earmark.model.sessions import Cursor, Transcript

_SEARCHED_FOR_A_ROLE = 256 * 1024
"""A request's system prompt and tools may come before its messages."""
_SEARCHED_FOR_A_PROMPT = 50


def sessions_under(folders: Sequence[Path], warn: Warn = lambda _: None) -> Iterator[Transcript]:
    return iter(())


def session_by_id(session_id: str) -> Transcript | None:
    return None


def sessions_in_file(path: Path) -> list[Transcript]:
    """Return the file's conversation. One that begins otherwise, written to the same path, is another."""
    from hashlib import sha256
    from itertools import islice

    from msgspec.structs import replace

    from earmark.agents.chat.messages import USER_ROLES, is_json_lines, read_messages
    from earmark.agents.decoding import decode_text

    unnamed = file_transcript("chat", "", str(path), "", headless=False)
    if not unnamed or b'"role"' not in read_start(path, _SEARCHED_FOR_A_ROLE):
        return []
    messages = read_messages(unnamed, Cursor(), lambda _: None)
    for count, message in enumerate(islice(messages, _SEARCHED_FOR_A_PROMPT), 1):
        if message.role in USER_ROLES and (text := decode_text(message.content)):
            session_id = sha256(os.fsencode(unnamed.path) + text.encode()).hexdigest()[:16]
            # A document is rewritten whole, so only a count tells its old messages from its new ones.
            size = unnamed.size if is_json_lines(unnamed.path) else count + sum(1 for _ in messages)
            return [replace(unnamed, id=session_id, size=size)]
    return []


def was_undone(transcript: Transcript, since: Transcript) -> bool:
    return False
