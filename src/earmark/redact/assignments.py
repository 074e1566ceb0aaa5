"""Values that are called a password or a credential, in settings, code, flags or prose.

The surer the name and the value's position, the less the value has to look like a secret.
"""

import re

from earmark.redact import values
from earmark.redact.names import Name, kind_of_name, name_around
from earmark.redact.positions import MAX_VALUE, NamedValue, Position, value_after
from earmark.redact.tokens import Span, compiled


def assigned_secret(text: str, at: int) -> Span | None:
    """Match `DB_PASSWORD=…`, `"apiKey": "…"`, `--token …`, `<secret>…</secret>` or "the password is …"."""
    name_start, name_end = name_around(text, at)
    kind = kind_of_name(text[name_start:name_end])
    named = value_after(text, name_start, name_end, kind) if kind else None
    if not named or not named.position or not _is_secret(named):
        return None
    may_go_on = len(named.value) >= MAX_VALUE - 2
    rest = compiled(r"[\w+/=.%-]+").match(text, named.end) if may_go_on else None
    return named.start, rest.end() if rest else named.end


def _is_secret(named: NamedValue) -> bool:
    value = named.value
    if named.kind is Name.PIN:
        return value.isdigit() and 4 <= len(value) <= 12
    if named.kind is Name.PHRASE:
        return bool(re.fullmatch(r"[a-z]+(?: [a-z]+){5,}", value)) and not values.is_sentence(value)
    if named.kind in {Name.KEY, Name.TOKEN}:
        return _is_key_or_token(named) and not (
            values.is_plainly_no_secret(value) or values.is_reference(value)
        )

    if len(value) < 3 or values.is_plainly_no_secret(value):
        return False
    if named.position is Position.LITERAL:
        return not values.is_label(value, named.name)
    if named.position is Position.FIELD and not _is_code_or_prose(value, named.name):
        return True
    if named.position is Position.PROSE and named.kind is Name.CREDENTIAL:
        return values.looks_like_key(value, shortest=8 if named.name.lower().endswith("secret") else 12)
    is_passcode = named.kind is Name.PASSWORD and value.isdigit() and len(value) >= 4
    return is_passcode or values.looks_like_password(value)


def _is_key_or_token(named: NamedValue) -> bool:
    """Judge the value of a name that often holds something else, such as `token` or `SORT_KEY`."""
    value = named.value
    is_text = named.position in {Position.LITERAL, Position.FIELD}
    is_setting = named.name.isupper() or named.before.endswith(("?", "&"))
    if named.kind is Name.TOKEN:
        is_short_for_password = named.name == "pass" and named.position is Position.LITERAL
        shortest_word = 6 if is_setting or is_short_for_password else 14
        if is_text and len(value) >= shortest_word and re.fullmatch(r"[A-Za-z][A-Za-z-]+", value):
            return True
        if value.isdigit():
            return named.position is Position.LITERAL and len(value) >= 12
        return values.looks_like_key(value, shortest=14 if named.position is Position.PROSE else 8)

    is_one_word = is_text and value.isalnum()
    if not is_setting:
        return is_one_word and named.name != "key" and values.looks_like_key(value, shortest=32)
    if is_one_word:
        return len(value) >= 16 or values.looks_like_key(value, shortest=12)
    is_versioned_name = re.fullmatch(r"[a-z_.:-]+\d{1,2}", value)
    return not is_versioned_name and values.looks_like_key(value, shortest=16)


def _is_code_or_prose(value: str, name: str) -> bool:
    """Return whether the rest of a line such as `password: …` is a variable, a type or a remark."""
    if values.is_reference(value) or values.is_label(value, name):
        return True
    if " " in value:
        return bool(re.match(r"[A-Za-z][a-z]+ed ", value))  # "hashed twice"
    is_capitalized_words = re.fullmatch(r"[A-Z]\w*(?:\.\w+)+", value)
    is_structure = re.search(r"^[\[{(&*!]\D*$|[(\[{:]$", value)  # A list, an alias or a tag in YAML.
    return bool(is_structure) or (values.is_expression(value) and not is_capitalized_words)
