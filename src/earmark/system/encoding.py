"""Turning the bytes of a user's file into text."""

from earmark.model.errors import EarmarkError


def decode_text(data: bytes, what: str) -> str:
    """Return the text of UTF-8, of UTF-16 with a byte order mark, or of Windows-1252. `what` names it."""
    from charset_normalizer import from_bytes  # Only commands that read such a file need it.

    # Its statistics misread short texts, even valid UTF-8 such as "20°C ±1". With a sample of one byte
    # and no threshold they have no say, and the first encoding that fits all the bytes wins.
    match = from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=float("inf"),
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise EarmarkError(f"{what}: not text in UTF-8, UTF-16 or Windows-1252", way_out="Save it as UTF-8")
    return str(match)
