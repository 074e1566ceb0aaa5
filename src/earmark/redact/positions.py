"""Finding the value that follows a name, and whether it could be code or prose there."""

import re
from enum import Enum, auto

from earmark.redact import values
from earmark.redact.names import Name
from earmark.redact.tokens import compiled

MAX_VALUE = 200
"""Values are judged by this many characters, which keeps the search linear."""

_LINKS = {
    # `name: DB_PASSWORD` and then `value:`, in YAML, JSON, XML or Terraform
    "pair": r"""(?: , | ,?\s{1,40}+ (?:\{ [^{}]{0,120}? )? ) \\?"? (?:value|default) \\?"? [ ]{0,20} [:=]
        | </\w+> \s{0,40}+ <(?:string|value)>""",
    # `=` and the like, perhaps after a type; or a default, as in `${DB_PASSWORD:-…}`
    "assign": r"""(?: :[ ]?&?\w{3,9} | [ ]string )? [ \t]{0,20}
            (?: [:?]= | => | =(?!=) | [=!]==?(?=[ ]?["']) )
        | :-(?=\S) | \)?[ ](?:or|\|\||\?\?)(?=[ ]["'])""",
    "colon": r"""(?: [ ](?:for|of) (?:[ ][\w.@-]{1,40}){1,3} | [ ]\([\w ]{1,20}\) )?
        [ \t]{0,3} [:：](?!:) (?: \*\*(?=\s) )?""",
    "tag": rf"> (?:<!\[CDATA\[)? (?= \s{{0,40}}+ [^<\n]{{1,{MAX_VALUE}}}+ \s{{0,40}}+ </ )",
    "argument": r"""[,(] (?=[ ]?["'])""",
    "verb": r"""(?: [ ](?:for|to|of|on) (?:[ ][\w.@-]{1,40}){1,3}? )?
            [ ](?:is|was|ist|es|est|é) (?:[ ](?:now|still|just))? \b:?
        | [是为は][:：]?""",
    "cell": r"[ ]{1,20}\|(?=[ ])",
    "space": r"(?:[ ](?:to|-|->|→))? (?=[ \t])",
}
_LINK_AND_VALUE = rf"""(?ix)
    (?P<closer> \\{{0,3}}["'`]\]? | \*\* )?
    (?: {"|".join(f"(?P<{link}>{pattern})" for link, pattern in _LINKS.items())} )
    (?P<gap> [ \t]{{0,20}}+ )
    (?P<next_line> (?P<block> [|>][+-]? )? (?:\r?\n){{1,2}} (?:```\w*\r?\n)? (?P<indent> [ \t]{{0,40}}+ ) )?
    (?: [br]? (?P<quote> "{{3}} | \\{{0,3}}["'`] ) (?! [\s,] | \)(?!\w) )  # not the end of a string
        (?P<quoted> (?: (?!(?P=quote)) (?:\\["']|[^\n]) ){{1,{MAX_VALUE}}}+ )
      | (?P<bare> (?: [^\s"'`\\] | (?<=\w)['"](?=\w) | \\(?![nrt"'\\\s]) ){{1,{MAX_VALUE}}}+ ) )
"""
_END_OF_LINE = r"[ \t]*(?:\r?\n|\Z|\\n)|[ \t]+#"
_PLAIN_WORDS = rf"""(?: [^\s=:"'`\\/|&#(){{}}<>+-][^\s=:"`\\/(){{}}]{{0,30}}){{1,23}}?(?={_END_OF_LINE})"""
_COMMAND = r" (?:make|psql|pg_\w+|mysql\w*|npm|npx|yarn|node|python3?|pytest|docker|go|cargo|bash|sh|uv)\b"

# These match what stands before the name.
_INDENT = r"(?:[\s\d>+*#→-]|export |ENV )*(?:[A-Z][\w-]+ )?[\"']?"
_CALL_THAT_SETS = r"""(?i)(?:define|env|environ\.get|setdefault|property|put|set|fill|header)\(["']#?$"""
_COMMAND_THAT_SETS = r"\b(?:login \S+|config(?:ure)? set|mysqladmin.*|ENV|setx|setenv|set -\w+) \S*$"


