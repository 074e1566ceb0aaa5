"""Splitting text into search terms in any script, and finding a user's words in a text."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from itertools import filterfalse
from typing import NamedTuple

from earmark.model.items import Span

# Thai and Lao, Burmese, Khmer, kana, Han. Each letter is a term, so a phrase finds a word of any length.
_SCRIPTS_WITHOUT_SPACES = (
    (0x0E00, 0x0EFF),
    (0x1000, 0x109F),
    (0x1780, 0x17FF),
    (0x3005, 0x30FF),
    (0x3400, 0x9FFF),
    (0x20000, 0x3FFFF),
)
# The capital that starts a part of a camelCase name. It comes first, since `re` skips to that quickly.
_INNER_CAPITAL = re.compile(r"[A-Z](?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]{2}))")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_ASCII_WORDS = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256))
_ENDINGS = ("ies", "ing", "ed", "es", "s")
_SHORTEST_PREFIX = 3
_SHORTEST_STEM = 4
EXCERPT_WIDTH = 200
_LEAD_IN = 40  # characters of an excerpt before its first match
_STARTS_TRIED = 200


class _Letters(dict[int, str]):
    """A table for `str.translate`: letters become lower case without accents, and all else a space.

    Each character becomes exactly one, so positions in the result are positions in the text.
    """

    def __missing__(self, code: int) -> str:
        parts = unicodedata.normalize("NFKD", chr(code))
        bare = parts[0] if all("\u0300" <= mark <= "\u036f" for mark in parts[1:]) else chr(code)
        self[code] = bare.lower().replace("ς", "σ")[0] if unicodedata.category(bare)[0] in "LNM" else " "
        return self[code]


class _Terms(dict[int, str]):
    """Like `_Letters`, but puts spaces around each letter of a script that has none."""

    def __missing__(self, code: int) -> str:
        letter = _LETTERS[code]
        self[code] = f" {letter} " if _is_unspaced(letter) else letter
        return self[code]


_LETTERS, _TERMS = _Letters(), _Terms()


def index_terms(text: str) -> str:
    """Return the text as SQLite's tokenizer must see it. A camelCase name is there whole and in parts."""
    texts = [text]
    if _INNER_CAPITAL.search(text):
        words = text.encode("ascii", "replace").translate(_ASCII_WORDS).decode().split()
        for word in filterfalse(str.istitle, filterfalse(str.islower, words)):
            if _INNER_CAPITAL.search(word):
                texts.append(_INNER_CAPITAL.sub(_with_space, word))
    text = " ".join(texts)
    # SQLite's tokenizer folds and splits ASCII in the same way, and much faster.
    return text if text.isascii() else _NOT_ASCII.sub(lambda run: run[0].translate(_TERMS), _normalized(text))


def _with_space(capital: re.Match[str]) -> str:
    return f" {capital[0]}"


class _Form(NamedTuple):
    """One way in which a word of the query may appear."""

    terms: tuple[str, ...]
    is_prefix: bool
    """Whether the last term may be the start of a longer one."""

    def phrase(self) -> str:
        star = "*" if self.is_prefix else ""
        return f'"{" ".join(self.terms)}"{star}'


