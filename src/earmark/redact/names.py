"""Telling from a name, such as `DB_PASSWORD` or `apiKey`, what kind of secret follows it."""

import re
from enum import Enum, auto
from functools import lru_cache

from earmark.redact.tokens import Span, compiled

# "Password", less a first letter that may be a capital.
OTHER_LANGUAGES = ("ontraseña", "ароль", "密码", "密碼", "パスワード", "비밀번호")

_REST_OF_NAME = rf"(?i){'|'.join(OTHER_LANGUAGES)}|[a-z0-9_-]{{0,32}}+(?: (?:phrase|code)\b)?"
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
_FIRST_WORDS = ("mot de ", "api ", "access ", "secret ", "private ", "license ", "seed ", "recovery ")

# These match a name in snake case.
_PASSWORD = rf"""(?x)
    (?: pass(?:word|wd|wort|phrase|code) | pass_phrase | mot_de_passe | wachtwoord | (?<![a-z])(?:senha|psk)
      | (?:_|db|key|user|admin|root|store|require|ssh|mail|smtp|ftp)pass | (?<!old)pwd | (?:^|_|root|bind)pw
      | {"|".join(OTHER_LANGUAGES)} ) $"""
_NOT_PASSWORD = r"""(?x) ^(?:show|hide|has|is|use|max|min|forgot|reset|change)_
    | (?:first|second|third|last|next|one|single|multi|render|compiler|should|must|all|tests?)_pass$"""
_CREDENTIAL = r"""(?x)
    (?: secret | (?: api|access|auth|refresh|bearer|bot|private|session|admin|service|deploy ) _?token
      | (?: api|access|secret|priv(?:ate)?|account|auth|app(?:lication)?|client|master|licen[sc]e|preshared
          | signing|encryption|subscription|service|admin|shared|session|role|db|database|iam ) _?key ) $"""
_TOKEN = r"(?:token|credentials?|password|(?<![a-z])(?:auth|pass))$"
_KEY = r"(?<!public)(?<!cache)_key$|^key$"
_SAME_SECRET = r"_?(?:prod(?:uction)?|dev|staging|test|live|old|new|value|base|b64|base64|hex|data|v?\d+)$"
_ABOUT_A_SECRET = (
    r"_(?:id|name|file|path|dir|url|uri|arn|ref|env|var|type|hash|algorithm|regex|pattern|prefix|format|version"
    r"|at|date|ttl|timeout|expiry|lifetime|age|size|length|label|field|header|chars|encoding|model|stdin)$"
)


class Name(Enum):
    """What a name promises, from the surest to the weakest."""

    PASSWORD = auto()
    """`DB_PASSWORD`: any words may be its value."""
    CREDENTIAL = auto()
    """`api_key`, `client_secret`."""
    PIN = auto()
    PHRASE = auto()
    """`MNEMONIC`, "seed phrase": many words."""
    TOKEN = auto()
    """`token`, `auth`, `PASSWORD_ADMIN`: often something else, as in a parser."""
    KEY = auto()
    """`maps_key`: mostly something else."""


def name_around(text: str, at: int) -> Span:
    """Return the span of the name that has a cue at this offset."""
    before = text[max(0, at - 60) : at]
    outside = before.rstrip(_NAME_CHARACTERS)
    start = at - len(before) + len(outside)
    if outside.lower().endswith(_FIRST_WORDS):
        start -= next(len(words) for words in _FIRST_WORDS if outside.lower().endswith(words))
    rest = compiled(_REST_OF_NAME).match(text, at)
    return start, rest.end() if rest else at


@lru_cache(maxsize=4096)
def kind_of_name(name: str) -> Name | None:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[ .-]", "_", name).lower()
    words = re.sub(_SAME_SECRET, "", words)
    if re.search(_PASSWORD, words) and not re.search(_NOT_PASSWORD, words):
        return Name.PASSWORD
    if re.search(_CREDENTIAL, words) or (name.isupper() and words.endswith("_token")):
        return Name.CREDENTIAL
    if re.search(r"(?:^|(?:card|sim|user|admin|security)_)pin(?:_?code)?$", words):
        return Name.PIN
    if re.search(r"(?:mnemonic|(?:seed|recovery|secret)_phrase)$", words):
        return Name.PHRASE
    if re.search(_TOKEN, words):
        return Name.TOKEN
    if re.search(_KEY, words):
        return Name.KEY
    if re.search(r"(?:password|secret|api_?key|token)_[a-z]+$", words) and not re.search(
        _ABOUT_A_SECRET, words
    ):
        return Name.TOKEN
    return None
