"""Finding secrets by a cue beside them, such as "password", without trying every pattern everywhere."""

import re
from functools import cache

from earmark.redact import places
from earmark.redact.assignments import OTHER_LANGUAGES, assigned_secret
from earmark.redact.tokens import Span

# Folded text is in lower case, with `:` for `=`.
_FOLD = bytes(range(256)).lower().replace(b"=", b":")
_AFTER_NAME = (
    r"""[\w-]{0,12}+[\\"'`\]*]{0,5}+(?:(?:: ?\w{3,9})?[ \t]{0,20}[:>?!]{1,3}| is:?|(?= ))[ \t\\"'`*]{0,24}+"""
)
_THEN_CREDENTIAL = rf"(?={_AFTER_NAME}(?=\S{{8}})(?:[^\s\d]{{0,40}}+\d|[a-z+/-]{{16}}))"

# A row is a cue, a pattern for where a secret may follow it, and the matchers to try there. Each row costs
# one pass over the folded text. Its pattern is compiled only once its cue is seen, and starts with a literal,
# which `re` skips to quickly.
_SCANS: tuple[tuple[str, str, tuple[places.Matcher, ...]], ...] = (
    ("pass", r"""pass(?=w|phrase|code|e\b|[\\"' ]{0,4}:| \S{0,30}\d)""", (assigned_secret,)),
    ("pwd", "pwd", (assigned_secret,)),
    ("secret", rf"secret(?={_AFTER_NAME}\S{{4}})", (assigned_secret,)),
    ("token", f"token{_THEN_CREDENTIAL}", (assigned_secret,)),
    ("key", f"key(?:(?: block)? ?----|-file-|{_THEN_CREDENTIAL})", (assigned_secret, places.in_key_file)),
    ("credential", f"credential{_THEN_CREDENTIAL}", (assigned_secret,)),
    ("auth", r"""auth(?:orization)?[\\"'\]]{0,4} ?[:,]""", (assigned_secret, places.in_authorization)),
    ("://", r":(?://(?:[^\s/]{1,300}@|hooks\.|discord)|(?<=sig:)|(?<=signature:))", (places.in_address,)),
    (" -", r"-(?<= -)(?:[upa]|-user)", (places.after_flag,)),
    ("bearer ", "bearer ", (places.after_bearer,)),
    ("cookie", "cookie", (places.in_cookie,)),
    ("identified by ", "identified by ", (places.in_sql,)),
)
_compiled = cache(re.compile)


def find_cued_secrets(text: str, ascii_text: bytes) -> list[Span]:
    """Return the spans of the secrets that follow a cue. `ascii_text` has one byte for each character."""
    spans: list[Span] = []
    folded = ascii_text.translate(_FOLD).decode()
    for cue, pattern, matchers in _SCANS:
        if cue in folded:
            spans += _scan(text, folded, pattern, matchers)
    if not text.isascii():
        for word in OTHER_LANGUAGES:
            if word[-1] in text:
                spans += _scan(text, text, word, (assigned_secret,))
    return spans


def _scan(text: str, folded: str, pattern: str, matchers: tuple[places.Matcher, ...]) -> list[Span]:
    """Try the matchers on the text wherever the pattern is found in its folded form."""
    spans: list[Span] = []
    for cue in _compiled(pattern).finditer(folded):
        if spans and cue.start() < spans[-1][1]:
            continue  # It is inside the last secret.
        for matcher in matchers:
            if span := matcher(text, cue.start()):
                spans.append(span)
    return spans
