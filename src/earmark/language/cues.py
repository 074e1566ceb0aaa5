"""Finding the phrases that hint at what a sentence does.

A language's module lists its phrases by cue, with commas between them. `^` stands for the start of
a clause, `$` for its end, and `a/b` for either word. Phrases are in lower case and have no apostrophes.
Looking words up in a table, unlike a pattern, costs nothing to compile.
"""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from importlib import import_module
from itertools import pairwise, product
from types import ModuleType

from msgspec import Struct

from earmark.language.meanings import Cue
from earmark.language.words import UNSPACED, languages_of, plain, terms

_LONGEST = 700


class _Table(Struct):
    openers: frozenset[bytes]
    words: dict[bytes, list[Cue]]
    pairs: dict[tuple[bytes, bytes], list[tuple[bytes, Cue]]]
    """A longer phrase lies under its first two words, with its whole text to check."""
    unspaced: list[str]


def cues_in(text: str) -> set[Cue]:
    table = _table(languages_of(text))
    words = [b"^", *plain(text).split(), b"^"]
    if not table.openers.isdisjoint(words):
        # What follows "ok" or "please" counts as the start of a clause.
        words += [b"^" if word in table.openers else word for word in words]
    found: set[Cue] = set()
    for word in table.words.keys() & words:
        found.update(table.words[word])
    line = b" %s " % b" ".join(words)
    for pair in table.pairs.keys() & pairwise(words):
        for phrase, cue in table.pairs[pair]:
            if not phrase or phrase in line:
                found.add(cue)
    for language in table.unspaced:
        found |= _unspaced_cues(line, language)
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


def _unspaced_cues(line: bytes, language: str) -> set[Cue]:
    text = line.decode().replace(" ", "")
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
def _table(languages: tuple[str, ...]) -> _Table:
    modules = [_module(language) for language in languages if language not in UNSPACED]
    openers = frozenset(opener for module in modules for opener in module.OPENERS.encode().split())
    table = _Table(openers, {}, {}, [language for language in languages if language in UNSPACED])
    for module in modules:
        for words, cue in _phrases(module):
            if len(words) == 1:
                table.words.setdefault(words[0], []).append(cue)
            elif len(words) == 2:
                table.pairs.setdefault((words[0], words[1]), []).append((b"", cue))
            else:
                first = int(words[0] == b"^")
                entry = (b" %s " % b" ".join(words), cue)
                table.pairs.setdefault((words[first], words[first + 1]), []).append(entry)
    return table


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
