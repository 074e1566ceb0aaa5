"""Transcripts that are one JSON document, which the agent writes anew each time."""

from pathlib import Path
from typing import TypeVar

from earmark.agents.decoding import decode

T = TypeVar("T")


def start_of(path: str | Path, size: int = 4096) -> bytes:
    """Enough to tell what kind of file it is. One that cannot be read is of no kind."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(size)
    except OSError:
        return b""


def read_document(path: str | Path, shape: type[T]) -> T | None:
    return decode(Path(path).read_bytes(), shape)
