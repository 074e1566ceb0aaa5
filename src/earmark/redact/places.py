"""Addresses, headers, key files and calls, which each carry a secret in a place of their own."""

import re
from collections.abc import Callable

from earmark.redact.tokens import Span, compiled
from earmark.redact.values import is_placeholder, looks_like_key

Matcher = Callable[[str, int], Span | None]
"""Returns the span of the secret that belongs to the cue at an offset of a text, if there is one."""

_BREAK = r"(?: \s | \\{1,4}[rn] )"  # in JSON too
_BASE64 = "[a-z0-9+/=]"


def matcher(pattern: str, accept: Callable[[str], bool] = lambda value: not is_placeholder(value)) -> Matcher:
    """Return a matcher for the one group that a verbose pattern captures, if `accept` takes its text."""
    pattern = f"(?ix){pattern}"

    def find(text: str, at: int) -> Span | None:
        found = compiled(pattern).match(text, at)
        if found and found.lastindex and accept(found[found.lastindex]):
            return found.span(found.lastindex)
        return None

    return find


def matcher_before(pattern: str) -> Matcher:
    """Return a matcher for the one group of a verbose pattern that ends where the cue starts."""
    pattern = f"(?ix)(?:{pattern})$"

    def find(text: str, at: int) -> Span | None:
        found = compiled(pattern).search(text, max(0, at - 300), at)
        if found and found.lastindex and not is_placeholder(found[found.lastindex]):
            return found.span(found.lastindex)
        return None

    return find


_before_tcp = matcher_before(r"""\w: ([^\s"'`]{1,200}) @tc""")
in_oracle_address = matcher(r"(?: (?<=thin): | (?<=sql)plus[ ](?:-\w[ ])? ) \w{1,99}/ (\S{1,200}) @")
in_address = matcher(
    r""":// (?: [^\s/:@\[]{0,100}+ (?:@[\w.-]{1,60}+)? : (?!\d{1,5}[/?\#] | \$?\{\w+\}/ | \$\w+/ | port/)
                (?: ([^\s@/"'`]{0,100}+ (?:@[^\s.:@/"'`]{0,50}+)? /[^\s@"'`]{0,100}+) | ([^\s/"`]{1,200}) )
                @ (?= [\w\[$%{<.-]+ (?:[^\w\#@.-]|$) )
            | (?=[a-z]{0,99}\d) ([\w-]{20,200}+) @
            | (?: hooks\.slack\.com/[a-z]+ | discord(?:app)?\.com/api/webhooks ) / ([\w/-]{20,}) )"""
)
in_key_file = matcher(
    rf"""key (?: (?<=private[ ]key) (?:[ ]block)? [ ]?-{{4,5}} {_BREAK}{{0,20}}+
                (?: [\w-]{{3,20}}:[ ][^\n\\]{{1,80}} {_BREAK}{{1,9}}+ ){{0,3}}+
              | -file-\d:[ ] (?:[^\n]{{1,200}}+\n){{1,30}}? Private-Lines:[ ]\d+\s+ )  # PuTTY
    ( {_BASE64}{{16,}}+ (?: (?:["'>\#+]|{_BREAK}){{1,20}}+ {_BASE64}{{16,}}+ )*+
      (?: {_BREAK}{{1,20}}+ {_BASE64}{{1,15}} (?= {_BREAK}{{0,20}}+ (?:-----|=) ) )*+ )"""
)
in_authorization = matcher(
    r"""authorization [\\"'\]]{0,4} [ ]?[:=,][ ]? [\\"']{0,4} (?:[a-z-]{3,12}[ ])? ([\w.~+/=:-]{8,}+)""",
    lambda value: looks_like_key(value) or value.endswith("="),
)
after_bearer = matcher(r"bearer[ ] ([\w.~+/=-]{11,}[\w=])", looks_like_key)
in_cookie = matcher(
    r"""cookie [\\"']{0,3} :[ ]? [\\"']{0,3}
    ( [\w.-]{1,60}+=[^\s"'`\\;]++ (?: ;[ ]?[\w.-]{1,60}+=[^\s"'`\\;]++ )*+ )""",
    lambda cookies: any(_is_session(cookie.partition("=")[2]) for cookie in cookies.split(";")),
)
in_sql = matcher(r"""identified[ ] (?:with[ ]\w+[ ])? by[ ] (?: '([^'\n]{1,200})' | "([^"\n]{1,200})" )""")
in_login_call = matcher(
    r"""(?: auth[ ]?[=:][ ]? | (?<!_)auth | login | credential ) [(\[] [ ]?
    (?: "[^"\n]{1,99}" | '[^'\n]{1,99}' | [\w.]{1,40} ) ,[ ]?  # the user
    (?: "([^"\n]{3,200})" | '([^'\n]{3,200})' ) [ ]? [)\]]"""
)
in_pgpass = matcher(r":[56]432 : [\w*-]{1,63} : [\w*.-]{1,63} : (\S{1,200})")


def in_go_address(text: str, at: int) -> Span | None:
    """Match `user:…@tcp(host)`, from its `p(`."""
    return _before_tcp(text, at) if text.startswith("p(", at) else None


def in_query(text: str, at: int) -> Span | None:
    """Match a parameter of an address that holds a signature, a session, or 32 hexadecimal digits."""
    value = compiled(r"(?:[?&][\w-]{1,30})?=([\w%+/.-]{16,}+={0,2})").match(text, at)
    if not value:
        return None
    equals_sign = value.start(1) - 1
    name = re.split(r"[^\w-]", text[max(0, equals_sign - 30) : equals_sign].lower())[-1]
    is_named = re.search(r"sig(?:nature)?$|^(?:app_?id|code|sid|j?session_?(?:id)?|ticket|jwt)$", name)
    is_hex_key = re.fullmatch(r"[0-9a-f]{32}", value[1]) and not re.search(r"id$|hash|md5|sum|tag|^v$", name)
    return value.span(1) if (is_named or is_hex_key) and looks_like_key(value[1]) else None


def _is_session(value: str) -> bool:
    return looks_like_key(value) or (len(value) >= 12 and value.isalnum() and not is_placeholder(value))
