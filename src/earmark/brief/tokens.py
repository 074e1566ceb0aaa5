"""A quick estimate of o200k_base tokens, in any script.

Loading the real tokenizer takes most of a second. A Bloom filter of its vocabulary, which
`python -m benchmarks.vocabulary` writes, is enough to cut text in nearly the same places.
"""

import os
import re
from functools import cache, lru_cache
from math import ceil
from zlib import crc32

FILTER = os.path.join(os.path.dirname(__file__), "vocabulary.bloom")
BITS = 1 << 21
HASHES = 6

_LOWER = rb"a-z\x80-\xff"
_PIECE = re.compile(
    rb"[^\r\nA-Z0-9%(l)s]?(?:[A-Z]*[%(l)s]+|[A-Z]+)(?:'(?:[stmd]|re|ve|ll))?|\d{1,3}"
    rb"| ?[^\sA-Z0-9%(l)s]+[\r\n/]*|\s{1,40}(?!\S)|\s" % {b"l": _LOWER}
)
# Taking the longest token each time needs fewer than the real merges do, most of all within a character.
_SPLIT_ASCII, _SPLIT_OTHER, _SPLIT_CHARACTER = 1.1, 1.06, 0.15


def estimate(text: str) -> int:
    """Return about how many tokens the text has, erring a little high."""
    return ceil(fractional(text))


def fractional(text: str) -> float:
    """Return the estimate without rounding, so that those of many lines add up."""
    return sum(map(_tokens, _PIECE.findall(text.encode(errors="replace"))))


def bits_of(token: bytes) -> range:
    """Return where the filter marks a token, before wrapping at its size."""
    digest = crc32(token) * 0x9E3779B1
    start, step = digest >> 11 & BITS - 1, digest >> 33 & BITS - 1 | 1
    return range(start, start + HASHES * step, step)


@lru_cache(20_000)
def _tokens(piece: bytes) -> float:
    if len(piece) == 1 or (len(piece) < 40 and _known(piece)):
        return 1
    plain = piece.isascii()
    # Bytes to try beyond the last token found. Trying all would let the filter's rare errors add up.
    reach = 4 if plain else 7
    count = 0.0
    start = 0
    while start < len(piece):
        end = ahead = start + 1
        while ahead < min(len(piece), end + reach):
            ahead += 1
            if _known(piece[start:ahead]):
                end = ahead
        start = end
        count += 1 + _SPLIT_CHARACTER * (end < len(piece) and 0x80 <= piece[end] < 0xC0)
    return count * (_SPLIT_ASCII if plain else _SPLIT_OTHER)


def _known(token: bytes) -> bool:
    marks = _filter()
    for bit in bits_of(token):  # noqa: SIM110 (a generator would double the time)
        if not marks[bit % BITS >> 3] >> (bit & 7) & 1:
            return False
    return True


@cache
def _filter() -> bytes:
    with open(FILTER, "rb") as file:
        return file.read()
