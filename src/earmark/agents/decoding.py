"""Decoding the JSON that agents write, flaws and all."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from typing import Any, TypeVar
from zlib import crc32

import msgspec
from msgspec import Raw, Struct

T = TypeVar("T")

EPOCH = datetime.fromtimestamp(0, UTC)
NULL = Raw(b"null")
UNDECODABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

_SURROGATES = rb"(?i)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})"


class Part(Struct, gc=False):
    type: str = ""
    text: str = ""


decoder: Callable[[Any], "msgspec.json.Decoder[Any]"] = cache(msgspec.json.Decoder)


def decode(data: bytes | Raw, shape: type[T]) -> T | None:
    """None if the data is no JSON of that shape. A character that was cut in half becomes U+FFFD."""
    decoded: T
    try:
        decoded = decoder(shape).decode(data)
    except msgspec.ValidationError:
        return None
    except UNDECODABLE:
        # JavaScript agents shorten text between the halves of an emoji, which msgspec refuses.
        mended = str(data, "utf-8-sig", "replace").encode()
        mended = re.sub(_SURROGATES, lambda found: rb"\ufffd" if found[1] else found[0], mended)
        try:
            decoded = decoder(shape).decode(mended)
        except UNDECODABLE:
            return None
    return decoded


def is_text(content: Raw) -> bool:
    return memoryview(content)[0] == ord('"')


def texts_in(content: Raw) -> list[str]:
    """The texts of a content that is a string or a list of parts. Images are never decoded."""
    if is_text(content):
        return [decode(content, str) or ""]
    return [part.text for part in decode(content, list[Part]) or () if part.text]


def text_in(content: Raw) -> str:
    return "\n".join(texts_in(content))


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
