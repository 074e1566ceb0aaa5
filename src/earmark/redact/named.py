"""Secrets that their surroundings give away, and a quick way to the few places where one may stand."""

import re
from functools import cache

from earmark.model.items import Span
from earmark.redact import carriers
from earmark.redact.assignments import OTHER_LANGUAGES, assigned_secret

_FOLDED = bytes(range(256)).lower().replace(b"=", b":")
_LINK = (
    r"""[\w-]{0,12}+[\\"'`\]*]{0,5}+(?:(?:: ?\w{3,9})?[ \t]{0,20}[:>?!]{1,3}| is:?|(?= ))[ \t\\"'`*]{0,24}+"""
)
_THEN_CREDENTIAL = rf"(?={_LINK}(?=\S{{8}})(?:[^\s\d]{{0,40}}+\d|[a-z+/-]{{16}}))"

# Each row costs one pass over all text, in lower case and with `:` for `=`. Its pattern is compiled only once
# its cue is seen, and starts with a literal, which `re` skips to quickly. Finders run where it stops.
_SCANS: tuple[tuple[str, str, tuple[carriers.Finder, ...]], ...] = (
    ("pass", r"""pass(?=w|phrase|code|e\b|[\\"' ]{0,4}:| \S{0,30}\d)""", (assigned_secret,)),
    ("pwd", "pwd", (assigned_secret,)),
    ("secret", rf"secret(?={_LINK}\S{{4}})", (assigned_secret,)),
    ("token", f"token{_THEN_CREDENTIAL}", (assigned_secret,)),
    ("key", f"key(?:(?: block)? ?----|-file-|{_THEN_CREDENTIAL})", (assigned_secret, carriers.in_key_file)),
    ("credential", f"credential{_THEN_CREDENTIAL}", (assigned_secret,)),
    ("auth", r"""auth(?:orization)?[\\"'\]]{0,4} ?[:,]""", (assigned_secret, carriers.in_authorization)),
    ("://", r":(?://(?:[^\s/]{1,300}@|hooks\.|discord)|(?<=sig:)|(?<=signature:))", (carriers.in_address,)),
    (" -", r"-(?<= -)(?:[upa]|-user)", (carriers.after_flag,)),
    ("bearer ", "bearer ", (carriers.after_bearer,)),
    ("cookie", "cookie", (carriers.in_cookie,)),
    ("identified by ", "identified by ", (carriers.in_sql,)),
)
_compiled = cache(re.compile)


def named_secrets(text: str, plain: bytes) -> list[Span]:
    spans: list[Span] = []
    folded = plain.translate(_FOLDED).decode()
    for cue, pattern, finders in _SCANS:
        if cue in folded:
            spans += _scan(text, folded, pattern, finders)
    if not text.isascii():
        for word in OTHER_LANGUAGES:
            if word[-1] in text:
                spans += _scan(text, text, word, (assigned_secret,))
    return spans


def _scan(text: str, scanned: str, pattern: str, finders: tuple[carriers.Finder, ...]) -> list[Span]:
    spans: list[Span] = []
    for stop in _compiled(pattern).finditer(scanned):
        if not spans or stop.start() >= spans[-1][1]:
            spans += [span for finder in finders if (span := finder(text, stop.start()))]
    return spans
