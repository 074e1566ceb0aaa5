"""Taking secrets out of text before it is stored or printed."""

from earmark.redact.cues import find_cued_secrets
from earmark.redact.tokens import Span, find_tokens

MARK = "[redacted]"


def redact(text: str) -> str:
    """Return the text with `[redacted]` for each secret. Redacting it again changes nothing."""
    # A mark can end a word and so expose a secret next to it, hence the loop.
    while True:
        # One byte for each character keeps the offsets, and bytes are the quickest to translate.
        ascii_text = text.encode("ascii", "replace")
        spans = find_tokens(text, ascii_text) + find_cued_secrets(text, ascii_text)
        if not spans:
            return text
        redacted = _replace_with_marks(text, spans)
        if redacted == text:
            return text
        text = redacted


def _replace_with_marks(text: str, spans: list[Span]) -> str:
    """Replace each span with a mark. Spans that overlap share one."""
    pieces = []
    position = 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += [text[position:start], MARK]
        position = max(position, end)
    return "".join(pieces) + text[position:]
