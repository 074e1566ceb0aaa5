"""Secrets that their surroundings give away: a name, a header, a flag, an address."""

import re
from collections.abc import Callable
from functools import cache
from typing import TypeVar

from earmark.capture.secrets.values import is_credential, is_password, is_stand_in

Cue = TypeVar("Cue", str, bytes)
Span = tuple[int, int]
Finder = Callable[[str, int], Span | None]

_QUOTE = r"""\\{0,3}["'`]"""
_VALUE = (
    rf"(?:(?P<quote>{_QUOTE})(?P<quoted>(?:(?!(?P=quote))[^\n]){{1,200}}+)"
    r"""|(?P<bare>[^\s"'`\\]{1,200}+))"""
)
_NAMED = (
    rf"(?P<rest>[\w-]{{0,40}}+)(?P<link>(?:{_QUOTE}\]?|\*\*)?"
    r"(?:(?::[ ]?\w{3,9})?[ \t]{0,20}(?::=|=>|=(?!=))|[ \t]{0,3}[:：](?!:)(?:\*\*(?= ))?|>(?=[^<\n]{1,200}</)"
    r"|(?: (?:for|to|of|on)(?: [\w.@-]{1,40}){1,3}?)? (?:is|was|ist|es|est)(?: now)?\b:?|[是为][:：]?|(?: to)?(?= ))"
    rf"[ \t]{{0,20}}){_VALUE}"
)
_QUALIFIERS = "prod|production|dev|staging|test|live|old|new|value|base|b64|base64|hex|string|data|v?\\d+"
_PASSWORD = (
    r"(?:pass(?:word|wd|wort|phrase|code)|(?<![a-z])pass|(?:db|user|admin)pass|mot de passe|(?<!^)pwd"
    r"|wachtwoord|contraseña|senha|пароль|密码|密碼|パスワード|비밀번호|secret)"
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
    found = _pattern(r"(?:密[码碼]|パスワード|비밀번호|)" + _NAMED).match(text, at)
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
        sure = "pass" in kind[0] and not kind[0].startswith("pass_") and kind[0] != "pass"
        ends_line = link == ":" and text[end : end + 1] in {"", "\n", "\r"}
        literal = literal or (sure and (ends_line or (flag and not name.endswith("-stdin"))))
        secret = is_password(value, literal=literal and (sure or kind[0] != "pass" or name.endswith("PASS")))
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
_PRIVATE_KEY = _after(
    r"key(?:(?<=private key)(?: block)? ?-{4,5}(?:\s|\\+[rn]){0,20}+(?:[A-Z][\w-]{2,20}: [^\n\\]{1,80}(?:\s|\\+[rn]){1,9}+){0,3}+"
    r"|(?<=-key)-file-\d: [^\0]{1,3000}?Private-Lines: \d+\s+)"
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

# A cue is looked for in the lowered text; its finders run only where it stands.
_CUES: tuple[tuple[bytes, tuple[Finder, ...]], ...] = (
    (b"pass", (_named_value, _after(rf"pass(?<=sshpass) -p ?{_ARGUMENT}"))),
    (b"pwd", (_named_value,)),
    (b"secret", (_named_value,)),
    (b"token", (_named_value,)),
    (b"key", (_named_value, _PRIVATE_KEY)),
    (b"auth", (_named_value, _AUTHORIZATION)),
    (b"credential", (_named_value,)),
    (b"wachtwoord", (_named_value,)),
    (b"senha", (_named_value,)),
    (b"://", (_ADDRESS,)),
    (b"bearer ", (_after(r"bearer ([\w.~+/=-]{11,}[\w=])", _is_token),)),
    (b"cookie", (_COOKIE,)),
    (b"sig=", (_after(r"sig=([\w%+/=-]{20,})"),)),
    (b"signature=", (_after(r"signature=([\w%+/=-]{20,})"),)),
    (b"identified by ", (_after(r"identified by '([^'\n]{1,200})'"),)),
    (
        b"curl ",
        (_after(r"""curl (?:[^\n]|\\\n){0,300}?(?<= )(?:-u ?|--user[ =])["']?[^\s:]{0,99}:([^\s"'`]+)"""),),
    ),
    (b"mysql", (_after(rf"mysql\w{{0,9}} [^\n|;&]{{0,200}}?(?<= )(?-i:-p){_ARGUMENT}"),)),
    (b"redis-cli", (_after(rf"redis-cli [^\n|;&]{{0,200}}?(?<= )-a {_ARGUMENT}"),)),
    (b" login ", (_after(rf" login [^\n|;&]{{0,200}}?(?<= )-p {_ARGUMENT}"),)),
)
_OTHER_SCRIPTS = ("ontraseña", "ароль", "密码", "密碼", "パスワード", "비밀번호")


def named_secrets(text: str, plain: bytes) -> list[Span]:
    spans: list[Span] = []
    lowered = plain.lower()
    for cue, finders in _CUES:
        if cue in lowered:
            spans += _from_each(text, lowered.find, cue, finders)
    if not text.isascii():
        for word in _OTHER_SCRIPTS:
            if word in text:
                spans += _from_each(text, text.find, word, (_named_value,))
    return spans


def _from_each(
    text: str, find: Callable[[Cue, int], int], cue: Cue, finders: tuple[Finder, ...]
) -> list[Span]:
    spans = []
    at = find(cue, 0)
    while at >= 0:
        found = [span for finder in finders if (span := finder(text, at))]
        spans += found
        at = find(cue, found[-1][1] if found else at + 1)
    return spans
