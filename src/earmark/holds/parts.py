"""Cutting a long text into parts that an agent lets through to its model whole."""

from bisect import bisect_right

from earmark import agents
from earmark.agents.hooking import Hooks, hooks_of
from earmark.model.sessions import Transcript

_BYTES_PER_LINE = 15


def answer_bytes(caller: Transcript | None) -> int:
    """Return what the calling agent lets through of one tool's answer, as `size_of` counts it."""
    if caller and agents.has(caller.agent, "hooks"):
        return hooks_of(caller.agent).answer_bytes
    return Hooks.answer_bytes


def size_of(text: str) -> int:
    """Return the room that the text takes, in bytes.

    Codex may quote an answer as JSON before it measures it, and OpenCode cuts one at 2,000 lines.
    """
    escapes = sum(map(text.count, '"\\\t'))
    return len(text.encode()) + escapes + _BYTES_PER_LINE * text.count("\n")


def first_part(text: str, room: int) -> str:
    """Return as much of the text as fits. Where it can, the part ends with a whole line or word."""
    lengths = range(1, min(len(text), room) + 1)
    part = text[: bisect_right(lengths, room, key=lambda length: size_of(text[:length]))]
    if part != text:
        for separator in "\n ":
            if (end := part.rfind(separator)) > len(part) // 2:
                return part[: end + 1]
    return part


def split(text: str, room: int) -> list[str]:
    parts = []
    while part := first_part(text, room):
        parts.append(part)
        text = text[len(part) :]
    return parts
