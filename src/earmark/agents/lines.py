"""Streaming a transcript that has one JSON record a line, from where the last read stopped."""

from collections.abc import Container, Iterator
from io import BufferedReader
from typing import Any, BinaryIO, TypeVar, cast
from zlib import crc32

from msgspec import Struct

from earmark.agents.decoding import UNDECODABLE, decode, decoder
from earmark.model.errors import Warn
from earmark.model.limits import MIB, RECORD_BYTES
from earmark.model.sessions import Cursor, Transcript

T = TypeVar("T")

ZSTANDARD = b"\x28\xb5\x2f\xfd"
_BUFFER = 256 * 1024
_MARKED = 2048


class _Typed(Struct):
    type: Any = ""


def continues(transcript: Transcript, cursor: Cursor) -> bool:
    return cursor.offset == 0 or cursor.mark == _mark(transcript.path, cursor.offset)


def read_records(
    path: str, cursor: Cursor, shape: type[T], warn: Warn, known: Container[str], *, noise: bytes = b""
) -> Iterator[tuple[int, T]]:
    """Each record after the cursor, with its offset. One of a type not `known` may have any shape.

    A line that has `noise` near its start is passed over without being decoded.
    """
    decode_sound = decoder(shape).decode
    damaged = []
    for offset, line in _lines(path, cursor, warn):
        if noise and line.find(noise, 0, 400) >= 0:
            continue
        try:
            yield offset, decode_sound(line)
        except UNDECODABLE:
            if (record := decode(line, shape)) is not None:
                yield offset, record
            elif not line.isspace():
                typed = decode(line, _Typed)
                if typed is None or str(typed.type) in known:
                    damaged.append(offset)
                    if len(damaged) <= 3:
                        warn(f"Skipped a damaged record at byte {offset:,} of {path}")
    if len(damaged) > 3:
        warn(f"Skipped {len(damaged):,} damaged records in all in {path}")
    cursor.mark = _mark(path, cursor.offset)


def record_at(path: str, offset: int, shape: type[T]) -> T | None:
    """An earlier record, read again: a cursor holds offsets in place of text."""
    with open_lines(path, offset) as file:
        return decode(file.readline(RECORD_BYTES), shape)


def first_records(path: str, shape: type[T], count: int) -> Iterator[T]:
    """The records among the first lines. A file that cannot be read has none."""
    try:
        for number, (_, line) in enumerate(_lines(path, Cursor(), lambda _: None, buffer=16 * 1024)):
            if number == count:
                return
            if (record := decode(line, shape)) is not None:
                yield record
    except OSError:
        return


def open_lines(path: str, offset: int = 0, buffer: int = 16 * 1024) -> BinaryIO:
    file = _open(path)
    file.seek(offset)
    return BufferedReader(cast(Any, file), buffer)


def _open(path: str) -> BinaryIO:
    """Unbuffered, and decompressed if need be; it can then only seek forward."""
    file = open(path, "rb", buffering=0)  # noqa: SIM115 - the caller closes it
    compressed = file.read(len(ZSTANDARD)) == ZSTANDARD
    file.seek(0)
    if compressed:
        from earmark.agents.compressed import Decompressed

        return cast(BinaryIO, Decompressed(file))
    return file


def _lines(path: str, cursor: Cursor, warn: Warn, buffer: int = _BUFFER) -> Iterator[tuple[int, bytes]]:
    # A long line is measured before it is held, and then fetched by a second reader that trails the first.
    with open_lines(path, cursor.offset, buffer) as file, _open(path) as trailing:
        readline = file.readline
        while line := readline(MIB):
            offset, size = cursor.offset, len(line)
            if line[-1] != 10:
                while line[-1:] != b"\n" and (line := readline(MIB)):
                    size += len(line)
                ended = bool(line)
                if size > RECORD_BYTES:
                    if not ended:
                        return
                    warn(f"Skipped a record over the limit of {RECORD_BYTES // MIB} MiB in {path}")
                    cursor.offset += size
                    continue
                trailing.seek(offset)
                line = trailing.read(size)
                if not ended and decode(line, _Typed) is None:
                    return  # The agent is still writing it.
            cursor.offset = offset + size
            yield offset, line


def _mark(path: str, offset: int) -> str:
    """A checksum of the two ends of what was read."""
    with _open(path) as file:
        head = file.read(min(offset, _MARKED))
        file.seek(max(len(head), offset - _MARKED))
        tail = file.read(min(offset - len(head), _MARKED))
    return f"{len(head) + len(tail)}:{crc32(head + tail)}"
