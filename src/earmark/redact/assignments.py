"""Values that are called a password or a credential, in settings, code, flags or prose.

The surer it is that a value is neither code nor prose, the less it has to look like a secret.
"""

import re
from enum import Enum, auto

from earmark.redact import values
from earmark.redact.names import OTHER_LANGUAGES, Name, kind_of_name
from earmark.redact.tokens import Span, compiled

_MAX_VALUE = 200
"""Values are judged by this many characters, which keeps the search linear."""
_REST_OF_NAME = rf"(?i){'|'.join(OTHER_LANGUAGES)}|[a-z0-9_-]{{0,32}}+(?:[ ](?:phrase|code)\b)?"
# Matched backwards from the cue.
_START_OF_NAME = r"(?i)[a-z0-9_.-]*+(?:[ ](?:ed[ ]tom|ipa|ssecca|terces|etavirp|esnecil|dees|yrevocer)\b)?"
_LINK_AND_VALUE = rf"""(?ix)
    (?P<closer> \\{{0,3}}["'`]\]? | \*\* )?
    (?: (?P<pair> ,?\s{{1,40}}+ (?:\{{ [^{{}}]{{0,120}}? )? \\?"?(?:value|default)\\?"? [ ]{{0,20}}[:=] | ,"value":
                | </\w+>\s{{0,40}}+<(?:string|value)> )
      | (?P<assign> (?: :[ ]?&?\w{{3,9}} | [ ]string )? [ \t]{{0,20}} (?: [:?]= | => | =(?!=) | [=!]==?(?=[ ]?["']) )
                  | :-(?=\S) | \)[ ](?:or|\|\||\?\?)(?=[ ]["']) | [ ](?:\|\||\?\?)(?=[ ]["']) )
      | (?P<colon> (?: (?:[ ](?:for|of)(?:[ ][\w.@-]{{1,40}}){{1,3}}) | [ ]\([\w ]{{1,20}}\) )?
                   [ \t]{{0,3}} [:：](?!:) (?: \*\*(?=\s) )? )
      | (?P<tag> > (?:<!\[CDATA\[)? (?= \s{{0,40}}+ [^<\n]{{1,{_MAX_VALUE}}}+ \s{{0,40}}+ </ ) )
      | (?P<argument> [,(](?=[ ]?["']) )
      | (?P<verb> (?: [ ](?:for|to|of|on) (?:[ ][\w.@-]{{1,40}}){{1,3}}? )?
                  [ ](?:is|was|ist|es|est|é) (?:[ ](?:now|still|just))? \b:? | [是为は][:：]? )
      | (?P<space> (?: [ ](?:to|-|->|→) | [ ]{{1,20}}\| )? (?=[ \t]) ) )
    (?P<gap> [ \t]{{0,20}}+ )
    (?P<next_line> (?P<block> [|>][+-]? )? \r?\n (?:\r?\n)? (?:```\w*\r?\n)? (?P<indent> [ \t]{{0,40}}+ ) )?
    (?: [br]? (?P<quote> "{{3}} | \\{{0,3}}["'`] ) (?! [\s,] | \)(?!\w) )
        (?P<quoted> (?: (?!(?P=quote)) (?:\\["']|[^\n]) ){{1,{_MAX_VALUE}}}+ )
      | (?P<bare> (?: [^\s"'`\\] | (?<=\w)['"](?=\w) | \\(?![nrt"'\\\s]) ){{1,{_MAX_VALUE}}}+ ) )
"""
_LINKS = ("pair", "assign", "colon", "tag", "argument", "verb", "space")
_SETTER = r"""(?ix) (?: define|env|environ\.get|setdefault|property|put|set|fill|header ) \( ["'][\#]? $"""
_OPENS_LINE = r"""(?x) (?: ^ | \\n ) (?: [\s\d>+*\#→-] | export[ ] | ENV[ ] )* (?: [A-Z][\w-]+[ ] )? $"""
_END_OF_LINE = r"[ \t]*(?:\r?\n|\Z|\\n)|[ \t]+#"
_PLAIN_WORDS = rf"""(?:[ ][^\s=:"'`\\/|&#(){{}}<>-][^\s=:"`\\/(){{}}]{{0,30}}){{1,23}}?(?={_END_OF_LINE})"""
_COMMAND = r" (?:make|psql|pg_\w+|mysql\w*|npm|npx|yarn|node|python3?|pytest|docker|go|cargo|bash|sh|uv)\b"


class _Position(Enum):
    LITERAL = auto()
    """In quotes or a tag, or after a flag or `NAME=`. This is not code or prose."""
    FIELD = auto()
    """The rest of a line that starts with the name, as in YAML or an INI file. This may be code."""
    ASSIGNED = auto()
    """After any other `=` or `:`."""
    PROSE = auto()


