"""Sizes past which earmark refuses an input."""

from earmark.model.errors import EarmarkError

MIB = 1024 * 1024
RECORD_BYTES = 64 * MIB
NOTES_BYTES = MIB
FILE_BYTES = 16 * MIB
SNAPSHOT_BYTES = 4 * MIB
NESTING = 200
QUEUE_LENGTH = 1000
SHORTEST_PREFIX = 6
"""A shorter part of an id does not stand for it."""


def refuse_above(limit: int, size: int, what: str) -> None:
    if size > limit:
        raise EarmarkError(f"{what}: over the limit of {limit // MIB} MiB", way_out="Shorten or split it")
