"""Sizes past which earmark refuses an input."""

import re
from itertools import accumulate

from earmark.model.errors import EarmarkError

MIB = 1024 * 1024
RECORD_BYTES = 64 * MIB
NOTES_BYTES = MIB
FILE_BYTES = 16 * MIB
REQUEST_BYTES = 16 * MIB
SNAPSHOT_BYTES = 4 * MIB
NESTING = 200
QUEUE_LENGTH = 1000
SHORTEST_PREFIX = 6
"""A shorter part of an id does not stand for it."""


def refuse_above(limit: int, size: int, what: str) -> None:
    if size > limit:
        raise EarmarkError(f"{what}: over the limit of {limit // MIB} MiB", way_out="Shorten or split it")


def too_deep(document: bytes) -> bool:
    """Return whether JSON nests past the limit. It is checked before a parser recurses into it."""
    without_escapes = document.replace(b"\\\\", b"").replace(b'\\"', b"")
    outside_strings = b"".join(without_escapes.split(b'"')[::2])
    brackets = re.sub(rb"[^\[\]{}]+", b"", outside_strings)
    depths = accumulate(1 if bracket in b"[{" else -1 for bracket in brackets)
    return any(depth > NESTING for depth in depths)
