"""A quick estimate of o200k_base tokens."""

import re

_PIECE = re.compile(r"[A-Z]*[a-z]+|[A-Z]+|\d{1,3}|[^\w\s]{1,2}|\n+|[^\x00-\x7f]")


def estimate(text: str) -> int:
    return int(sum(1 + max(0, len(piece) - 8) / 4 for piece in _PIECE.findall(text))) + 1
