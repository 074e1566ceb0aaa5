"""Finding secrets by a cue beside them, such as "password", without trying every pattern everywhere."""

import re
from functools import cache

from earmark.redact import commands, places
from earmark.redact.assignments import assigned_secret
from earmark.redact.names import OTHER_LANGUAGES
from earmark.redact.tokens import Span

# Folded text is in lower case, with `:` for `=`.
_FOLD = bytes(range(256)).lower().replace(b"=", b":")
# Keys and tokens are all over code, so they are tried only before what may be text: a string, a word with
# a digit, a word that no bracket or comma follows, or another line.
_THEN_VALUE = r"""(?x: (?= [\w-]{0,16}+ [\\"'`\]*]{0,5}+
    (?: (?::[ ]?&?\w{3,9}[ ](?=:))? [ \t]{0,20}+ [:>?!|]{1,3}+ [ \t*-]{0,20}+
        (?: [\\"'`|>\r\n] | [^\s\d]{0,40}+\d | [\w.-]{4,}+(?![(\[<,;)]) )
      | (?:,|[ ]|\)[ ]or)[ ]?["'] | \s{1,40}+value
      | (?:[ ]is:?\s|[ ]to[ ]|[ ])[^\s\d]{0,40}+\d | (?<=-token)[ ] | (?<=-key)[ ] ) ) )"""

# A row is a cue, a pattern for where a secret may follow it, and the matchers to try there. Each row costs
# one pass over the folded text. Its pattern is compiled only once its cue is seen, and starts with a literal,
# which `re` skips to quickly.
_SCANS: tuple[tuple[str, str, tuple[places.Matcher, ...]], ...] = (
    (
        "p",
        r"""p(?:ass(?!e[ds]|ing|ive|thr|key)|wd?\b|sk\b|hrase|in(?:.?code)?(?:["']? ?:| is) ?["']?\d{4}"""
        r"|lus (?<=sqlplus )|\((?<=@tcp\())",
        (
            assigned_secret,
            commands.as_argument,
            commands.on_standard_input,
            places.in_oracle_address,
            places.in_go_address,
        ),
    ),
    ("secret", r"secret(?![s.,/]|ar)", (assigned_secret,)),
    ("token", f"token(?!s|iz){_THEN_VALUE}", (assigned_secret,)),
    ("key", f"key(?!s|word|board)(?:(?: block)? ?----|-file-|{_THEN_VALUE})", (assigned_secret, places.in_key_file)),
    ("credential", rf"credential(?:\(|{_THEN_VALUE})", (assigned_secret, places.in_login_call)),
    (
        "auth",
        r"""auth(?:orization)?[\\"'\]]{0,4} ?[:,(]""",
        (assigned_secret, places.in_authorization, places.in_login_call),
    ),
    ("login", r"login(?:\(|(?<=vault login))", (places.in_login_call, commands.as_argument)),
    ("mnemonic", "mnemonic", (assigned_secret,)),
    (
        ":",
        r":(?://(?:[^\s/:]{0,100}+:[^\s@]{0,300}+@|[^\s/@]{20,200}+@|hooks\.|discord)|[56]432:"
        r"|(?=[\w%+.-][\w%+/.-]{15})(?=[a-z_.-]{0,20}+[\d%+/])"
        r"|(?<=[npra]:)(?:(?<=thin:)|(?<= /p:)|(?<=/user:)|(?<=senha:))|(?<=woord:))",
        (
            places.in_address,
            places.in_pgpass,
            places.in_query,
            places.in_oracle_address,
            commands.as_argument,
            assigned_secret,
        ),
    ),
    (
        " -",
        r"-(?<= -)(?:[upawnkb]|s(?:u|(?<=sudo -s))|-(?:user|auth|body|proxy-user|with-token))",
        (commands.after_flag, commands.on_standard_input),
    ),
    ("bearer ", "bearer ", (places.after_bearer,)),
    ("cookie", "cookie", (places.in_cookie,)),
    ("identified ", "identified ", (places.in_sql,)),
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
