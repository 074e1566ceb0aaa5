"""Telling a secret from the code, prose and placeholders that follow the same names."""

import re

from earmark.redact.tokens import looks_random

_PLACEHOLDER = (
    r"(?i)^(?:\\*[$%][{(]|\\*\$(?-i:[A-Z_][A-Z0-9_]*|[a-z_]+|\d)$|\$env:|%\w+%$|%s$"
    r"|\{\{|[<\[{(].*[>\]})]$|[<\[{(][a-z _-]*$)"
    r"|\$\{|\[redacted|\]\(|\.\.\.|…|\*\*\*|xxxx|^(?:your|my)[ _-]|[_-]here$|^placeholder$"
)
_PATH = r"^(?:~|\.{1,2}|[A-Za-z]:)?[/\\][\w.-]{1,20}(?:[/\\]|$)|^\w+://|^[\w./-]+\.[a-z]{1,4}(?::\d+)*$"
_CODE = (
    r"^[!&*]?[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)*(?:!?[(\[]|<\w+[>,]|(?:\??\.|::|->)[A-Za-z_]+[!?]?$)"
)
_NOT_A_VALUE = (
    r"(?i)(?:true|false|null|none|nil|undefined|string|str|text|bytes|bool(?:ean)?|number|required|optional|yes"
    r"|empty|unset|missing|hidden|masked|redacted|invalid|incorrect|wrong|read|write|await|utf-?8|base64|\w?int\d*(?:array)?"
    r"|argon2\w*|pbkdf2\w*|sha-?\d+\w*|aes-?\d+\S*)"
)
_NAMES_A_SECRET = r"(?i)[a-z_ .:-]*(?:pass(?:word|wd|phrase)|pwd|secret|token|key|credential)[a-z_ .:-]*|pass"
_LABEL_SHAPE = r"(?i)[ _.:-]|^(?:pass\w*|pwd)$"


def is_placeholder(value: str) -> bool:
    """Return whether a value only says where a secret goes: `$TOKEN`, `<password>`, `sk-...`."""
    return bool(re.search(_PLACEHOLDER, value))


def is_password(value: str, *, literal: bool) -> bool:
    """Return whether a value may be a password. Unless it is surely `literal`, it needs a digit or a sign."""
    if len(value) < 4 or _is_code_or_prose(value):
        return False
    if literal:
        is_label = re.fullmatch(_NAMES_A_SECRET, value) and re.search(_LABEL_SHAPE, value)
        return not is_label
    if len(value) < 6 or " " in value or not re.search(r"[A-Za-z]", value):
        return False
    return bool(re.search(r"\d|\w[!@#$%^&+]", value)) or (len(value) >= 12 and looks_random(value))


def is_credential(value: str, *, named: bool = True, literal: bool = False) -> bool:
    """Return whether a value may be an issued key. One that is not plainly `named` so must be longer."""
    if len(value) < (8 if named else 16) or not value.isascii() or " " in value or _is_code_or_prose(value):
        return False
    if len(value) >= 12 and looks_random(value):
        return True
    if value.isdigit():
        return literal and len(value) >= 12
    return bool(re.search(r"\d", value)) or (literal and len(value) >= 16 and value.isalpha())


def _is_code_or_prose(value: str) -> bool:
    if is_placeholder(value) or re.fullmatch(_NOT_A_VALUE, value):
        return True
    return bool(re.search(_PATH, value) or re.search(_CODE, value)) and not looks_random(value)