class Position(Enum):
    LITERAL = auto()
    """In quotes or a tag, or after a flag or `NAME=`. This is not code or prose."""
    FIELD = auto()
    """The rest of a line such as `name: …`, as in YAML or an INI file. This may be code."""
    ASSIGNED = auto()
    """After any other `=`, `:` or "is"."""
    PROSE = auto()


class NamedValue:
    """A name and what follows it. `start` and `end` are the value's, and `before` leads up to the name."""

    def __init__(self, found: re.Match[str], name: str, kind: Name, before: str) -> None:
        self.name = name
        self.kind = kind
        self.before = before
        self._found = found
        self._text = found.string
        self._link = next(link for link in _LINKS if found[link] is not None)
        self._is_quoted = bool(found["quote"])
        self._ends_line = bool(compiled(_END_OF_LINE).match(self._text, found.end()))
        self.start = found.start("quoted" if self._is_quoted else "bare")
        self.end = found.end() if self._is_quoted else self._end_of_word()
        self.position = self._position()
        """None if the value does not belong to the name."""
        if self.position is Position.FIELD or (self.position is Position.LITERAL and self._opens_line):
            self.end = self._end_of_phrase() or self.end

    @property
    def value(self) -> str:
        return self._text[self.start : self.end]

    @property
    def _opens_line(self) -> bool:
        """Whether only an indent, a bullet or a word such as `export` stands before the name."""
        return bool(compiled(_INDENT).fullmatch(self.before.rpartition("\\n")[2]))

    def _end_of_word(self) -> int:
        """Cut an unquoted value at its closing tag, or else at the next parameter and closing punctuation."""
        if self._link in {"tag", "pair"} and self._found[self._link].endswith((">", "[")):
            content = self._text[self.start : self.start + MAX_VALUE].partition("</")[0]
            return self.start + len(content.rstrip().removesuffix("]]>"))
        end = self._found.end()
        is_variable = self.name.isupper() and self._opens_line  # In a `.env` file, `&` and `;` are text.
        stop = compiled(r"[&;,][\w ]{1,30}=|[，。]").search(self._text, self.start, end + 30)
        if stop and not is_variable:
            end = min(end, stop.start())
        word = self._text[self.start : end].rstrip(".,;:")
        while word.endswith((")", "]", "}")) and sum(map(word.count, ")]}")) > sum(map(word.count, "([{")):
            word = word[:-1].rstrip(".,;:")
        return self.start + len(word)

    def _end_of_phrase(self) -> int | None:
        """Return the end of the line, if plain words fill it as a passphrase would."""
        if self._is_quoted or self.kind not in {Name.PASSWORD, Name.PHRASE}:
            return None
        if self._link == "verb":  # In "the password is wrong, so retry" the sentence goes on.
            return None
        words = compiled(_PLAIN_WORDS).match(self._text, self._found.end())
        if not words or re.match(_COMMAND, words[0]) or values.is_sentence(self.value + words[0]):
            return None
        return words.end()

    def _position(self) -> Position | None:
        if self._link in {"pair", "tag"}:
            return Position.LITERAL
        if self.name == "PASS" and self._link != "assign":  # A test's result.
            return None
        if self._found["next_line"]:
            return self._on_next_line()
        return {
            "assign": self._after_sign,
            "colon": self._after_sign,
            "argument": self._as_argument,
            "verb": self._after_verb,
            "cell": self._in_table,
            "space": self._after_space,
        }[self._link]()

    def _after_sign(self) -> Position:
        sign = self._found[self._link]
        if self._is_quoted or sign == ":-":
            return Position.LITERAL
        if sign == "=" and not self._found["gap"]:
            return Position.LITERAL if self._is_setting() else Position.ASSIGNED
        return Position.FIELD if self._is_field() else Position.ASSIGNED

    def _is_setting(self) -> bool:
        """Return whether `name=value` sets a variable, a flag or a parameter to text, and is not code."""
        is_expression = values.is_expression(self.value)
        if self.name.isupper() or self.name.startswith("-") or self.before.endswith((";", "?", "&")):
            return not (is_expression and values.is_reference(self.value))
        is_call = is_expression and re.match(r"[a-z_][\w.]*[(\[]", self.value)
        is_keyword_argument = self._text.startswith((",", ")"), self.end)
        return not (is_call or is_keyword_argument or values.is_reference(self.value))

    def _is_field(self) -> bool:
        is_labelled = self._link == "colon" and "passw" in self.name.lower()
        if self._text.startswith((",", ")", ";"), self.end):
            # "user: ana, password: …, host: db" is no code, as no bracket is open.
            in_list = self._text.startswith(", ", self.end) and not re.search(r"[{(]", self.before)
            return is_labelled and in_list and not self._opens_line
        if self._link == "assign" and re.fullmatch(r"[a-z]+(?:_[a-z]+|[A-Z][a-z]+)+", self.value):
            return False  # A variable.
        return (is_labelled or self._opens_line) and (self._ends_line or self._end_of_phrase() is not None)

    def _on_next_line(self) -> Position | None:
        if self._link == "assign":  # An empty setting, unless a formatter has wrapped the line.
            return Position.LITERAL if self._is_quoted and self._found["indent"] else None
        if self._link not in {"colon", "verb"}:
            return None
        if self._found["block"]:
            return Position.LITERAL
        if self._is_quoted:
            is_next_key = self._text.startswith(":", self.end + len(self._found["quote"]))
            return Position.LITERAL if self._opens_line and not is_next_key else None
        is_next_key_or_line_number = re.search(r":$|^\w+=(?!=?$)|^[A-Z_]+=$|^\d+→", self._found["bare"])
        if is_next_key_or_line_number:
            return None
        if not self._ends_line:
            return Position.PROSE
        return Position.FIELD if self._link == "verb" or self._opens_line else Position.ASSIGNED

    def _as_argument(self) -> Position | None:
        """Tell `setPassword("…")` and `define("PASSWORD", "…")` from a list of names."""
        is_setter = self._found["argument"] == "(" and re.search(r"(?:^|\.)(?:set|with)", self.name)
        return Position.LITERAL if is_setter or re.search(_CALL_THAT_SETS, self.before) else None

    def _after_verb(self) -> Position:
        if self.kind is not Name.PASSWORD:
            return Position.PROSE if self.kind is Name.TOKEN else Position.ASSIGNED
        ends_sentence = self._ends_line or self._text.startswith((".", ","), self.end)
        is_given = self._is_quoted or (ends_sentence and not values.is_state(self.value))
        return Position.LITERAL if is_given else Position.ASSIGNED

    def _in_table(self) -> Position | None:
        fills_cell = compiled(r"`? *\|").match(self._text, self._found.end())
        return Position.ASSIGNED if fills_cell else None

    def _after_space(self) -> Position | None:
        if self.name.startswith("-") and not self._found["closer"] and self._found["gap"] == " ":
            # A help text has `--password TEXT`, and prose has "--password to log in".
            is_help = re.fullmatch(r"-.*|[A-Z_]+", self.value) or values.is_sentence(self.value)
            return Position.PROSE if is_help and not self._is_quoted else Position.LITERAL
        is_aside_or_next_setting = re.match(r"\(|\w+=[^=]", self.value)
        if is_aside_or_next_setting and self._found["quote"] in {None, "`"}:
            return None
        if self._found["closer"]:
            return Position.PROSE
        if self._found["quote"] in {'"', "'"} and self.kind is Name.PASSWORD:
            return Position.LITERAL
        is_directive = not self.before.strip() and re.search(r"[a-z]pass$|[a-z]pw$|_", self.name)
        is_set = is_directive or re.search(_COMMAND_THAT_SETS, self.before)
        return Position.LITERAL if is_set and self._ends_line else Position.PROSE


def value_after(text: str, name_start: int, name_end: int, kind: Name) -> NamedValue | None:
    found = compiled(_LINK_AND_VALUE).match(text, name_end)
    if not found:
        return None
    before = text[max(0, name_start - 80) : name_start].rpartition("\n")[2]
    return NamedValue(found, text[name_start:name_end], kind, before)
