"""A message's text on one line, without the markup that only costs tokens."""

import re

from earmark.model.messages import Message
from earmark.model.text import one_line

_LINK = re.compile(r"\[([^\[\]\n]{1,200})\]\(<?([^()\s>]{1,500})>?\)")
# What an agent writes for its own app to draw: citations, directives and wrappers.
_APP_MARKUP = re.compile(
    r"<(\w+(?:[-_]\w+)*-citation)>.*?(?:</\1>|\Z)|^::[\w-]+\{.*?\}$|^\s*</?\w+(?:[-_]\w+)+>\s*$",
    re.DOTALL | re.MULTILINE,
)
_RULED_LINE = re.compile(r"[\s|:=*_─━═-]{3,}|`{3,}\w*|~{3,}\w*")
_SPEAKER = re.compile(r"(?i)^\W{0,4}(user|human|agent|assistant|colleague)\b(?=[^:\n]{0,60}:)")


def flat_text(message: Message, text: str) -> str:
    """Return a part of a message on one line. The user's words are left as they are."""
    if not message.is_users:
        return plain_line(text)
    # An app turns an address that the user pastes into a link to itself.
    return _flat(re.sub(r"\[(\S{1,500})\]\(\1\)", r"\1", text) if "](" in text else text)


def plain_line(markdown: str) -> str:
    return _flat(_plain(markdown))


def _plain(markdown: str) -> str:
    text = _APP_MARKUP.sub("", markdown) if "<" in markdown or "::" in markdown else markdown
    if "](" in text:
        text = _LINK.sub(_link, text)
    text = re.sub(r"\*\*(?=\S)(?!/)(.+?)(?<=\S)\*\*", r"\1", text) if "**" in text else text
    text = re.sub(r"`([^`\s]+)`", r"\1", text) if "`" in text else text
    return re.sub(r"(?m)^#{1,6} +(.*?):? *$", r"\1:", text) if "#" in text else text


def _link(link: re.Match[str]) -> str:
    label, target = link.groups()
    if "://" in target:
        return target if label in target else f"{label} ({target})"
    return label  # A link to a local file is labelled with its name.


def _flat(text: str) -> str:
    lines = [line.strip() for line in text.splitlines()]
    kept = [_SPEAKER.sub(r"'\1'", line) for line in lines if line and not _RULED_LINE.fullmatch(line)]
    return one_line(" ".join(kept))
