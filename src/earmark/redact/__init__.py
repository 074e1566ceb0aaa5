"""Taking secrets out of text before it is stored or printed."""

from earmark.model.items import Span
from earmark.redact.named import named_secrets
from earmark.redact.tokens import tokens

MARK = "[redacted]"


def redact(text: str) -> str:
    """The text with `[redacted]` for each secret. Redacting it again changes nothing."""
    # A mark can end a word and so bring a neighbour to light, hence the second look.
    while spans := _secrets(text):
        kept, done = [], 0
        for start, end in spans:
            if start >= done:
                kept += [text[done:start], MARK]
            done = max(done, end)
        marked = "".join(kept) + text[done:]
        if marked == text:
            break
        text = marked
    return text


def _secrets(text: str) -> list[Span]:
    # One byte for each character keeps the offsets, and bytes are the quickest to scan.
    plain = text.encode("ascii", "replace")
    return sorted(tokens(text, plain) + named_secrets(text, plain))
