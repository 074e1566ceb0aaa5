"""Values that are called a password or a credential, in settings, code, flags or prose."""

import re

from earmark.model.items import Span
from earmark.redact.values import is_credential, is_password

# "Password", less a first letter that may be a capital.
OTHER_LANGUAGES = ("ontraseña", "ароль", "密码", "密碼", "パスワード", "비밀번호")

_JUDGED = 200
"""Values are judged by this many characters, which keeps the search linear."""
_ASSIGNMENT = rf"""(?ix)
    (?P<rest> {"|".join(OTHER_LANGUAGES)} | [a-z0-9_-]{{1,24}}+ )
    (?: \\{{0,3}}["'`]\]? | \*\* )?
    (?P<link>  # perhaps after a type
        (?: :[ ]?\w{{3,9}} )? [ \t]{{0,20}} (?: := | => | =(?!=) | [=!]==?(?=[ ]?["']) )
      | [ \t]{{0,3}} [:：](?!:) (?: \*\*(?=[ ]) )?
      | >(?= [^<\n]{{1,{_JUDGED}}} </ )
      | (?: [ ](?:for|to|of|on) (?:[ ][\w.@-]{{1,40}}){{1,3}}? )? [ ](?:is|was|ist|es|est) (?:[ ]now)? \b:?
      | [是为は][:：]? | (?:[ ]to)?(?=[ ])
    )
    (?P<gap> [ \t]{{0,20}} )
    (?: (?P<quote> \\{{0,3}}["'`] ) (?P<quoted> (?:(?!(?P=quote))[^\n]){{1,{_JUDGED}}}+ )
      | (?P<bare> [^\s"'`\\]{{1,{_JUDGED}}}+ ) )
"""
_NAME = rf"""(?x)
    (?: (?P<password> pass(?:word|wd|wort|phrase|code) | (?:_|db|key|user|admin)pass | mot[ ]de[ ]passe | pwd
                    | secret | {"|".join(OTHER_LANGUAGES)} )
      | (?P<credential> token | credentials? | (?<![a-z])auth
                      | (?: api|access|secret|priv(?:ate)?|account|auth|app(?:lication)?|client|master|license
                          | signing|encryption|subscription|service|admin|shared|session|role
                          | db|database|iam ) [ _.-]?key )
      | (?<!public)(?<!cache)[_?&]key )
    (?: [_-]? (?:prod(?:uction)?|dev|staging|test|live|old|new|value|base|b64|base64|hex|data|v?\d+) )? $
"""


def assigned_secret(text: str, at: int) -> Span | None:
    """`DB_PASSWORD=…`, `"apiKey": "…"`, `--token …`, `<secret>…</secret>`, "the password is …"."""
    found = re.compile(_ASSIGNMENT).match(text, at)
    if not found:
        return None
    name = text[max(0, at - 24) : found.end("rest")]
    kind = re.search(_NAME, re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())
    if not kind:
        return None
    link, quoted, shouted = found["link"].strip("* \t"), bool(found["quote"]), name[-3:].isupper()
    start, end = found.span("quoted") if quoted else _unquoted(text, *found.span("bare"), tag=link == ">")
    value, after = text[start:end], text[end : end + 1]
    flag = not link and bool(re.search(r"(?:^|\s)--?[a-z][\w-]*$", name))
    given = flag or link.endswith(("=", ":", "：", ">"))
    setting = found["link"] == "=" and not found["gap"] and (shouted or after not in {",", ")"})
    # Where the value cannot be code or prose, even a plain word is the secret.
    literal = setting or link == ">" or (quoted and (given or link.endswith(("is", "to"))))
    if kind["password"]:
        alone = flag or (link == ":" and after in {"", "\n", "\r"})
        secret = is_password(value, literal=literal or (alone and kind["password"].startswith("passw")))
    elif kind["credential"]:
        secret = is_credential(value, named=given, literal=given and literal and (quoted or shouted))
    else:
        likely = name.endswith(("_KEY", "?key", "&key")) or (literal and value.isalnum() and len(value) >= 32)
        secret = likely and is_credential(value, named=False)
    if secret and len(value) >= _JUDGED - 2 and (rest := re.compile(r"[\w+/=.%-]+").match(text, end)):
        end = rest.end()
    return (start, end) if secret else None


def _unquoted(text: str, start: int, end: int, *, tag: bool) -> Span:
    """An unquoted value stops at the next parameter or tag, and before closing punctuation."""
    stop = re.compile("</" if tag else r"[&;,][\w ]{1,30}=|[，。]").search(text, start, end)
    return start, start + len(text[start : stop.start() if stop else end].rstrip(".,;:)]}"))
