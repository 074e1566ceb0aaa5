"""An agent's Markdown as plain sentences."""

import re

from earmark.language.passages import Passage, cells

_LINK = re.compile(r"\[([^\[\]\n]{1,200})\]\(([^()\s]{1,500})\)")
_TAG = re.compile(r"</?(?:sub|sup|br|b|i|em|strong|details|summary|kbd)/?>")
_EMPHASIS = r"(?<![^\s(])\*([A-Za-z][^*`\n]{0,200}?)(?:(?<!\s)\*(?!\w)|$)"
_ORNAMENTS = "✓✔✅❌⚠️◆▶►•→🎉🚀 "
# A short exclamation before the point: "Good — ", "Found it! ", "OK, so ".
_PRELUDE = re.compile(
    r"(?:[A-Z][a-z']{1,9}(?: [a-z]{2,8})?(?: —|!)"
    r"|(?:OK|Okay|Good|Great|Right|Actually|Wait|Also),(?: so)?|OK so)"
    r" (?=\S+ \S+ \S+)"
)


def tidy(text: str) -> str:
    if "](" in text:
        text = _LINK.sub(_link, text)
    if "<" in text:
        text = _TAG.sub("", text)
    text = text.replace("**", "")
    if "*" in text:
        text = re.sub(_EMPHASIS, r"\1", text)
    if "`" in text:
        parts = text.split("`")
        parts[1::2] = map(_code, parts[1::2])
        text = "".join(parts) if len(parts) % 2 else text
    if "  " in text or not text.isprintable():
        text = " ".join(text.split())
    return text.strip().lstrip(_ORNAMENTS)


def sentence(passage: Passage) -> str:
    if passage.form == "row":
        return _row(passage)
    text = tidy(passage.text)
    if passage.form == "prose" and (prelude := _PRELUDE.match(text)) and "**" not in passage.text[:3]:
        text = text[prelude.end() :]
        if (
            text.split(" ", 1)[0].isalpha()
            and text.split(" ", 1)[0].islower()
            and f"`{text[:2]}" not in passage.text
        ):
            text = text[0].upper() + text[1:]
    return f"{text} `{passage.code}`" if passage.code else text


def _row(passage: Passage) -> str:
    """Its first cell, then each other one after its column's name. Two columns need no names."""
    values = cells(tidy(passage.text))
    names = passage.columns if len(passage.columns) == len(values) > 2 else ("",) * len(values)
    (_, first), *rest = [pair for pair in zip(names, values, strict=True) if pair[1]] or [("", "")]
    named = [f"{tidy(name)}: {value}".removeprefix(": ") for name, value in rest if value.strip("-–—")]
    return f"{first} ({', '.join(named)})" if any(names) and named else f"{first}: {', '.join(named)}"


def is_question(text: str) -> bool:
    return text.rstrip("*_ )").endswith(("?", "？"))


def _code(code: str) -> str:
    """A single word reads as well without its backticks, and a hash without its tail."""
    if " " in code:
        return f"`{code}`"
    return code[:7] if len(code) == 40 and not code.strip("0123456789abcdef") else code


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[:most].rsplit(" ", 1)[0] + "…"


def _link(link: re.Match[str]) -> str:
    label, target = link.groups()
    if "://" not in target:
        # The label of a link to a file is often less than its name.
        name = target.rpartition("/")[2].partition(":")[0]
        return label if name in label or "." not in name else f"{label} ({name})"
    return label if "#" in label or "://" not in label else target
