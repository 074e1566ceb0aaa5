"""Values that are called a password or a credential, in settings, code, flags or prose."""

import re

from earmark.redact.tokens import Span
from earmark.redact.values import is_credential, is_password

# "Password", less a first letter that may be a capital.
OTHER_LANGUAGES = ("ontraseña", "ароль", "密码", "密碼", "パスワード", "비밀번호")

_MAX_VALUE = 200
"""Values are judged by this many characters, which keeps the search linear."""
_ASSIGNMENT = rf"""(?ix)
    (?P<rest> {"|".join(OTHER_LANGUAGES)} | [a-z0-9_-]{{1,24}}+ )
    (?: \\{{0,3}}["'`]\]? | \*\* )?
    (?P<link>  # perhaps after a type
        (?: :[ ]?\w{{3,9}} )? [ \t]{{0,20}} (?: := | => | =(?!=) | [=!]==?(?=[ ]?["']) )
      | [ \t]{{0,3}} [:：](?!:) (?: \*\*(?=[ ]) )?
      | >(?= [^<\n]{{1,{_MAX_VALUE}}} </ )
      | (?: [ ](?:for|to|of|on) (?:[ ][\w.@-]{{1,40}}){{1,3}}? )? [ ](?:is|was|ist|es|est) (?:[ ]now)? \b:?
      | [是为は][:：]? | (?:[ ]to)?(?=[ ])
    )
    (?P<gap> [ \t]{{0,20}} )
    (?: (?P<quote> \\{{0,3}}["'`] ) (?P<quoted> (?:(?!(?P=quote))[^\n]){{1,{_MAX_VALUE}}}+ )
      | (?P<bare> [^\s"'`\\]{{1,{_MAX_VALUE}}}+ ) )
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
    """Match `DB_PASSWORD=…`, `"apiKey": "…"`, `--token …`, `<secret>…</secret>` or "the password is …"."""
    assignment = re.compile(_ASSIGNMENT).match(text, at)
    if not assignment:
        return None
    name = text[max(0, at - 24) : assignment.end("rest")]
    snake_case_name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    kind = re.search(_NAME, snake_case_name)
    if not kind:
        return None
    if assignment["quote"]:
        start, end = assignment.span("quoted")
    else:
        start, end = _unquoted_span(text, *assignment.span("bare"), in_tag=_operator(assignment) == ">")
    if not _is_secret(assignment, name, kind, value=text[start:end], next_character=text[end : end + 1]):
        return None
    may_go_on = end - start >= _MAX_VALUE - 2
    if may_go_on and (rest := re.compile(r"[\w+/=.%-]+").match(text, end)):
        end = rest.end()
    return start, end


def _is_secret(
    assignment: re.Match[str], name: str, kind: re.Match[str], *, value: str, next_character: str
) -> bool:
    """Judge a value by the kind of its name and by how it is assigned."""
    operator = _operator(assignment)
    is_quoted = bool(assignment["quote"])
    is_upper_case = name[-3:].isupper()
    is_flag = not operator and bool(re.search(r"(?:^|\s)--?[a-z][\w-]*$", name))
    is_assigned = is_flag or operator.endswith(("=", ":", "：", ">"))
    is_keyword_argument = not is_upper_case and next_character in {",", ")"}
    is_setting = assignment["link"] == "=" and not assignment["gap"] and not is_keyword_argument
    is_quoted_value = is_quoted and (is_assigned or operator.endswith(("is", "to")))
    # Where the value cannot be code or prose, even a plain word is the secret.
    is_literal = is_setting or operator == ">" or is_quoted_value

    if kind["password"]:
        stands_alone = is_flag or (operator == ":" and next_character in {"", "\n", "\r"})
        says_password = kind["password"].startswith("passw")
        return is_password(value, literal=is_literal or (stands_alone and says_password))
    if kind["credential"]:
        is_surely_literal = is_assigned and is_literal and (is_quoted or is_upper_case)
        return is_credential(value, named=is_assigned, literal=is_surely_literal)
    # The name is only some kind of "key".
    is_long_literal = is_literal and value.isalnum() and len(value) >= 32
    return (name.endswith(("_KEY", "?key", "&key")) or is_long_literal) and is_credential(value, named=False)


def _operator(assignment: re.Match[str]) -> str:
    """Return what stands between the name and the value, such as `=`, `:` or `is`."""
    return assignment["link"].strip("* \t")


def _unquoted_span(text: str, start: int, end: int, *, in_tag: bool) -> Span:
    """Cut an unquoted value at the next parameter or tag, and before closing punctuation."""
    stop = re.compile("</" if in_tag else r"[&;,][\w ]{1,30}=|[，。]").search(text, start, end)
    value = text[start : stop.start() if stop else end].rstrip(".,;:)]}")
    return start, start + len(value)
