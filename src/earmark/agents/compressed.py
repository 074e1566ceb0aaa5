"""Transcripts that their agent has compressed with Zstandard."""

from io import RawIOBase
from typing import Any, BinaryIO

import zstandard


class Decompressed(RawIOBase):
    """Reads and seeks forward like a plain file, and like one fails with an `OSError`."""

    def __init__(self, file: BinaryIO) -> None:
        self._name = file.name
        self._stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._stream.readinto(buffer) if len(buffer) else 0
        except zstandard.ZstdError as error:
            raise OSError(0, "Its compression is damaged", self._name) from error

    def seek(self, offset: int, whence: int = 0) -> int:
        while (left := offset - self.tell()) > 0 and self.read(min(left, 1 << 20)):
            pass
        return self.tell()

    def tell(self) -> int:
        return self._stream.tell()

    def close(self) -> None:
        self._stream.close()  # type: ignore[no-untyped-call]
        super().close()
