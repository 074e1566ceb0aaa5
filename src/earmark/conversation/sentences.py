"""Cutting a message into sentences and lines, by punctuation alone."""

import re
from typing import NamedTuple

from earmark.model.messages import Message

_LONGEST = 400
# A full stop ends a sentence unless it follows a list's number or one letter, as in "e.g.".
# The mark comes first in the pattern, since `re` skips to it quickly.
_END = re.compile(r"[.!?。！？](?:(?<=[。！？])|(?<![\s.(]\w\.)(?<!^\d\.)(?<!^\d\d\.)[\"')*`]{0,2}(?= ))")
_FENCE = ("```", "~~~")
_ENDING_LENGTH = 240
_OPTION = re.compile(r"\W*(?:\d|[A-Da-d])[.)]\W")
_OPTIONS_LENGTH = 700


class Sentence(NamedTuple):
    start: int
    end: int
    text: str
    is_code: bool


def sentences_of(message: Message) -> list[Sentence]:
    """Return them in order. A line of a code block or a table is one sentence."""
    found: list[Sentence] = []
    for offset, text in message.pieces:
        in_code = False
        for line in text.split("\n"):
            is_fence = line.lstrip().startswith(_FENCE)
            if line.strip():
                is_whole = in_code or is_fence or line.startswith(("|", "#"))
                ends = [] if is_whole else [end.end() for end in _END.finditer(line)]
                _add_line(found, offset, line, [*ends, len(line)], is_code=in_code or is_fence)
            in_code ^= is_fence
            offset += len(line) + 1
    return found


def ending_of(message: Message) -> list[Sentence]:
    """Return the last sentence of a reply, with the one before it if both are short.

    A closing question keeps its numbered options, since the answer may be just a number.
    """
    prose = [sentence for sentence in sentences_of(message) if not sentence.is_code]
    near = [sentence for sentence in prose if prose[-1].end - sentence.start <= _OPTIONS_LENGTH]
    options = [index for index, sentence in enumerate(near) if _OPTION.match(sentence.text)]
    if len(options) > 1 and ends_in_question(message):
        return near[max(options[0] - 1, 0) :]
    last = prose[-2:]
    return last if sum(len(sentence.text) for sentence in last) <= _ENDING_LENGTH else last[-1:]


def ends_in_question(message: Message) -> bool:
    end = message.pieces[-1][1][-_ENDING_LENGTH:] if message.pieces else ""
    return bool(re.search(r"[?？؟](?:\W|$)", end))


def _add_line(found: list[Sentence], offset: int, line: str, ends: list[int], *, is_code: bool) -> None:
    start = 0
    for end in ends:
        while start < end:
            stop = end
            if end - start > _LONGEST:
                stop = line.rfind(" ", start + _LONGEST // 2, start + _LONGEST) + 1 or start + _LONGEST
            if line[start:stop].strip():
                found.append(Sentence(offset + start, offset + stop, line[start:stop], is_code))
            start = stop
