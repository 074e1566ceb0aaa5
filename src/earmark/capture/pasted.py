"""Telling what the user typed from what they pasted, which is never a rule."""

import re
from collections.abc import Iterator
from itertools import islice

from earmark.language.cues import cues_in
from earmark.language.passages import Passage, passages
from earmark.language.words import length
from earmark.model.items import Span

# The start of a line that a program wrote, or that is code.
_PRINTED = (
    r"\s*(?:\[?\d{2,4}[-:/]\d\d[-:/]|\[[\w :.-]{1,30}\] |at \S+ ?\(|File \""
    r"|Traceback|\$ |//|/\*|[{}<]|[+-]{3} |@@|E  "
    r"|npm (?:ERR|WARN|warn|error)"
    r"|(?:[\w.]*(?:Error|Exception|Warning)|error|warning|fatal|hint|remote)(?:\[\w+\])?: "
    r"|(?:ERROR|WARN|WARNING|INFO|DEBUG|FAILED|FAIL|FATAL)\b|\S+:\d+:|\S+\.\w+:\d+ [^a-z]|\t| {8})"
)
_OPENING = r'(?m)^(?:"""|<([\w-]{1,40})[^>\n]{0,200}>)'
_CAPITALS = r" *\n\s*([-*\d.) ]{2,4})?[\"“]?(?:[A-Z][a-zA-Z]|\S+\.\w+:\d)"
_POSTSCRIPT = 300
_LOG_LINES = 6
_QUOTATION = 8
_MOST = 400


def typed_and_pasted(text: str) -> tuple[list[Passage], list[Passage]]:
    typed: list[Passage] = []
    pasted: list[Passage] = []
    wrapped = list(_wrapped(text))
    logged: list[int] = []
    pasting_from = -1
    printed = False
    for passage in passages(text)[:_MOST]:
        if not passage.place:
            printed = _is_printed(text, passage)
            logged += [passage.start] * (printed and passage.form == "prose")
        if pasting_from >= 0 and (_is_postscript(text, pasting_from, passage) or _resumes(text, passage)):
            pasting_from = -1
        inside = any(start <= passage.start < end for start, end in wrapped)
        (pasted if printed or inside or pasting_from >= 0 else typed).append(passage)
        if pasting_from < 0 and (_introduces(text, passage) or _changes_hand(text, passage)):
            pasting_from = passage.end
    if len(logged) >= _LOG_LINES:
        # What lies among the lines of a log is the log's too.
        among = [logged[0] < passage.start < logged[-1] for passage in typed]
        pasted += [passage for passage, inside in zip(typed, among, strict=True) if inside]
        typed = [passage for passage, inside in zip(typed, among, strict=True) if not inside]
    return typed, pasted


def _wrapped(text: str) -> Iterator[Span]:
    """Blocks in triple quotes or in a pair of tags."""
    openings = re.finditer(_OPENING, text) if '"""' in text or "</" in text else ()
    end = 0
    for opening in islice(openings, _MOST):
        closing = f"</{opening[1]}>" if opening[1] else '"""'
        if opening.start() >= end and (found := text.find(closing, opening.end())) >= 0:
            end = found + len(closing)
            yield opening.start(), end


def _is_printed(text: str, passage: Passage) -> bool:
    if passage.form != "prose":
        return passage.form != "listed"
    if passage.text[0] in '"“' and length(passage.text) > _QUOTATION and passage.text[1:2].isupper():
        return True
    start = text.rfind("\n", 0, passage.start) + 1
    line = text[start : passage.end]
    marked = (
        not line[:1].isalpha()
        or ":" in line[:60]
        or line[:4].isupper()
        or line.startswith(("at ", "npm", "File"))
    )
    return line.endswith(("{", "};", ");")) or (marked and bool(re.match(_PRINTED, line[:200])))


def _introduces(text: str, passage: Passage) -> bool:
    """Whether all that follows is someone else's. A fence or a quotation shows its own end."""
    if not passage.text.endswith((":", "：")):
        return False
    cues = cues_in(passage.text)
    marked = text[passage.end : passage.end + 50].lstrip().startswith(("```", ">", '"""', "<"))
    return "pastes" in cues and "charter" not in cues and not marked


def _changes_hand(text: str, passage: Passage) -> bool:
    """Whether someone who types in lower case says that they bring something, and capitals follow."""
    if not text[0].islower() or not (following := re.match(_CAPITALS, text[passage.end : passage.end + 200])):
        return False
    cues = cues_in(text[: passage.end][-400:])
    return "charter" not in cues and ("brings" in cues or (passage.text.endswith(":") and not following[1]))


def _resumes(text: str, passage: Passage) -> bool:
    """Whether a user who types in lower case has the last paragraph again."""
    opens = text[passage.start - 2 : passage.start] == "\n\n" and "\n\n" not in text[passage.start :].rstrip()
    return opens and text[0].islower() and passage.text[0].islower() and not _is_printed(text, passage)


def _is_postscript(text: str, pasting_from: int, passage: Passage) -> bool:
    """Whether the passage is in a short last paragraph that the user added under what they pasted."""
    if len(text) - passage.start > _POSTSCRIPT:
        return False
    last = text.rstrip().rfind("\n\n")
    if passage.start < last or not text[pasting_from : max(last, 0)].strip():
        return False
    if "://" in text[pasting_from:].split(None, 1)[0]:
        return True
    return not cues_in(text[last:]) & {"forbid", "require"} or bool(
        re.match(_PRINTED, text[pasting_from:].lstrip("\n"))
    )
