"""Telling the user's words from what a harness, or earmark itself, put beside them."""

import re
from collections.abc import Iterable
from datetime import datetime

from earmark.model.brief_marks import OPENING, without_briefs
from earmark.model.events import Prompt

RESUME = "earmark-resume"
QUEUED = "earmark-queued"
"""Stands for the command of a prompt in which earmark started an agent with the user's queued messages."""
_OWN_COMMAND = r"\A\[?[/$](?:earmark:)?(earmark-(?:pause|resume|wrapup))\b(?:\]\([^)\n]*\))?"


def without_blocks(text: str, tags: Iterable[str]) -> str:
    """Return the text without those elements. A tag that is never closed is only being talked about."""
    if "</" not in text:
        return text.strip()
    for tag in tags:
        *closed, rest = text.split(f"</{tag}>")
        kept = []
        for piece in closed:
            opening = re.search(rf"<{tag}[ >]", piece)
            kept.append(piece[: opening.start()] if opening else f"{piece}</{tag}>")
        text = "".join(kept) + rest
    return text.strip()


def inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def prompts_in(
    text: str, id: str, at: datetime, *, command: str = "", mid_turn: bool = False
) -> list[Prompt]:
    """Return the prompt, if anything is left of it.

    earmark's skills and briefs become the name of a command.
    """
    text = text.replace("\r\n", "\n").strip()
    command = command.removeprefix("earmark:")
    if "earmark" in text or OPENING in text:
        if typed := re.match(_OWN_COMMAND, text):
            command, text = typed[1], text[typed.end() :].strip()
        skill = re.search(r'<earmark skill="(\w+)">', text)
        own = without_briefs(without_blocks(text, ["earmark"]))
        if own and own != text and text.startswith("<earmark launch="):
            command, text = QUEUED, own
        elif own != text:
            command, text = command or (f"earmark-{skill[1]}" if skill else RESUME), own
    return [Prompt(id, at, text, command, mid_turn)] if text or command else []
