"""The words by which a brief is known when it comes back, pasted into a prompt or echoed in a reply."""

import re

OPENING = "A record of earlier work."
"""How a brief's second line starts."""
CLOSING = "End of the brief."
"""Its last line. Nothing that a brief quotes can start a line."""

_TITLE = r"# [^\n]*\n[ \t>]*" + re.escape(OPENING)
_WHOLE = rf"(?s)(?:{_TITLE}|^[ \t>]*{re.escape(OPENING)}).*?\n[ \t>]*{re.escape(CLOSING)}"
# Earlier releases wrote no closing line, and a paste may lack it. Sections hold no blank line.
_UNCLOSED = (
    rf"(?:{_TITLE}|^[ \t>]*{re.escape(OPENING)} (?:Quoted|Only) ).*(?:\n.*\S.*)*"
    r"(?:\n\s*\n[ \t>]*(?:## |[\d,]+ more items?\b).*(?:\n.*\S.*)*)*"
)


def without_briefs(text: str) -> str:
    """Return the text without any brief in it. What was typed before and after one stays."""
    if OPENING not in text:
        return text
    rest = re.sub(_WHOLE, "", text, flags=re.MULTILINE) if CLOSING in text else text
    rest = re.sub(_UNCLOSED, "", rest, flags=re.MULTILINE)
    return text if rest == text else re.sub(r"[ \t]*\n{3,}", "\n\n", rest).strip()
