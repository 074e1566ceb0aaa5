"""What a sentence's look tells of its worth, in any language."""

import re

from earmark.capture.wording import is_question
from earmark.language.passages import Passage
from earmark.language.words import length

_DIGIT = re.compile(r"\d")
_MEASURE = re.compile(r"\d ?(?:%|[KMGk]i?B\b|m?s\b|x\b|min|hour|day|sec)")
_LINE_NUMBER = re.compile(r"ines? \d|[a-z]:\d")
_PULL_REQUEST = re.compile(r"#\d|/pull/\d")
_FILE = re.compile(r"\.[a-z]{2,4}\b(?<=\w\.\w\w)|/[a-z]")
_SIZES = [f"words to {most}" for most in (3, 6, 10, 15, 22, 32)]
_SIZE_OF = [next(size for size in _SIZES if words <= int(size.split()[-1])) for words in range(33)]
_MARKS = {"`": "code", ", ": "comma", ": ": "colon", "**": "bold", '"': "quotation", "://": "address"}


def looks_of(passage: Passage, text: str) -> list[str]:
    words = length(text)
    signs = [passage.form, _SIZE_OF[words] if words < len(_SIZE_OF) else "many words"]
    signs += [sign for mark, sign in _MARKS.items() if mark in text]
    if _DIGIT.search(text):
        signs.append("number")
        if _MEASURE.search(text):
            signs.append("measure")
        if _LINE_NUMBER.search(text):
            signs.append("line number")
        if _PULL_REQUEST.search(text):
            signs.append("pull request")
    if _FILE.search(text):
        signs.append("file")
    if passage.code:
        signs.append("command")
    elif text.endswith((":", "：")):
        signs.append("lead-in")
    if is_question(text):
        signs.append("question")
    if passage.place:
        signs.append("within a paragraph")
    if passage.lead:
        signs.append("numbered" if passage.marker[:1].isdigit() else "led")
    return signs


def opening_of(text: str) -> str:
    return " ".join(text.split(" ", 2)[:2])
