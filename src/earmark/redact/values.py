"""Telling a secret from the code, prose and placeholders that follow the same names."""

import re

from earmark.redact.tokens import looks_random

_PLACEHOLDER = r"""(?ix)
    ^ \\*\$ (?-i: [A-Z_][A-Z0-9_]* | [a-z_]+(?:[A-Z][a-z]+)* | \d ) $ | ^\$env: | ^%\w+%$  # a variable
    | ^\\*[$%\#][{(] | \$\{\w+[}:.] | ^\{\{ | ^<%= | ^%[sv]$ | ^__[a-z_]+__$  # a template
    | ^!(?:secret|vault|env|ref)\b  # a tag in YAML
    | ^<.*>$ | ^[\[{]\D*[\]}]$ | ^\{\w+\[.*\}$ | ^\(.*[ ].*\)$ | ^[<\[{(][a-z _-]*$  # in brackets
    | ^your[a-z _-]*$ | [_-]here$ | ^placeholder$
    | ^\.\.\. | … | ^[*•x]+$ | (?: \.\.\. | \*\*\* | xxxx[x_.-]* ) \w{0,4}$ | (?:^|\[)redacted\b  # masked
    | \]\( | \w-\w\]\{\d  # a link or a regular expression
"""
_PATH = (
    r"^(?:~|\.{1,2}|[A-Za-z]:)?[/\\][\w.-]{1,20}(?:[/\\]|$)|^\w+://|^arn:"
    r"|^[\w./-]+\.(?:txt|pem|key|p8|p12|json|ya?ml|toml|env|md|py|[jt]sx?|go|rs|rb|sh|html)(?::\d+\S*)?$"
)
_KEYWORD = r"""(?ix)
    true|false|null|none|nil|undefined|yes|string|str|text|bytes|bool(?:ean)?|number|object|unknown|never|void
    |required|optional|empty|unset|missing|hidden|masked|redacted|invalid|incorrect|wrong|enabled|disabled
    |read|write|await|return|raise|break|continue|inherit|include|same-origin|omit|value|input|prompt
    |utf-?8|base64|\w?int\d*(?:array)?|varchar\S*|argon2\w*|pbkdf2\w*|sha-?\d+\w*|aes-?\d+\S*|[~^]?\d+\.\d+\.\d+
"""
_SECRET_WORD = r"""(?x) (?: (?<![A-Za-z]) | (?<=[a-z])(?=[A-Z]) )
    (?i: pass(?:word|wd|phrase)? | pwd? | secret | token | (?:api)?key | credential ) s? (?![a-z])"""
_CALL = r"[!&*@]?[A-Za-z_]\w*(?:(?:[?!]?\.|::|->)[A-Za-z_]\w*)*(?:!?[(\[]|<\w+[>,])(?!.*[)\]]\w)"
_ATTRIBUTE = r"[!&*@$]?[A-Za-z_]\w*(?:(?:[?!]?\.|::|->)[A-Za-z_]+)+[!?]?"
_USUAL_OBJECT = (
    r"(?i)[!&*@$]?(?:\w|self|this|os|process|env|config|cfg|conf|settings|options|opts|args|params|props|data|form"
    r"|req|request|body|user|var|local|module|import)(?:\??\.|->)"
)
_SENTENCE_WORD = r"""(?ix) (?<!\S)
    (?: the|an?|is|are|was|be|to|of|for|in|on|at|by|as|or|if|it|no|not|with|from|that|this|you|your|must
      | should|can|has|when|see|use|using|every|same|only|via|new|await|failed|error|denied|sorry
      | option|flag|argument|min(?:imum)?|max(?:imum)?|characters|chars ) (?![\w-])
"""
_STATE_WORD = r"""(?ix) [\w-]+(?:ed|ing|ly|[bp]le|al|ive|ous|ent|less)
    | correct|right|valid|fine|okay|good|weak|strong|short|long|blank|safe|(?:in)?secure|secret|private|public
    | random|reset|set|sent|known|shown|given|taken|stolen|written|kept|lost|gone|here|there|below|above
    | mandatory|temporary|stale|hash|[bs]crypt|unique|plaintext|ready|what|that|this|mine|yours
"""


def is_placeholder(value: str) -> bool:
    """Return whether a value only says where a secret goes: `$TOKEN`, `<password>`, `sk-...`."""
    return bool(re.search(_PLACEHOLDER, value))


def is_plainly_no_secret(value: str) -> bool:
    """Return whether a value is a placeholder, a keyword, a path or mere punctuation."""
    if is_placeholder(value) or re.fullmatch(_KEYWORD, value) or not re.search(r"\w", value):
        return True
    return bool(re.search(_PATH, value)) and not looks_random(value)


def is_label(value: str, name: str) -> bool:
    """Return whether a string names or describes a secret: "Password", "API_KEY", "Enter your password"."""
    if not re.search(_SECRET_WORD, value) or re.search(r"\d\S*$", value):
        return False
    if " " in value:
        return not re.search(r"(?i)\bmy\b", value) and (value[0].isupper() or is_sentence(value))
    letters, name_letters = (re.sub(r"[\W_]", "", word).lower() for word in (value, name))
    repeats_name = name_letters.endswith(letters) and letters != "secret"
    is_identifier = re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+|[Xx]-[A-Za-z-]+|(?:password|token)[A-Z][a-z]+", value)
    return repeats_name or bool(is_identifier)


def is_expression(value: str) -> bool:
    """Return whether a value reads as a call, an index or an attribute."""
    return bool(re.match(_CALL, value) or re.fullmatch(_ATTRIBUTE, value)) and not looks_random(value)


def is_reference(value: str) -> bool:
    """Return whether a value is code that fetches a secret: `args.pw`, `db_password`, `read_key()`."""
    if is_expression(value):
        is_capitalized_words = re.fullmatch(r"[A-Z][a-z]+[.(].*", value)  # "Secret.Garden"
        names_secret = re.search(_SECRET_WORD, value) and not is_capitalized_words
        return bool(names_secret or re.match(_USUAL_OBJECT, value) or value.endswith(("(", "()")))
    is_variable = re.fullmatch(r"[&*@:]?(?:[a-z_][A-Za-z_]*|[A-Z_]+)", value)
    is_type = re.fullmatch(r"(?:Secret|Password|Token|Api|Private)[A-Za-z]*", value)
    return bool((is_variable or is_type) and re.search(_SECRET_WORD, value))


def is_sentence(words: str) -> bool:
    return bool(re.search(_SENTENCE_WORD, words))


def is_state(word: str) -> bool:
    """Return whether a word after "the password is" describes it, as "expired" does."""
    return bool(re.fullmatch(_STATE_WORD, word))


def looks_like_password(value: str) -> bool:
    """Return whether a value stands out from code and prose by a digit or a sign."""
    if len(value) < 6 or " " in value or is_plainly_no_secret(value) or is_expression(value):
        return False
    is_size_or_standard = re.fullmatch(r"\d+-[a-z]+|[A-Z]+-\d+", value)  # "64-byte", "RFC-7519"
    if is_size_or_standard or not re.search(r"[A-Za-z]", value):
        return False
    return bool(re.search(r"\d|\w[!@#$%^&+]", value)) or (len(value) >= 12 and looks_random(value))


def looks_like_key(value: str, *, shortest: int = 8) -> bool:
    """Return whether a value may be an issued key."""
    if len(value) < shortest or not value.isascii() or " " in value:
        return False
    is_mixed = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    if not (is_mixed or (len(value) >= 12 and looks_random(value))):
        return False
    return not is_plainly_no_secret(value) and not is_expression(value)
