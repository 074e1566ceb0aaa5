"""Finding the phrases that hint at what a sentence does.

A language's module lists its phrases by cue, with commas between them. `^` stands for the start of
a clause and `$` for its end. Looking words up in a table, unlike a pattern, costs nothing to compile.
"""

from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Literal

from earmark.language.words import SPACED, UNSPACED, languages_of, plain

Cue = Literal[
    # What a user's sentence does.
    "forbid",
    "require",
    "guide",  # says how to work, but perhaps only this once
    "harmless",  # looks like a rule and is none: "don't worry"
    "permit",
    "lift",
    "moment",  # binds a rule to a time: "for now"
    "today",
    "instead",
    "ask",
    "wish",
    "chore",
    "switch",  # leaves the goal behind
    "complain",
    "dispute",
    "agree",
    "praise",
    "proceed",
    "choose",
    "draft",
    "charter",  # heads a list of rules
    "pastes",  # introduces someone else's words
    "wonder",  # opens a question, with or without its mark
    # What an agent's sentence does.
    "narrate",
    "cause",
    "reason",
    "finding",
    "obstacle",
    "remedy",
    "decide",
    "contrast",
    "dead_end",
    "next",
    "undone",
    "done",
    "shipped",
    "checked",
    "fleeting",  # true only for the moment: "the server is running"
    "hedge",
    "courtesy",
    "concede",
    "upshot",
    "aside",
    "leans",  # makes no sense without the sentence before
]


def cues_in(text: str) -> set[Cue]:
    languages = languages_of(text)
    words = plain(text).split()
    openers, table = _table(languages)
    if not openers.isdisjoint(words):
        words = _past_openers(words, openers)
    line = b" ^ %s ^ " % b" ".join(words)
    found = {cue for word in table.keys() & words for phrase, cue in table[word] if phrase in line}
    for language in languages:
        if language in UNSPACED:
            found |= _unspaced_cues(line, language)
    return found


def _past_openers(words: list[bytes], openers: frozenset[bytes]) -> list[bytes]:
    """A clause starts anew after "ok" or "please", so that what follows them counts as its start."""
    return [b"^" if word in openers else word for word in words]


def _unspaced_cues(line: bytes, language: str) -> set[Cue]:
    text = line.decode().replace(" ", "")
    openers, phrases = _unspaced_table(language)
    for opener in openers:
        text = text.replace(f"^{opener}", "^")
    return {cue for phrase, cue in phrases if phrase in text}


def _module(language: str) -> ModuleType:
    return import_module(f"earmark.language.{language}")


@cache
def _table(languages: tuple[str, ...]) -> tuple[frozenset[bytes], dict[bytes, list[tuple[bytes, Cue]]]]:
    """Each phrase under its longest word, which is likely its rarest."""
    openers: set[bytes] = set()
    table: dict[bytes, list[tuple[bytes, Cue]]] = {}
    for module in (_module(language) for language in languages if language in SPACED):
        openers.update(module.OPENERS.encode().split())
        for cue, phrases in module.CUES.items():
            for phrase in phrases.replace("$", "^").encode().split(b","):
                words = phrase.split()
                table.setdefault(max(words, key=len), []).append((b" %s " % b" ".join(words), cue))
    return frozenset(openers), table


@cache
def _unspaced_table(language: str) -> tuple[list[str], list[tuple[str, Cue]]]:
    module = _module(language)
    return module.OPENERS.split(), [
        (phrase, cue)
        for cue, phrases in module.CUES.items()
        for phrase in "".join(phrases.replace("$", "^").split()).split(",")
    ]