def assigned_secret(text: str, at: int) -> Span | None:
    """Match `DB_PASSWORD=…`, `"apiKey": "…"`, `--token …`, `<secret>…</secret>` or "the password is …"."""
    rest = compiled(_REST_OF_NAME).match(text, at)
    first = compiled(_START_OF_NAME).match(text[max(0, at - 60) : at][::-1])
    if not rest or not first:
        return None
    name_start = at - first.end()
    name = text[name_start : rest.end()]
    kind = kind_of_name(name)
    found = compiled(_LINK_AND_VALUE).match(text, rest.end()) if kind else None
    if not kind or not found:
        return None

    before = text[max(0, name_start - 80) : name_start].rpartition("\n")[2]
    is_variable = name.isupper() and _opens_line(before)
    start, end = found.span("quoted") if found["quote"] else _unquoted_span(found, is_whole=is_variable)
    position = _position(found, name, before, end)
    if position is None:
        return None
    may_have_spaces = position is _Position.FIELD or (position is _Position.LITERAL and _opens_line(before))
    if kind in {Name.PASSWORD, Name.PHRASE} and found["bare"] and may_have_spaces:
        end = _end_of_phrase(found, end)
    if not _is_secret(text[start:end], name, kind, position, in_query=before.endswith(("?", "&"))):
        return None

    may_go_on = end - start >= _MAX_VALUE - 2
    if may_go_on and (more := compiled(r"[\w+/=.%-]+").match(text, end)):
        end = more.end()
    return start, end


def _position(found: re.Match[str], name: str, before: str, end: int) -> _Position | None:
    """Return how a value stands to its name, or None if it does not belong to it."""
    link = next(link for link in _LINKS if found[link] is not None)
    is_quoted = bool(found["quote"])
    ends_line = bool(compiled(_END_OF_LINE).match(found.string, found.end()))
    if link in {"pair", "tag"}:
        return _Position.LITERAL
    if name == "PASS" and link != "assign":  # A test's result.
        return None
    if found["next_line"]:
        return _position_on_next_line(found, link, before, ends_line=ends_line)
    if link == "argument":
        is_method = found[link] == "(" and re.search(r"(?:^|\.)(?:set|with)|\.password$", name)
        return _Position.LITERAL if is_method or re.search(_SETTER, before) else None
    if link == "space":
        return _position_after_space(found, name, before, ends_line=ends_line)
    if link == "verb":
        ends_sentence = ends_line or found.string[end : end + 1] in {".", ","}
        is_named = is_quoted or (ends_sentence and not values.is_state(found.string[found.start("bare") : end]))
        if is_named and kind_of_name(name) is Name.PASSWORD:
            return _Position.LITERAL
        return _Position.PROSE if kind_of_name(name) is Name.TOKEN else _Position.ASSIGNED

    if is_quoted or found[link] == ":-":
        return _Position.LITERAL
    value = found.string[found.start("bare") : end]
    following = found.string[end : end + 2]
    if found[link] == "=" and not found["gap"]:
        return _Position.LITERAL if _is_setting(name, value, before, following) else _Position.ASSIGNED

    if following.startswith((",", ")", ";")):
        in_plain_list = following == ", " and not _opens_line(before) and not re.search(r"[{(]", before)
        is_whole = in_plain_list
    else:
        is_whole = ends_line or (kind_of_name(name) is Name.PASSWORD and _end_of_phrase(found, end) > end)
    is_labelled = link == "colon" and "passw" in name.lower()
    is_variable = link == "assign" and re.fullmatch(r"[a-z]+(?:_[a-z]+|[A-Z][a-z]+)+", value)
    is_field = is_whole and (is_labelled or _opens_line(before)) and not is_variable
    return _Position.FIELD if is_field else _Position.ASSIGNED


def _is_setting(name: str, value: str, before: str, following: str) -> bool:
    """Return whether `name=value` sets a variable, a flag or a parameter to text, and is not code."""
    if name.isupper() or name.startswith("-") or before.endswith((";", "?", "&")):
        return not (values.is_expression(value) and values.is_reference(value))
    is_call = values.is_expression(value) and re.match(r"[a-z_][\w.]*[(\[]", value)
    return not (is_call or values.is_reference(value) or following.startswith((",", ")")))


def _position_on_next_line(found: re.Match[str], link: str, before: str, *, ends_line: bool) -> _Position | None:
    if link == "assign":  # An empty setting, unless a formatter has wrapped the line.
        return _Position.LITERAL if found["quote"] and found["indent"] else None
    if link == "space":
        return None
    if found["block"]:
        return _Position.LITERAL
    if found["quote"]:
        is_key = found.string.startswith(":", found.end() + len(found["quote"]))
        return _Position.LITERAL if _opens_line(before.rstrip("\"'")) and not is_key else None
    is_next_setting = re.search(r":$|^\w+=(?!=?$)|^[A-Z_]+=$|^\d+→", found["bare"])
    if is_next_setting:
        return None
    if not ends_line:
        return _Position.PROSE
    return _Position.FIELD if link == "verb" or _opens_line(before) else _Position.ASSIGNED


