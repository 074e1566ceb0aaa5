"""Records and events as bytes."""

import re
import zlib
from hashlib import sha256
from typing import Any

import msgspec

from earmark.model.events import Event
from earmark.model.limits import FILE_BYTES, MIB, NESTING, too_deep
from earmark.model.records import FORMAT, Record

ID = r"[0-9a-z][0-9a-z-]{0,63}"
RECORD_SUFFIX = ".json"
EVENTS_SUFFIX = ".events.gz"

_CHECKSUM_KEY = b'{"checksum":"'
_BODY_START = len(_CHECKSUM_KEY) + 64 + len(b'",')
_GZIP = 31  # zlib's `wbits` for the gzip format
_MAX_UNPACKED_BYTES = 256 * MIB


class UnreadableError(Exception):
    """A file cannot be read. The message follows the file's name, as in "is damaged"."""


class NewerFormatError(UnreadableError):
    pass


class _Format(msgspec.Struct):
    format: int = 0


def encode_record(record: Record | dict[str, Any]) -> bytes:
    """Return one JSON object whose first key is the SHA-256 of the bytes that follow that key."""
    body = msgspec.json.encode(record)[1:]
    return b'%b%b",%b\n' % (_CHECKSUM_KEY, sha256(body).hexdigest().encode(), body)


def decode_record(data: bytes, *, thread: str, record_id: str, foreign: bool = False) -> Record:
    """Decode and check the file of this thread and id. A `foreign` file gets the costlier checks too."""
    if len(data) > FILE_BYTES:
        raise UnreadableError(f"is over the limit of {FILE_BYTES // MIB} MiB")
    if foreign and too_deep(data):
        raise UnreadableError(f"is nested deeper than the limit of {NESTING} levels")
    try:
        # First, because a newer format may have another kind of checksum.
        if (version := msgspec.json.decode(data, type=_Format).format) > FORMAT:
            raise NewerFormatError(f"is in format {version}, from a newer earmark")
        checksum, body = data[len(_CHECKSUM_KEY) : _BODY_START - 2], data[_BODY_START:].rstrip()
        if sha256(body).hexdigest().encode() != checksum:
            raise UnreadableError("does not match its checksum")
        record: Record = msgspec.json.decode(data, type=Record)
    except (ValueError, RecursionError) as error:
        raise UnreadableError(f"is damaged ({error})") from error
    if (record.thread, record.id) != (thread, record_id):
        raise UnreadableError("holds a record of another name")
    return record


def is_id(text: str) -> bool:
    return bool(re.fullmatch(ID, text))


def event_lines(events: list[Event]) -> bytes:
    return msgspec.json.Encoder().encode_lines(events)


class Packer:
    """Compresses lines as they come, so that a long save does not end with it all to do."""

    def __init__(self) -> None:
        self._compressor = zlib.compressobj(1, wbits=_GZIP)
        self._packed: list[bytes] = []

    def add(self, lines: bytes) -> None:
        self._packed.append(self._compressor.compress(lines))

    def finish(self) -> bytes:
        """Return the gzip data, or no bytes if nothing was added."""
        return b"".join([*self._packed, self._compressor.flush()]) if self._packed else b""


def pack(lines: bytes) -> bytes:
    packer = Packer()
    packer.add(lines)
    return packer.finish()


def unpack(packed: bytes) -> bytes:
    try:
        unpacker = zlib.decompressobj(_GZIP)
        lines = unpacker.decompress(packed, _MAX_UNPACKED_BYTES)
    except zlib.error as error:
        raise UnreadableError(f"is damaged ({error})") from error
    if not unpacker.eof:
        raise UnreadableError("is cut short or too large")
    return lines


def events_in(lines: bytes) -> list[Event]:
    try:
        events: list[Event] = msgspec.json.Decoder(Event).decode_lines(lines)
    except (ValueError, RecursionError) as error:
        raise UnreadableError(f"is damaged ({error})") from error
    return events
