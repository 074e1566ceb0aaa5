"""Streaming a transcript that has one JSON record a line, from where the last read stopped."""

from codecs import BOM_UTF8
from collections.abc import Callable, Container, Iterator
from contextlib import ExitStack
from io import BufferedReader, RawIOBase
from itertools import islice
from typing import Any, BinaryIO, TypeVar, cast
from zlib import crc32

from msgspec import Struct

from earmark.agents.decoding import DECODE_ERRORS, decode, decoder
from earmark.model.errors import Warn
from earmark.model.limits import MIB, RECORD_BYTES
from earmark.model.sessions import Cursor, Transcript

T = TypeVar("T")

_ZSTANDARD_MAGIC = b"\x28\xb5\x2f\xfd"
_LARGE_BUFFER = 256 * 1024
_SMALL_BUFFER = 16 * 1024
_CHECKED_AT_EACH_END = 2048
_MAX_WARNINGS = 3
_LINE_START = 400
_NEWLINE = ord("\n")


class _AnyRecord(Struct):
    type: Any = ""


def continues(transcript: Transcript, cursor: Cursor) -> bool:
    """Return whether all that was read up to the cursor is still there, unchanged."""
    return cursor.offset == 0 or cursor.fingerprint == _checksum(transcript.path, cursor.offset)


def read_records(
    path: str,
    cursor: Cursor,
    shape: type[T],
    warn: Warn,
    known_types: Container[str],
    *,
    skip: bytes = b"",
    record_start: bytes = b"",
    on_unknown: Callable[[int], None] = lambda offset: None,
) -> Iterator[tuple[int, T]]:
    """Yield the offset and the record of each line after the cursor, and warn of damaged ones.

    A line that has `skip` near its start is not even decoded. A damaged line may still hold whole records,
    which begin with `record_start`. `on_unknown` gets the offset of a record of another type and shape.
    """
    decode_intact = decoder(shape).decode
    damaged = 0
    for offset, line in _read_lines(path, cursor, warn, _LARGE_BUFFER, skip):
        try:
            record = decode_intact(line)
        except DECODE_ERRORS:
            record = decode(line, shape)
        if record is not None:
            yield offset, record
        elif not _is_damaged(line, known_types):
            on_unknown(offset)
        else:
            yield from _spliced_records(line, offset, shape, record_start)
            damaged += 1
            if damaged <= _MAX_WARNINGS:
                warn(f"Skipped a damaged record at byte {offset:,} of {path}")
    if damaged > _MAX_WARNINGS:
        warn(f"Skipped {damaged:,} damaged records in all in {path}")
    cursor.fingerprint = _checksum(path, cursor.offset)


def read_record_at(path: str, offset: int, shape: type[T]) -> T | None:
    """Read an earlier record again. A cursor holds offsets in place of text."""
    with _open_at(path, offset, _SMALL_BUFFER) as file:
        return decode(file.readline(RECORD_BYTES), shape)


def read_first_records(path: str, shape: type[T], count: int) -> Iterator[T]:
    """Yield the records of this shape among the first lines; none if the file cannot be read."""
    try:
        for _, line in islice(_read_lines(path, Cursor(), lambda _: None, _SMALL_BUFFER), count):
            if (record := decode(line, shape)) is not None:
                yield record
    except OSError:
        return


def _spliced_records(
    line: bytes, offset: int, shape: type[T], record_start: bytes
) -> Iterator[tuple[int, T]]:
    """Yield the whole records in a line where one was written straight after another, or after a torn one."""
    if not record_start:
        return
    first, *others = line.split(record_start)
    for piece in [first, *(record_start + other for other in others)]:
        if (record := decode(piece, shape)) is not None:
            yield offset, record
        offset += len(piece)


def _is_damaged(line: bytes, known_types: Container[str]) -> bool:
    """Return whether a line that did not decode should have. An unknown type may have any shape."""
    if line.removeprefix(BOM_UTF8).isspace():
        return False
    record = decode(line, _AnyRecord)
    return record is None or str(record.type) in known_types


def _read_lines(
    path: str, cursor: Cursor, warn: Warn, buffer_size: int, skip: bytes = b""
) -> Iterator[tuple[int, bytes]]:
    """Yield each complete line after the cursor with its offset, and move the cursor past it."""
    with _open_at(path, cursor.offset, buffer_size) as file, ExitStack() as stack:
        second_file: BinaryIO | None = None
        while line := file.readline(MIB):
            offset, size = cursor.offset, len(line)
            if line[-1] != _NEWLINE:
                # Measure a long line before holding it, so that one over the limit takes no memory.
                rest, has_line_end = _skip_rest_of_line(file)
                size += rest
                if size > RECORD_BYTES:
                    if not has_line_end:
                        return
                    warn(f"Skipped a record over the limit of {RECORD_BYTES // MIB} MiB in {path}")
                    cursor.offset += size
                    continue
                # A compressed file cannot seek back, so the line comes from a second one.
                second_file = second_file or stack.enter_context(_open(path))
                second_file.seek(offset)
                line = second_file.read(size)
                if not has_line_end and decode(line, _AnyRecord) is None:
                    return  # The agent is still writing it.
            cursor.offset = offset + size
            if not skip or line.find(skip, 0, _LINE_START) < 0:
                yield offset, line


def _skip_rest_of_line(file: BinaryIO) -> tuple[int, bool]:
    """Return how many bytes were left of the line, and whether it has a line end."""
    size = 0
    while chunk := file.readline(MIB):
        size += len(chunk)
        if chunk[-1] == _NEWLINE:
            return size, True
    return size, False


def _checksum(path: str, offset: int) -> str:
    """Return a checksum of the two ends of the file's first `offset` bytes."""
    with _open(path) as file:
        head = file.read(min(offset, _CHECKED_AT_EACH_END))
        file.seek(max(len(head), offset - _CHECKED_AT_EACH_END))
        tail = file.read(min(offset - len(head), _CHECKED_AT_EACH_END))
    return f"{len(head) + len(tail)}:{crc32(head + tail)}"


def _open_at(path: str, offset: int, buffer_size: int) -> BinaryIO:
    file = _open(path)
    file.seek(offset)
    return BufferedReader(cast(Any, file), buffer_size)


def _open(path: str) -> BinaryIO:
    """Open a transcript without a buffer. A compressed one reads as plain, but seeks only forward."""
    file = open(path, "rb", buffering=0)  # noqa: SIM115 - the caller closes it
    is_compressed = file.read(len(_ZSTANDARD_MAGIC)) == _ZSTANDARD_MAGIC
    file.seek(0)
    return cast(BinaryIO, _ZstandardFile(file)) if is_compressed else file


class _ZstandardFile(RawIOBase):
    """Reads and seeks forward like a plain file, and like one fails with an `OSError`."""

    def __init__(self, file: BinaryIO) -> None:
        import zstandard

        self._name = file.name
        self._stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        from zstandard import ZstdError

        try:
            return self._stream.readinto(buffer) if len(buffer) else 0
        except ZstdError as error:
            raise OSError(0, "Its compression is damaged", self._name) from error

    def seek(self, offset: int, whence: int = 0) -> int:
        while self.tell() < offset:
            if not self.read(min(offset - self.tell(), MIB)):
                break
        return self.tell()

    def tell(self) -> int:
        return self._stream.tell()

    def close(self) -> None:
        self._stream.close()  # type: ignore[no-untyped-call]
        super().close()
