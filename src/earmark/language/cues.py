"""Finding the phrases that hint at what a sentence does.

A language's module lists its phrases by cue, with commas between them. `^` stands for the start of
a clause, `$` for its end, and `a/b` for either word. Phrases are in lower case and have no apostrophes.
Looking words up in a table, unlike a pattern, costs nothing to compile.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib import import_module
from itertools import product
from types import ModuleType
from typing import Literal

from earmark.language.words import UNSPACED, languages_of, plain, terms

Cue = Literal[
    # What a user's sentence does.
    "forbid",
    "require",
    "guide",  # says how to work, but perhaps only this once
    "habit",  # an imperative that is a rule when it is `general` too
    "general",
    "particular",  # points at the matter in hand: "this", "here"
    "harmless",  # looks like a rule and is none: "don't worry"
    "permit",
    "lift",
    "moment",  # binds a rule to a time: "for now"
    "today",
    "instead",
    "drops",  # what follows is given up: "instead of"
    "ask",
    "act",  # an errand, too small to be a goal
    "wish",
    "chore",
    "switch",  # leaves the goal behind
    "complain",
    "dispute",
    "persists",  # the fix did not work
    "agree",
    "refuse",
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
    "advise",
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
    "label",  # a heading that says nothing: "Summary"
    "lore",  # heads what a summary holds for lasting knowledge
    "hearsay",  # a summary's account of the user
    "setting",  # of the machine and its tools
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


def dropped_terms(text: str) -> set[bytes]:
    """What the text gives up: the terms that follow "instead of" and the like, to the end of the clause."""
    found: set[bytes] = set()
    for clause in plain(text).decode().split("^"):
        if "drops" in cues_in(clause):
            words = clause.split()
            starts = (
                start
                for start in range(len(words) - 1, -1, -1)
                if "drops" in cues_in(" ".join(words[start:]))
            )
            found |= terms(" ".join(words[next(starts, 0) :][:6]))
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
    for module in (_module(language) for language in languages if language not in UNSPACED):
        openers.update(module.OPENERS.encode().split())
        for words, cue in _phrases(module):
            table.setdefault(max(words, key=len), []).append((b" %s " % b" ".join(words), cue))
    return frozenset(openers), table


@cache
def _unspaced_table(language: str) -> tuple[list[str], list[tuple[str, Cue]]]:
    module = _module(language)
    return module.OPENERS.split(), [(b"".join(words).decode(), cue) for words, cue in _phrases(module)]


def _phrases(module: ModuleType) -> Iterator[tuple[Sequence[bytes], Cue]]:
    for cue, phrases in module.CUES.items():
        for phrase in phrases.replace("$", "^").encode().split(b","):
            if b"/" in phrase:
                for words in product(*(word.split(b"/") for word in phrase.split())):
                    yield words, cue
            else:
                yield phrase.split(), cue
