"""Finding the phrases that hint at what a sentence does.

A language's module lists its phrases by cue, with commas between them. `^` stands for the start of
a clause, `$` for its end, and `a/b` for either word. Phrases are in lower case and have no apostrophes.
Looking words up in a tree, unlike a pattern, costs nothing to compile.
"""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from importlib import import_module
from itertools import product
from types import ModuleType
from typing import Any

from msgspec import Struct

from earmark.language.meanings import Cue
from earmark.language.words import UNSPACED, languages_of, plain, terms

_LONGEST = 700
_CUES = ""
"""The key under which a branch has the cues of the phrase that ends there."""
_END = " "
"""Follows the last word, and is in no branch."""

_Branch = dict[str, Any]


class _Table(Struct):
    openers: frozenset[str]
    tree: _Branch
    """The phrases, word by word."""


def cues_in(text: str) -> set[Cue]:
    spaced, unspaced = _by_spacing(languages_of(text))
    table = _table(spaced)
    words = f"^ {plain(text).decode()} ^".split()
    if not table.openers.isdisjoint(words):
        # What follows "ok" or "please" counts as the start of a clause.
        words += ["^" if word in table.openers else word for word in words]
    found = _spaced_cues([*words, _END], table.tree)
    for language in unspaced:
        found |= _unspaced_cues("".join(words), language)
    return found


@lru_cache(2000)
def cues_in_label(text: str) -> frozenset[Cue]:
    """For headings, lead-ins and opening words, which recur."""
    return frozenset(cues_in(text))


def dropped_terms(text: str) -> set[bytes]:
    """What the text gives up: the terms that follow "instead of" and the like, to the end of the clause."""
    found: set[bytes] = set()
    for clause in plain(text[:_LONGEST]).decode().split("^"):
        if "drops" in cues_in(clause):
            words = clause.split()
            starts = (
                start
                for start in range(len(words) - 1, -1, -1)
                if "drops" in cues_in(" ".join(words[start:]))
            )
            found |= terms(" ".join(words[next(starts, 0) :][:6]))
    return found


def _spaced_cues(words: list[str], tree: _Branch) -> set[Cue]:
    found: set[Cue] = set()
    for following, word in enumerate(words, 1):
        if word in tree:
            branch = tree[word]
            while True:
                if _CUES in branch:
                    found.update(branch[_CUES])
                if words[following] not in branch:
                    break
                branch = branch[words[following]]
                following += 1
    return found


def _unspaced_cues(text: str, language: str) -> set[Cue]:
    openers, phrases = _unspaced_table(language)
    opened = text
    for opener in openers:
        opened = opened.replace(f"^{opener}", "^")
    if opened != text:
        text += opened
    return {cue for phrase, cue in phrases if phrase in text}


def _module(language: str) -> ModuleType:
    return import_module(f"earmark.language.{language}")


@cache
def _by_spacing(languages: tuple[str, ...]) -> tuple[tuple[str, ...], list[str]]:
    unspaced = [language for language in languages if language in UNSPACED]
    return tuple(language for language in languages if language not in unspaced), unspaced


@cache
def _table(languages: tuple[str, ...]) -> _Table:
    modules = [_module(language) for language in languages]
    tree: _Branch = {}
    for module in modules:
        for words, cue in _phrases(module):
            branch = tree
            for word in words:
                branch = branch.setdefault(word, {})
            branch.setdefault(_CUES, []).append(cue)
    return _Table(frozenset(opener for module in modules for opener in module.OPENERS.split()), tree)


@cache
def _unspaced_table(language: str) -> tuple[list[str], list[tuple[str, Cue]]]:
    module = _module(language)
    return module.OPENERS.split(), [("".join(words), cue) for words, cue in _phrases(module)]


def _phrases(module: ModuleType) -> Iterator[tuple[Sequence[str], Cue]]:
    for cue, phrases in module.CUES.items():
        for phrase in phrases.replace("$", "^").split(","):
            if "/" in phrase:
                for words in product(*[word.split("/") for word in phrase.split()]):
                    yield words, cue
            else:
                yield phrase.split(), cue
