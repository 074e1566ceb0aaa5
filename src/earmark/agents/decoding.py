"""Decoding the JSON that agents write, flaws and all."""

import re
from codecs import iterdecode
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, TypeVar
from zlib import crc32

import msgspec
from msgspec import Raw, Struct

from earmark.model.limits import MIB

T = TypeVar("T")

EPOCH = datetime.fromtimestamp(0, UTC)
NULL = Raw(b"null")
DECODE_ERRORS = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

_DECODED_AT_EACH_END = 8192
# An escaped backslash, a whole surrogate pair, or (captured) half of one.
_SURROGATES = rb"(?i)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})"


class _Part(Struct, gc=False):
    type: str = ""
    text: str = ""


class _RawPart(Struct, gc=False):
    text: Raw = NULL


decoder: Callable[[Any], "msgspec.json.Decoder[Any]"] = cache(msgspec.json.Decoder)


def decode(data: bytes | Raw, shape: type[T]) -> T | None:
    """Decode JSON of this shape, or return None. A character that was cut in half becomes U+FFFD."""
    decoded: T
    try:
        decoded = decoder(shape).decode(data)
    except msgspec.ValidationError:
        return None
    except DECODE_ERRORS:
        try:
            decoded = decoder(shape).decode(_repair_unicode(data))
        except DECODE_ERRORS:
            return None
    return decoded


def _repair_unicode(data: bytes | Raw) -> bytearray:
    """Replace broken characters. JavaScript agents cut text between the halves of an emoji."""
    # In chunks, so that a long record is copied only once.
    view = memoryview(data)
    chunks = (view[start : start + MIB].tobytes() for start in range(0, len(view), MIB))
    repaired = bytearray()
    for text in iterdecode(chunks, "utf-8-sig", "replace"):
        repaired += text.encode()
    lone_halves = [match.start() for match in re.finditer(_SURROGATES, repaired) if match[1]]
    for start in lone_halves:
        repaired[start : start + 6] = rb"\ufffd"
    return repaired


def read_document(path: str | Path, shape: type[T]) -> T | None:
    """Decode a file that is one JSON document, or return None."""
    return decode(Path(path).read_bytes(), shape)


def is_string(content: Raw) -> bool:
    return memoryview(content)[0] == ord('"')


def decode_texts(content: Raw) -> list[str]:
    """Return the texts of a content that is a string or a list of parts. Images are never decoded."""
    if is_string(content):
        return [decode(content, str) or ""]
    return [part.text for part in decode(content, list[_Part]) or () if part.text]


def decode_text(content: Raw) -> str:
    if is_string(content):
        return decode(content, str) or ""
    return "\n".join(decode_texts(content))


def decode_output(content: Raw) -> str:
    """Return a tool's output like `decode_text`, but without the middle of a very long text."""
    if len(content) <= 2 * _DECODED_AT_EACH_END:
        return decode_text(content)
    if not is_string(content):
        outputs = [decode_output(part.text) for part in decode(content, list[_RawPart]) or ()]
        return "\n".join(output for output in outputs if output)
    # Cut at spaces, which are never inside an escape or a character.
    view = memoryview(content)
    head, _, _ = view[1:_DECODED_AT_EACH_END].tobytes().rpartition(b" ")
    _, _, tail = view[-_DECODED_AT_EACH_END:-1].tobytes().partition(b" ")
    return decode(b'"%b\\n%b"' % (head, tail), str) or ""


def parse_time(stamp: str) -> datetime | None:
    """Return an ISO 8601 time in UTC, or None if it is not one."""
    try:
        time = datetime.fromisoformat(stamp)
        if time.tzinfo is UTC:
            return time
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def epoch_time(seconds: float | None) -> datetime | None:
    """Return the time for seconds since the epoch, or None if they are missing or out of range."""
    try:
        return datetime.fromtimestamp(seconds, UTC) if seconds else None
    except (ValueError, OverflowError, OSError):
        return None


def digest(text: str) -> str:
    """Return a checksum to keep in place of a text, since a cursor may hold no secret."""
    return str(crc32(text.encode(errors="replace")))
