"""Addresses, headers, key files and commands, which each carry a secret in a place of their own."""

import re
from collections.abc import Callable

from earmark.redact.tokens import Span
from earmark.redact.values import is_credential, is_placeholder

Matcher = Callable[[str, int], Span | None]
"""Returns the span of the secret that belongs to the cue at an offset of a text, if there is one."""

_BREAK = r"(?: \s | \\{1,4}[rn] )"  # in JSON too
_BASE64 = "[a-z0-9+/=]"
_PROGRAMS = ("curl ", "mysql", "sshpass", " login ", "redis-cli")
_PASSWORD_FLAG = r"""(?x) (?: curl[ ] (?:[^\n]|\\\n)* (?<=[ ])(?:-u|--user)
    | (?:mysql\w*|sshpass|[ ]login) (?:[ ][^\n|;&]*)? [ ]-p
    | redis-cli (?:[ ][^\n|;&]*)? [ ]-a ) $"""


def _matcher(
    pattern: str, accept: Callable[[str], bool] = lambda value: not is_placeholder(value)
) -> Matcher:
    """Return a matcher for the one group that a verbose pattern captures, if `accept` takes its text."""

    def find(text: str, at: int) -> Span | None:
        found = re.compile(pattern, re.IGNORECASE | re.VERBOSE).match(text, at)
        if found and found.lastindex and accept(found[found.lastindex]):
            return found.span(found.lastindex)
        return None

    return find


in_address = _matcher(
    r"""=( [\w%+/=-]{20,} )  # a signature
    | :// (?: [^\s/:@\[]{0,100}+ :(?!\d{1,5}[/?\#]) ([^\s/"'`]{1,200}) @[\w\[]
            | (?=[a-z]{0,99}\d) (\w{20,200}+) @
            | (?: hooks\.slack\.com/[a-z]+ | discord(?:app)?\.com/api/webhooks ) / ([\w/-]{20,}) )"""
)
in_key_file = _matcher(
    rf"""key (?: (?<=private[ ]key) (?:[ ]block)? [ ]?-{{4,5}} {_BREAK}{{0,20}}+
                (?: [\w-]{{3,20}}:[ ][^\n\\]{{1,80}} {_BREAK}{{1,9}}+ ){{0,3}}+
              | -file-\d:[ ] (?:[^\n]{{1,200}}+\n){{1,30}}? Private-Lines:[ ]\d+\s+ )  # PuTTY
    ( {_BASE64}{{16,}}+ (?: (?:["'>\#+]|{_BREAK}){{1,20}}+ {_BASE64}{{16,}}+ )*+
      (?: {_BREAK}{{1,20}}+ {_BASE64}{{1,15}} (?= {_BREAK}{{0,20}}+ (?:-----|=) ) )*+ )"""
)
in_authorization = _matcher(
    r"""authorization [\\"'\]]{0,4} [ ]?[:=,][ ]? [\\"']{0,4} (?:[a-z-]{3,12}[ ])? ([\w.~+/=:-]{8,}+)""",
    lambda value: is_credential(value) or value.endswith("="),
)
after_bearer = _matcher(r"bearer[ ] ([\w.~+/=-]{11,}[\w=])", is_credential)
in_cookie = _matcher(
    r"""cookie [\\"']{0,3} :[ ]? [\\"']{0,3}
    ( [\w.-]{1,60}+=[^\s"'`\\;]++ (?: ;[ ]?[\w.-]{1,60}+=[^\s"'`\\;]++ )*+ )""",
    lambda cookies: any(
        is_credential(cookie.partition("=")[2], literal=True) for cookie in cookies.split(";")
    ),
)
in_sql = _matcher(r"identified[ ]by[ ] '([^'\n]{1,200})'")
_after_user = _matcher(r"""[ =]? ["']? [^\s:]{0,99} : ([^\s"'`]{1,200})""")
_argument = _matcher(r"""[ ]? (?: "([^"\n]{1,200})" | '([^'\n]{1,200})' | ([^\s"'`-][^\s"'`]{0,200}) )""")


def after_flag(text: str, at: int) -> Span | None:
    """Match a flag that gives a password only to certain programs: `curl -u dev:…`, `mysql -p…`."""
    before = text[max(0, at - 300) : at]
    if not any(program in before for program in _PROGRAMS):
        return None
    flag = "--user" if text.startswith("--", at) else text[at : at + 2]
    command = re.search(_PASSWORD_FLAG, before + flag)
    # With a space after its `-p`, mysql asks for the password.
    if not command or (command[0].startswith("mysql") and text.startswith("-p ", at)):
        return None
    matcher = _after_user if "u" in flag else _argument
    return matcher(text, at + len(flag))