def _position_after_space(found: re.Match[str], name: str, before: str, *, ends_line: bool) -> _Position | None:
    value = found["quoted"] or found["bare"]
    if "|" in found["space"]:
        fills_cell = compiled(r"`? *\|").match(found.string, found.end())
        return _Position.ASSIGNED if fills_cell else None
    if found["bare"] and re.match(r"\(|\w+=[^=]", value) and not name.startswith("-"):
        return None
    if found["closer"]:
        return _Position.PROSE
    if name.startswith("-"):
        # A help text has `--password TEXT`, and prose has "--password to log in".
        is_value = found["quote"] or not (re.fullmatch(r"-.*|[A-Z_]+", value) or values.is_sentence(value))
        return _Position.LITERAL if is_value and found["gap"] == " " else _Position.PROSE
    if found["quote"] and found["quote"] != "`" and kind_of_name(name) is Name.PASSWORD:
        return _Position.LITERAL
    is_directive = re.search(r"[a-z]pass$|[a-z]pw$|_", name) and re.fullmatch(r"\s*(?:ENV |setx |setenv |set -\w+ )?", before)
    if ends_line and (is_directive or re.search(r"\b(?:login \S+|config(?:ure)? set|mysqladmin.*) \S*$", before)):
        return _Position.LITERAL
    return _Position.PROSE


def _is_secret(value: str, name: str, kind: Name, position: _Position, *, in_query: bool) -> bool:
    if kind is Name.PIN:
        return value.isdigit() and 4 <= len(value) <= 12
    if kind is Name.PHRASE:
        return bool(re.fullmatch(r"[a-z]+(?: [a-z]+){5,}", value)) and not values.is_sentence(value)
    if kind in {Name.KEY, Name.TOKEN}:
        return _is_key(value, name, kind, position, is_setting=name.isupper() or in_query)

    if len(value) < (3 if kind is Name.PASSWORD else 4) or values.is_plainly_no_secret(value):
        return False
    if position is _Position.LITERAL:
        return not values.is_label(value, name)
    if position is _Position.FIELD and not _is_code_or_prose(value, name):
        return True
    if position is _Position.PROSE and kind is Name.CREDENTIAL:
        return values.looks_like_key(value, shortest=10)
    return values.looks_like_password(value) or (kind is Name.PASSWORD and value.isdigit() and len(value) > 3)


def _is_key(value: str, name: str, kind: Name, position: _Position, *, is_setting: bool) -> bool:
    """Judge the value of a name that often holds something else, such as `token` or `SORT_KEY`."""
    is_text = position in {_Position.LITERAL, _Position.FIELD}
    if kind is Name.KEY and not is_setting:
        return is_text and value.isalnum() and name != "key" and values.looks_like_key(value, shortest=32)
    if values.is_plainly_no_secret(value) or values.is_reference(value):
        return False
    if kind is Name.KEY:
        is_long_word = is_text and value.isalpha() and len(value) >= 16
        is_long_id = len(value) >= 16 and not re.fullmatch(r"[a-z_.:-]+\d{1,2}", value)
        is_mixed = is_text and value.isalnum()
        return is_long_word or ((is_long_id or is_mixed) and values.looks_like_key(value, shortest=12))
    shortest_word = 6 if is_setting or name == "pass" and position is _Position.LITERAL else 14
    if is_text and len(value) >= shortest_word and re.fullmatch(r"[A-Za-z][A-Za-z-]+", value):
        return True
    return values.looks_like_key(value, shortest=14 if position is _Position.PROSE else 8)


def _is_code_or_prose(value: str, name: str) -> bool:
    """Return whether the rest of a line such as `password: …` is a variable, a type or a remark."""
    if values.is_reference(value) or values.is_label(value, name):
        return True
    if " " in value:
        return bool(re.match(r"[A-Za-z][a-z]+ed ", value))  # "hashed twice"
    is_call = values.is_expression(value) and not re.fullmatch(r"[A-Z]\w*(?:\.\w+)+", value)
    return is_call or bool(re.search(r"^[\[{(&*!]\D*$|[(\[{:]$", value))


def _opens_line(before: str) -> bool:
    return bool(re.search(_OPENS_LINE, before))


def _end_of_phrase(found: re.Match[str], end: int) -> int:
    """Return the end of the line if plain words fill it, as a passphrase would. Else return `end`."""
    text = found.string
    words = compiled(_PLAIN_WORDS).match(text, found.end())
    if not words or re.match(_COMMAND, words[0]) or values.is_sentence(found["bare"] + words[0]):
        return end
    return words.end()


def _unquoted_span(found: re.Match[str], *, is_whole: bool) -> Span:
    """Cut an unquoted value at its closing tag, or else at the next parameter and closing punctuation."""
    text = found.string
    start, end = found.span("bare")
    if found["tag"] or (found["pair"] or "").endswith(">"):
        content = text[start : start + _MAX_VALUE].partition("</")[0]
        return start, start + len(content.rstrip().removesuffix("]]>"))
    if not is_whole and (stop := compiled(r"[&;,][\w ]{1,30}=|[，。]").search(text, start, end + 30)):
        end = min(end, stop.start())
    value = text[start:end].rstrip(".,;:")
    while value.endswith((")", "]", "}")) and sum(map(value.count, ")]}")) > sum(map(value.count, "([{")):
        value = value[:-1].rstrip(".,;:")
    return start, start + len(value)
