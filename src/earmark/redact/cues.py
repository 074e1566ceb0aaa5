"""Finding secrets by a cue beside them, such as "password", without trying every pattern everywhere."""

from earmark.redact import commands, places
from earmark.redact.assignments import assigned_secret
from earmark.redact.names import OTHER_LANGUAGES
from earmark.redact.tokens import Span, compiled

# Folded text is in lower case, with `:` for `=`.
_FOLD = bytes(range(256)).lower().replace(b"=", b":")
# Keys and tokens are all over code, so they are tried only before what may be text.
_THEN_VALUE = r"""(?=
    (?: _(?!type|id\b|count|link)\w{1,16}+
      | -?(?:prod(?:uction)?|dev|staging|test|old|new|live|value|data
           |base(?:64)?|b64|hex|v?\d+) )?
    [\\"'`\]*]{0,5}+
    (?: (?::[ ]?&?\w{3,9}[ ](?=:))? [ \t]{0,20}+ [:>?!|]{1,3}+ [ \t*-]{0,20}+  # a sign, perhaps after a type
        (?! ["'`]?\$\{ | string\b | write\b | true\b | &?\[?u(?:int)?\d | await | async )
        (?: [\\"'`|>\r\n] | [^\s\d]{0,40}+\d | [^\s(\[<,;)]{4,99}+(?![(\[,;)]|<\w) )  # string, digit or word
      | (?:,|[ ]|\)[ ]or)[ ]?["'] | \s{1,40}+(?:value|\{) | </\w+>\s{0,40}+<[sv]  # the value of a pair
      | (?: (?:[ ](?:for|of)[ ]\S{1,40}+)?[ ]is:?\s | [ ]to[ ] | [ ] ) (?=\S{6}) [^\s\d]{0,40}+\d  # prose
      | (?: (?<=-token) | (?<=-key) | (?<=-secret) ) [ ] ) )  # a flag
"""
_STARTS_WITH_P = r"""(?x) p
    (?: ass (?: w(?!ordless|ith|ord[.,/s)]) | [ ]?phrase | code | e\b | _
              | [\\"'`*\]]{0,4}[ ]?[:>] | [ ]\S{0,30}\d | (?<=[\w-]pass)[ ] )
      | wd?\b | sk\b
      | hrase (?= [\\"'*]{0,3}[ ]?(?::|is) )
      | in (?:.?code)? (?:["']?[ ]?:|[ ]is) [ ]?["']?\d{4}
      | lus[ ](?<=sqlplus[ ]) | \((?<=@tcp\() )
"""
_AROUND_COLON = r"""(?x) :
    (?: // (?: [^\s/:]{0,100}+:[^\s@]{0,300}+@ | [^\s/@]{20,200}+@ | hooks\. | discord )
      | [56]432:
      | (?<=[adegnpr]:)  # the last letters of the words below, which rules out most colons at once
        (?: (?<=sig:) | (?<=signature:) | (?<=thin:) | (?<=[ ]/p:) | (?<=/user:)
          | (?<=senha:) | (?<=wachtwoord:) ) )
"""
_PARAMETER = r"[\w-]{1,30}+:[\w%+/.-]{16}"

# A row is a cue, a pattern for where a secret may follow it, and the matchers to try there. Each row costs
# one pass over the folded text. Its pattern is compiled only once its cue is seen, and starts with a literal,
# which `re` skips to quickly. Words that share some letters share a row, to save a pass.
_SCANS: tuple[tuple[str, str, tuple[places.Matcher, ...]], ...] = (
    (
        "p",
        _STARTS_WITH_P,
        (
            assigned_secret,
            commands.as_argument,
            commands.on_standard_input,
            places.in_oracle_address,
            places.in_go_address,
        ),
    ),
    (
        "cre",
        rf"(?x) cre (?: dential\( | (?: t(?<=secret) | dentials? ) {_THEN_VALUE} )",
        (assigned_secret, places.in_login_call),
    ),
    (
        "ke",
        rf"""(?x) ke (?: y(?:[ ]block)?[ ]?---- | y-file-
            | (?: y(?<!publickey) | n(?<=token) ) {_THEN_VALUE} )""",
        (assigned_secret, places.in_key_file),
    ),
    (
        "auth",
        r"""auth(?:orization[\\"'\]]{0,4} ?[:,]|[\\"'\]]{0,4} ?(?::(?<!oauth:)|\([\w"']))""",
        (assigned_secret, places.in_authorization, places.in_login_call),
    ),
    ("login", r"login(?:\(|(?<=vault login))", (places.in_login_call, commands.as_argument)),
    ("mnemonic", "mnemonic", (assigned_secret,)),
    (
        ":",
        _AROUND_COLON,
        (
            places.in_address,
            places.in_pgpass,
            places.in_query,
            places.in_oracle_address,
            commands.as_argument,
            assigned_secret,
        ),
    ),
    ("?", rf"\?{_PARAMETER}", (places.in_query,)),
    ("&", f"&{_PARAMETER}", (places.in_query,)),
    (
        " -",
        r"-(?<= -)(?:[upawnkb]|s(?:u|(?<=sudo -s))|-(?:user|auth|body|proxy-user|with-token))",
        (commands.after_flag, commands.on_standard_input),
    ),
    ("bearer ", "bearer ", (places.after_bearer,)),
    ("cookie", "cookie", (places.in_cookie,)),
    ("identified ", "identified ", (places.in_sql,)),
)


def find_cued_secrets(text: str, ascii_text: bytes) -> list[Span]:
    """Return the spans of the secrets that follow a cue. `ascii_text` has one byte for each character."""
    spans: list[Span] = []
    folded = ascii_text.translate(_FOLD).decode()
    for cue, pattern, matchers in _SCANS:
        if cue in folded:
            spans += _scan(text, folded, pattern, matchers)
    if not text.isascii():
        for word in OTHER_LANGUAGES:
            if max(word) in text:  # Its rarest letter, which is quicker to look for.
                spans += _scan(text, text, word, (assigned_secret,))
    return spans


def _scan(text: str, folded: str, pattern: str, matchers: tuple[places.Matcher, ...]) -> list[Span]:
    """Try the matchers on the text wherever the pattern is found in its folded form."""
    spans: list[Span] = []
    for cue in compiled(pattern).finditer(folded):
        if spans and cue.start() < spans[-1][1]:
            continue  # It is inside the last secret.
        for matcher in matchers:
            if span := matcher(text, cue.start()):
                spans.append(span)
    return spans