class Query:
    """A user's words. A text must have all of them, in some form. No character is an operator."""

    def __init__(self, words: str) -> None:
        self.text = " ".join(words.split())
        self._words = [forms for word in dict.fromkeys(words.split()) if (forms := _forms(word))]

    @property
    def expression(self) -> str:
        """The query for FTS5, or an empty string if it is all symbols."""
        alternatives = [" OR ".join(form.phrase() for form in forms) for forms in self._words]
        all_words = " AND ".join(f"({alternative})" for alternative in alternatives)
        if len(self._words) < 2:
            return all_words
        # The phrase adds no hit, but ranks a text higher if the words follow each other.
        return f'({all_words}) OR "{_to_terms(self.text)}"'

    def excerpt(self, text: str) -> tuple[str, list[Span]]:
        """Return the part of the text that has most of the words, and where they are in that part."""
        by_word = self._matches(text)
        start, end = _best_window(text, by_word)
        opening = "…" if start > 0 else ""
        closing = "…" if end < len(text) else ""
        shift = len(opening) - start
        inside = [span for spans in by_word for span in spans if start <= span[0] < end]
        highlights = _merge_overlaps([(left + shift, min(right, end) + shift) for left, right in inside])
        return opening + text[start:end] + closing, highlights

    def _matches(self, text: str) -> list[list[Span]]:
        """Return, for each word, where it is in the text."""
        if not self._words:
            return [[found.span() for found in re.finditer(re.escape(self.text), text)]]
        return [sorted(_spans(forms, text)) for forms in self._words]


def _forms(word: str) -> list[_Form]:
    as_typed = tuple(_to_terms(word).split())
    if not as_typed:
        return []
    in_parts = tuple(_to_terms(_INNER_CAPITAL.sub(_with_space, word)).split())
    forms = [_Form(as_typed, is_prefix=False)]
    for *first, last in (as_typed, in_parts):
        is_prefix = len(last.encode()) >= _SHORTEST_PREFIX and not _is_unspaced(last[0])
        forms.append(_Form((*first, _stem(last)), is_prefix))
    return list(dict.fromkeys(forms))


def _stem(term: str) -> str:
    stems = (term.removesuffix(ending) for ending in _ENDINGS if term.endswith(ending))
    return next((stem for stem in stems if len(stem) >= _SHORTEST_STEM), term)


def _spans(forms: list[_Form], text: str) -> Iterator[Span]:
    letters = text.translate(_LETTERS)
    for terms, is_prefix in forms:
        for found in re.finditer(" {0,8}".join(map(re.escape, terms)), letters):
            start, end = found.span()
            if _is_word_boundary(text, letters, start):
                while is_prefix and not _is_word_boundary(text, letters, end):
                    end += 1
                if _is_word_boundary(text, letters, end):
                    yield start, end


def _is_word_boundary(text: str, letters: str, at: int) -> bool:
    if at in (0, len(text)):
        return True
    pair = letters[at - 1 : at + 1]
    return " " in pair or any(map(_is_unspaced, pair)) or bool(_INNER_CAPITAL.match(text, at))


def _to_terms(text: str) -> str:
    return _normalized(text).translate(_TERMS)


def _normalized(text: str) -> str:
    # NFKC unites wide and narrow letters, but also splits a Thai vowel in two.
    return unicodedata.normalize("NFKC", text).replace("\u0e4d\u0e32", "\u0e33")


def _is_unspaced(letter: str) -> bool:
    return letter >= "\u0e00" and any(first <= ord(letter) <= last for first, last in _SCRIPTS_WITHOUT_SPACES)


def _best_window(text: str, by_word: list[list[Span]]) -> Span:
    """Return the start and end of the excerpt that shows the most words, cut at spaces if possible."""

    def words_near(position: int) -> int:
        left, right = (position - _LEAD_IN // 2, 0), (position + EXCERPT_WIDTH - 2 * _LEAD_IN, 0)
        return sum(bisect_left(spans, left) < bisect_left(spans, right) for spans in by_word)

    # `max` keeps the first of equals, so a tie goes to the rarest word.
    candidates = (start for spans in sorted(by_word, key=len) for start, _ in spans[:_STARTS_TRIED])
    best = max(candidates, key=words_near, default=0)
    start = max(0, min(best - _LEAD_IN, len(text) - EXCERPT_WIDTH))
    if start > 0 and (space := text.find(" ", start, best)) >= 0:
        start = space + 1
    end = start + EXCERPT_WIDTH
    if end < len(text) and (space := text.rfind(" ", end - _LEAD_IN // 2, end)) >= 0:
        end = space
    return start, end


def _merge_overlaps(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
