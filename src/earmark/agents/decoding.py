"""Decoding the JSON that agents write, flaws and all."""

import re
from codecs import iterdecode
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from typing import Any, TypeVar
from zlib import crc32

import msgspec
from msgspec import Raw, Struct

from earmark.model.limits import MIB

T = TypeVar("T")

EPOCH = datetime.fromtimestamp(0, UTC)
NULL = Raw(b"null")
UNDECODABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

_END = 8192
_SURROGATES = rb"(?i)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})"


class Part(Struct, gc=False):
    type: str = ""
    text: str = ""


class _RawPart(Struct, gc=False):
    text: Raw = NULL


decoder: Callable[[Any], "msgspec.json.Decoder[Any]"] = cache(msgspec.json.Decoder)


def decode(data: bytes | Raw, shape: type[T]) -> T | None:
    """None if the data is no JSON of that shape. A character that was cut in half becomes U+FFFD."""
    decoded: T
    try:
        decoded = decoder(shape).decode(data)
    except msgspec.ValidationError:
        return None
    except UNDECODABLE:
        try:
            decoded = decoder(shape).decode(_mended(data))
        except UNDECODABLE:
            return None
    return decoded


def _mended(data: bytes | Raw) -> bytearray:
    """JavaScript agents shorten text between the halves of an emoji, which msgspec refuses."""
    # In pieces, so that a long record is copied only once.
    whole, mended = memoryview(data), bytearray()
    for text in iterdecode(
        (whole[n : n + MIB].tobytes() for n in range(0, len(whole), MIB)), "utf-8-sig", "replace"
    ):
        mended += text.encode()
    for place in [found.start() for found in re.finditer(_SURROGATES, mended) if found[1]]:
        mended[place : place + 6] = rb"\ufffd"
    return mended


def is_text(content: Raw) -> bool:
    return memoryview(content)[0] == ord('"')


def texts_in(content: Raw) -> list[str]:
    """The texts of a content that is a string or a list of parts. Images are never decoded."""
    if is_text(content):
        return [decode(content, str) or ""]
    return [part.text for part in decode(content, list[Part]) or () if part.text]


def text_in(content: Raw) -> str:
    return "\n".join(texts_in(content))


def output_in(content: Raw) -> str:
    """As `text_in`, but the middle of a very long text is never decoded."""
    if len(content) <= 2 * _END:
        return text_in(content)
    if not is_text(content):
        return "\n".join(
            filter(None, (output_in(part.text) for part in decode(content, list[_RawPart]) or ()))
        )
    # A space is never inside an escape or a character.
    whole = memoryview(content)
    head, tail = whole[1:_END].tobytes().rpartition(b" ")[0], whole[-_END:-1].tobytes().partition(b" ")[2]
    return decode(b'"%b\\n%b"' % (head, tail), str) or ""


def read_time(stamp: str) -> datetime | None:
    try:
        time = datetime.fromisoformat(stamp)
        if time.tzinfo is UTC:
            return time
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def epoch_time(seconds: float | None) -> datetime | None:
    try:
        return datetime.fromtimestamp(seconds, UTC) if seconds else None
    except (ValueError, OverflowError, OSError):
        return None


def digest(text: str) -> str:
    """Stands for a text in a cursor, which may hold no secret."""
    return str(crc32(text.encode(errors="replace")))
