"""Words and terms in any script."""

import re
from functools import cache, lru_cache
from importlib import import_module

LATIN = ("en", "es", "pt", "fr", "de")
UNSPACED = ("zh", "ja", "th")
# Every byte but those that start a Cyrillic, South or East Asian letter in UTF-8.
_NOT_OTHER_SCRIPT = bytes({*range(256)} - {0xD0, 0xD1, 0xE0, 0xE1, *range(0xE3, 0xEA)})
# Of the languages that share a script, the first whose letters appear is taken.
_SCRIPTS = (
    {"ru": "[\u0400-\u04ff]"},
    {"th": "[\u0e00-\u0e7f]"},
    {"ja": "[\u3040-\u30ff]", "zh": "[\u4e00-\u9fff]"},
)

_STOPS = b".,;:!?()\n|"
_BYTES = bytes(
    ord("^") if byte in _STOPS else byte if byte > 127 or chr(byte).isalnum() or byte == ord("_") else 32
    for byte in range(256)
)
# Marks and spaces beyond ASCII: Latin-1's, the general and CJK blocks, arrows, and full-width ones.
_WIDE = re.compile(
    rb"\xc2[\xa0-\xbf]|\xe2[\x80-\x9f].|\xe3\x80[\x80-\x84\x88-\x91]|\xef\xbc[\x81-\x8f\x9a-\x9f]"
)
_NARROW = {stop.encode(): b"," for stop in "—–…→¿¡。，、；：！？（）"} | {"’".encode(): b""}
_UNSPACED_RUN = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]+"
_STEM = 6


def plain(text: str) -> bytes:
    """Lower case, without apostrophes, and with a `^` of its own for each mark that ends a clause."""
    data = text.lower().encode(errors="ignore")
    if not text.isascii():
        data = _WIDE.sub(_narrowed, data)
    return data.replace(b" - ", b",").translate(_BYTES, b"'").replace(b"^", b" ^ ")


def _narrowed(mark: re.Match[bytes]) -> bytes:
    return _NARROW.get(mark[0], b" ")


def languages_of(text: str) -> tuple[str, ...]:
    """Those that the text's scripts allow. Most who write in another script mix English in."""
    if _is_latin(text):
        return LATIN
    found = (
        next((name for name, letters in script.items() if re.search(letters, text)), "")
        for script in _SCRIPTS
    )
    return (*LATIN, *filter(None, found))


def _is_latin(text: str) -> bool:
    """Spares most texts the patterns for other scripts, which take milliseconds to compile."""
    return text.isascii() or not text.encode(errors="ignore").translate(None, _NOT_OTHER_SCRIPT)


def terms(text: str) -> set[bytes]:
    """What the text is about: stems of its uncommon words, or pairs of letters where words have no spaces."""
    found = set()
    common = _common(languages_of(text))
    if not _is_latin(text):
        for run in re.findall(_UNSPACED_RUN, text):
            found |= {run[start : start + 2].encode() for start in range(len(run) - 1)} - common
        text = re.sub(_UNSPACED_RUN, " ", text)
    found.update(map(_stem, set(plain(text).split()) - common))
    found.discard(b"")
    return found


def length(text: str) -> int:
    """In words, or what would be words in a script with spaces."""
    if _is_latin(text):
        return text.count(" ") + 1
    return text.count(" ") + 1 + sum(map(len, re.findall(_UNSPACED_RUN, text))) // 2


@lru_cache(50_000)
def _stem(word: bytes) -> bytes:
    if len(word) < 2:
        return b""
    if not word.isascii():
        return word.decode()[: _STEM - 1].encode()
    if not word.isalpha() or len(word) > 13:
        return word
    for ending in (b"ing", b"ed", b"es", b"s", b"e"):
        if word.endswith(ending) and len(word) - len(ending) > 2:
            return word.removesuffix(ending)[:_STEM]
    return word[:_STEM]


@cache
def _common(languages: tuple[str, ...]) -> frozenset[bytes]:
    modules = (import_module(f"earmark.language.{language}") for language in languages)
    return frozenset(word for module in modules for word in module.COMMON.encode().split())
