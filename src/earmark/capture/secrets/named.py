"""Secrets that their surroundings give away: a name, a header, a flag, an address."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from string import ascii_lowercase, ascii_uppercase
from typing import AnyStr

from earmark.capture.secrets.values import is_credential, is_password, is_stand_in

Span = tuple[int, int]
Finder = Callable[[str, int], Span | None]

# "Password", less a first letter that may be a capital.
_OTHER_LANGUAGES = ("ontraseña", "ароль", "密码", "密碼", "パスワード", "비밀번호")
_QUOTE = r"""\\{0,3}["'`]"""
_VALUE = (
    rf"(?:(?P<quote>{_QUOTE})(?P<quoted>(?:(?!(?P=quote))[^\n]){{1,200}}+)"
    r"""|(?P<bare>[^\s"'`\\]{1,200}+))"""
)
_NAMED = (
    rf"(?P<rest>{'|'.join(_OTHER_LANGUAGES)}|[a-z0-9_-]{{1,24}}+)"
    rf"(?P<link>(?:{_QUOTE}\]?|\*\*)?"
    r"(?:(?::[ ]?\w{3,9})?[ \t]{0,20}(?::=|=>|=(?!=))|[ \t]{0,3}[:：](?!:)(?:\*\*(?= ))?|>(?=[^<\n]{1,200}</)"
    r"|(?: (?:for|to|of|on)(?: [\w.@-]{1,40}){1,3}?)? (?:is|was|ist|es|est)(?: now)?\b:?|[是为は][:：]?|(?: to)?(?= ))"
    rf"[ \t]{{0,20}}){_VALUE}"
)
_QUALIFIERS = "prod|production|dev|staging|test|live|old|new|value|base|b64|base64|hex|string|data|v?\\d+"
_PASSWORD = (
    r"(?:pass(?:word|wd|wort|phrase|code)|(?<=[_.-])pass|(?:db|user|admin)pass|mot de passe|(?<!^)pwd"
    r"|contraseña|пароль|密码|密碼|パスワード|비밀번호|secret)"
)
_CREDENTIAL = (
    r"(?:token|credentials?|(?<![a-z])auth|(?:api|access|secret|private|priv|account|auth|app|application|client"
    r"|master|license|signing|encryption|subscription|service|admin|shared|session|role)[ _.-]?key)"
)


@cache
def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


def _named_value(text: str, at: int) -> Span | None:
    """`DB_PASSWORD=…`, `"apiKey": "…"`, `--token …`, `<secret>…</secret>`, "the password is …"."""
    found = _pattern(_NAMED).match(text, at)
    if not found:
        return None
    name = text[max(0, at - 24) : found.end("rest")]
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    kind = _pattern(
        rf"(?:(?P<password>{_PASSWORD})|(?P<credential>{_CREDENTIAL})|[_?&-]key)(?:[_-]?(?:{_QUALIFIERS}))?$"
    ).search(words)
    if not kind:
        return None
    link, quoted = found["link"].strip("\\\"'`]* \t"), bool(found["quote"])
    start, end = found.span("quoted" if quoted else "bare")
    if not quoted:
        end = _bare_end(text, start, end, tag=link == ">")
    value = text[start:end]
    flag = not link and bool(_pattern(r"(?:^|\s)--?[a-z][\w-]*$").search(name))
    setting = found["link"] == "=" and (name[-3:].isupper() or text[end : end + 1] not in {",", ")"})
    assigned = link.endswith(("=", ":", "：", ">"))
    # Where the value cannot be code or prose, even a plain word is the secret.
    literal = setting or link == ">" or (quoted and (assigned or flag or link in {"is", "to"}))
    if kind["password"]:
        ends_line = link == ":" and text[end : end + 1] in {"", "\n", "\r"}
        literal = literal or (kind["password"].startswith("passw") and (ends_line or flag))
        secret = is_password(value, literal=literal)
    else:
        named = bool(kind["credential"]) and (assigned or flag)
        secret = is_credential(
            value, named=named, literal=named and literal and (quoted or name[-3:].isupper())
        )
        if not kind["credential"] and not (name.endswith(("_KEY", "?key", "&key")) and "PUBLIC" not in name):
            secret = False
    return (start, _whole(text, start, end)) if secret else None


def _bare_end(text: str, start: int, end: int, *, tag: bool) -> int:
    """Where an unquoted value stops: at the next parameter or tag, and before closing punctuation."""
    stop = _pattern("</" if tag else r"[&;,][\w ]{1,30}=|[，。]").search(text, start, end)
    return start + len(text[start : stop.start() if stop else end].rstrip(".,;:)]}"))


def _whole(text: str, start: int, end: int) -> int:
    """Values are judged by their first 200 characters, which keeps the search linear."""
    rest = _pattern(r"[\w+/=.%-]+").match(text, end) if end - start >= 198 else None
    return rest.end() if rest else end


def _after(source: str, accept: Callable[[str], bool] = lambda value: not is_stand_in(value)) -> Finder:
    """Finds the one group that a pattern captures, from the cue on."""

    def find(text: str, at: int) -> Span | None:
        found = _pattern(source).match(text, at)
        if found and found.lastindex and accept(found[found.lastindex]):
            return found.span(found.lastindex)
        return None

    return find


def _is_token(value: str) -> bool:
    return is_credential(value, named=True, literal=False)


_ARGUMENT = r"""(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|([^\s"'`-][^\s"'`]{0,200}))"""
_ADDRESS = _after(
    r"://(?:[^\s/:@\[]{0,100}+:(?!\d{1,5}[/?#])([^\s/\"'`]{1,200})@[\w\[]|(?-i:(?=[a-zA-Z]{0,99}\d))(\w{20,200}+)@"
    r"|(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,}))"
)
_SIGNED = _after(r"=([\w%+/=-]{20,})")
_PRIVATE_KEY = _after(
    r"key(?:(?<=private key)(?: block)? ?-{4,5}(?:\s|\\+[rn]){0,20}+(?:[A-Z][\w-]{2,20}: [^\n\\]{1,80}(?:\s|\\+[rn]){1,9}+){0,3}+"
    r"|(?<=-key)-file-\d: (?:[^\n]{1,200}+\n){1,30}?Private-Lines: \d+\s+)"
    r"((?:[a-z0-9+/=]{16,}+(?:[\s\"'>#+]|\\+[rn]){0,20}(?=[a-z0-9+/=]{16}))*+[a-z0-9+/=]{16,}+"
    r"(?:(?:\s|\\+[rn]){1,20}[a-z0-9+/=]{1,15}(?=(?:\s|\\+[rn]){0,20}(?:-----|=)))*+)"
)
_AUTHORIZATION = _after(
    r"""authorization[\\"'\]]{0,4} ?[:=,] ?[\\"']{0,4}(?:[a-z-]{3,12} )?([\w.~+/=:-]{8,}+)""",
    lambda value: _is_token(value) or (value.endswith("=") and not is_stand_in(value)),
)
_COOKIE = _after(
    r"""cookie[\\"']{0,3}: ?[\\"']{0,3}([\w.-]{1,60}+=[^\s"'`\\;]{8,}+(?:; ?[\w.-]{1,60}+=[^\s"'`\\;]++)*+)""",
    lambda value: not is_stand_in(value.partition("=")[2]),
)

_PASSWORD_FLAGS = r"(?:curl (?:[^\n]|\\\n)* (?:-u|--user)|(?:mysql\w*|sshpass| login)(?: [^\n|;&]*)? -p|redis-cli(?: [^\n|;&]*)? -a)$"


def _flag_value(text: str, at: int) -> Span | None:
    """`curl -u dev:…`, `mysql -p…`: flags that mean a password only to certain programs."""
    before = text[max(0, at - 300) : at]
    if not any(program in before for program in ("curl ", "mysql", "sshpass", " login ", "redis-cli")):
        return None
    flag = "--user" if text.startswith("--", at) else text[at : at + 2]
    program = _pattern(_PASSWORD_FLAGS).search(before + flag)
    if not program or (program[0].startswith("mysql") and not _pattern(r"(?-i:-p)\S").match(text, at)):
        return None
    value = r"""[ =]?["']?[^\s:]{0,99}:([^\s"'`]{1,200})""" if "u" in flag.lower() else f" ?{_ARGUMENT}"
    return _after(value)(text, at + len(flag))


# These scans are nearly all the cost of text without secrets. Each starts with a literal, which `re` skips
# to quickly, and runs over the text in lower case with `:` for `=`. A finder runs only where a scan stops.
_FOLDED = bytes.maketrans(f"{ascii_uppercase}=".encode(), f"{ascii_lowercase}:".encode())
_LINK = (
    r"""[\w-]{0,12}+[\\"'`\]*]{0,5}+(?:(?:: ?\w{3,9})?[ \t]{0,20}[:>?]{1,2}| is:?|(?= ))[ \t\\"'`*]{0,24}+"""
)
_CREDENTIAL_FOLLOWS = rf"(?={_LINK}(?=\S{{8}})(?:[^\s\d]{{0,40}}+\d|[a-z+/-]{{16}}))"
_SCANS: tuple[tuple[bytes, str, tuple[Finder, ...]], ...] = (
    (b"pass", r"pass(?=w|phrase|code|e\b|[\\\"' ]{0,4}:| \S{0,30}\d)", (_named_value,)),
    (b"secret", rf"secret(?={_LINK}\S{{4}})", (_named_value,)),
    (
        b"ke",
        rf"ke(?:y(?:(?: block)? ?----|-file-)|(?:y|(?<=toke)n){_CREDENTIAL_FOLLOWS})",
        (_named_value, _PRIVATE_KEY),
    ),
    (b":", r":(?://(?:[^\s/]{1,300}@|hooks\.|discord)|(?<=sig:)|(?<=signature:))", (_ADDRESS, _SIGNED)),
    (b"auth", r"""auth(?:orization)?[\\"'\]]{0,4} ?[:,]""", (_named_value, _AUTHORIZATION)),
    (b" -", r"-(?<= -)(?:[upa]|-user)", (_flag_value,)),
    (b"bearer ", r"bearer \S{12}", (_after(r"bearer ([\w.~+/=-]{11,}[\w=])", _is_token),)),
    (b"cookie", "cookie", (_COOKIE,)),
    (b"pwd", "pwd", (_named_value,)),
    (b"credential", rf"credential{_CREDENTIAL_FOLLOWS}", (_named_value,)),
    (b"identified by ", "identified by ", (_after(r"identified by '([^'\n]{1,200})'"),)),
)


def named_secrets(text: str, plain: bytes) -> list[Span]:
    spans: list[Span] = []
    folded = plain.translate(_FOLDED)
    for cue, scan, finders in _SCANS:
        if (first := folded.find(cue)) >= 0 and (found := _scan(scan).search(folded, first)):
            spans += _find_at(text, _scan(scan).finditer(folded, found.start()), finders)
    if not text.isascii():
        for word in _OTHER_LANGUAGES:
            if word[-1] in text and word in text:
                spans += _find_at(text, _pattern(word).finditer(text), (_named_value,))
    return spans


@cache
def _scan(source: str) -> re.Pattern[bytes]:
    return re.compile(source.encode())


def _find_at(text: str, stops: Iterable[re.Match[AnyStr]], finders: tuple[Finder, ...]) -> list[Span]:
    spans: list[Span] = []
    for stop in stops:
        if not spans or stop.start() >= spans[-1][1]:
            spans += [span for finder in finders if (span := finder(text, stop.start()))]
    return spans
