"""Measuring how deep JSON nests, before a parser recurses into it."""

import re
from itertools import accumulate

from earmark.model.limits import NESTING


def too_deep(document: bytes) -> bool:
    without_escapes = document.replace(b"\\\\", b"").replace(b'\\"', b"")
    brackets = re.sub(rb"[^\[\]{}]+", b"", b"".join(without_escapes.split(b'"')[::2]))
    return any(depth > NESTING for depth in accumulate(1 if bracket in b"[{" else -1 for bracket in brackets))
