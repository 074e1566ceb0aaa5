"""Text as the search index sees it: terms in any script, and a user's words as a query on them."""

import re
import unicodedata
from collections.abc import Iterator

from earmark.model.items import Span

# Thai and Lao, Burmese, Khmer, kana, Han. Each letter is a term, so a phrase finds a word of any length.
_UNSPACED = (
    (0x0E00, 0x0EFF),
    (0x1000, 0x109F),
    (0x1780, 0x17FF),
    (0x3005, 0x30FF),
    (0x3400, 0x9FFF),
    (0x20000, 0x3FFFF),
)
_HUMP = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
_ENDINGS = ("ies", "ing", "ed", "es", "s")
_SHORTEST_PREFIX = 3
_SHORTEST_STEM = 4


class _Letters(dict[int, str]):
    """For `str.translate`: lower case without accents, and a space for all else. One for one."""

    def __missing__(self, code: int) -> str:
        parts = unicodedata.normalize("NFKD", chr(code))
        bare = parts[0] if all("\u0300" <= mark <= "\u036f" for mark in parts[1:]) else chr(code)
        self[code] = bare.lower().replace("ς", "σ")[0] if unicodedata.category(bare)[0] in "LNM" else " "
        return self[code]


class _Terms(dict[int, str]):
    def __missing__(self, code: int) -> str:
        letter = _LETTERS[code]
        self[code] = f" {letter} " if _is_unspaced(letter) else letter
        return self[code]


_LETTERS, _TERMS = _Letters(), _Terms()


def indexed(text: str) -> str:
    """The terms, with spaces between. A camelCase name is there whole, and again in its parts."""
    humped = (word for word in re.findall(r"[A-Za-z0-9]+", text) if not (word.islower() or word.istitle()))
    parts = [split for word in humped if (split := re.sub(_HUMP, " ", word)) != word]
    return _spaced(" ".join([text, *parts]))


class Query:
    """Every word must be there, though it may go on or end otherwise. No character has a meaning."""

    def __init__(self, words: str) -> None:
        self.text = " ".join(words.split())
        self._words = [forms for word in dict.fromkeys(words.split()) if (forms := _forms(word))]

    @property
    def expression(self) -> str:
        """For FTS5; empty if the query is all symbols. What fits in more ways than one ranks higher."""
        every = " AND ".join(f"({' OR '.join(map(_phrase, forms))})" for forms in self._words)
        return f'({every}) OR "{_spaced(self.text)}"' if self._words[1:] else every

    def matches(self, text: str) -> list[list[Span]]:
        """For each word, where it is in the text."""
        if not self._words:
            return [[found.span() for found in re.finditer(re.escape(self.text), text)]]
        return [sorted(_spans(forms, text)) for forms in self._words]


Form = tuple[tuple[str, ...], bool]
"""Terms that follow each other, and whether the last may go on."""


def _forms(word: str) -> list[Form]:
    spellings = [tuple(_spaced(text).split()) for text in (word, re.sub(_HUMP, " ", word))]
    if not spellings[0]:
        return []
    forms = [(spellings[0], False)]
    for *first, last in spellings:
        goes_on = len(last.encode()) >= _SHORTEST_PREFIX and not _is_unspaced(last[0])
        forms.append(((*first, _stem(last)), goes_on))
    return list(dict.fromkeys(forms))


def _stem(term: str) -> str:
    stems = (term.removesuffix(ending) for ending in _ENDINGS if term.endswith(ending))
    return next((stem for stem in stems if len(stem) >= _SHORTEST_STEM), term)


def _phrase(form: Form) -> str:
    return f'"{" ".join(form[0])}"{"*" if form[1] else ""}'


def _spans(forms: list[Form], text: str) -> Iterator[Span]:
    letters = text.translate(_LETTERS)
    for terms, goes_on in forms:
        for found in re.finditer(" {0,8}".join(map(re.escape, terms)), letters):
            start, end = found.span()
            if _is_edge(text, letters, start):
                while goes_on and not _is_edge(text, letters, end):
                    end += 1
                if _is_edge(text, letters, end):
                    yield start, end


def _is_edge(text: str, letters: str, at: int) -> bool:
    if at in (0, len(text)):
        return True
    pair = letters[at - 1 : at + 1]
    return " " in pair or any(map(_is_unspaced, pair)) or bool(re.compile(_HUMP).match(text, at))


def _spaced(text: str) -> str:
    # The form that unites wide and narrow letters also splits a Thai vowel in two.
    return unicodedata.normalize("NFKC", text).replace("\u0e4d\u0e32", "\u0e33").translate(_TERMS)


def _is_unspaced(letter: str) -> bool:
    return letter >= "\u0e00" and any(first <= ord(letter) <= last for first, last in _UNSPACED)
