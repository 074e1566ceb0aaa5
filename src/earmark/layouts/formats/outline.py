"""Markdown as models write it and people edit it, cut into sections and entries.

A CommonMark parser would misread these formats: to it, `goal: x` above `---` is a heading, and a
`decisions:` line under a list belongs to the last bullet.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Literal, get_args

from msgspec import Struct

from earmark.model.items import Kind

_HEADING = re.compile(r"#{1,6}\s|#{2,6}(?=\w)")
_BULLET = re.compile(r"(?:[-*+•–]|\d{1,9}[.)])(?:\s+|$)")
_BOLD = re.compile(r"[^\w*]{0,4}(\*\*|__)([^*\n]{1,80}?)\1(?: ?\([^()]{0,40}\))? ?(:?)")
_RULER = re.compile(r"[-=*_][-=*_ ]{2,}")
_TABLE_RULER = re.compile(r"[-|: ]+")
_FENCE = re.compile(r"`{3,}(?=[^`]*$)|~{3,}")
_FIELD = re.compile(r"[^\w]{0,6}(\w[\w ./'-]{0,40}?)[*_` ]{0,4}[:：](?:\*\*|__)?(?!//)\s*")
_PIPE = re.compile(r"(?<!\\)\|")
_WORD = re.compile(r"[^\W_]+")
_LONGEST_NAME = 80


class Entry(Struct, gc=False):
    form: Literal["bullet", "prose", "code", "row", "comment"]
    lines: list[str]
    """For a row, its cells."""
    columns: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        separator = {"code": "\n", "comment": "\n", "row": " | "}.get(self.form, " ")
        return separator.join(self.lines if self.form == "code" else filter(None, self.lines))


class Section(Struct):
    name: str
    """From the layout's `Headings`; `head` for the title and what lies around it; empty if unknown."""
    heading: str = ""
    level: int = 0
    entries: list[Entry] = []

    @property
    def kind(self) -> Kind | None:
        """The kind of item that it holds, if its name starts with one, as `task blocked` does."""
        return next((kind for kind in get_args(Kind) if kind == self.name.partition(" ")[0]), None)


def key_words(text: str) -> frozenset[str]:
    """Return a text's words, ignoring case, emoji, order and plurals."""
    return frozenset(word.removesuffix("s") for word in _WORD.findall(text[:400].casefold()))


class Headings:
    """A layout's sections, each with the spellings of its heading, separated by commas."""

    def __init__(self, title: str, sections: Mapping[str, str]) -> None:
        self.title = re.compile(rf"\W{{0,8}}(?:{title})\b", re.IGNORECASE)
        self._names = {key_words(one): name for name, each in sections.items() for one in each.split(",")}

    def match_exactly(self, heading: str) -> str:
        return self._names.get(key_words(heading), "") if len(heading) <= _LONGEST_NAME else ""

    def match_loosely(self, heading: str) -> str:
        words = key_words(heading)
        best = max((spelling for spelling in self._names if spelling <= words), key=len, default=None)
        return self._names[best] if best else ""

    def has_title(self, text: str) -> bool:
        """Return whether the text has this layout's title near its start."""
        return any(self.title.match(line) for line in text[:4000].splitlines())


def outline(text: str, headings: Headings, *, unfenced: tuple[str, ...] = ()) -> list[Section]:
    """Cut text into sections. Code blocks in an `unfenced` language are read as if they had no fence."""
    lines = plain_spaces(text).expandtabs(4).strip().split("\n")
    if lines[0].strip() in ("```markdown", "```md") and lines[-1].strip() == "```":
        lines = lines[1:-1]
    return _Outliner(lines, headings, unfenced).read()


def plain_spaces(text: str) -> str:
    """Replace the no-break spaces that text pasted from a web page has."""
    return text.replace("\xa0", " ")


def fields(entries: Iterable[Entry]) -> Iterator[tuple[str, str]]:
    """Yield `Name: value` lines, however they are decorated. Other text comes with an empty name."""
    for entry in entries:
        if entry.form in ("code", "comment"):
            yield "", entry.text
            continue
        name, value = "", list[str]()
        for line in [": ".join(entry.lines)] if entry.form == "row" else entry.lines:
            if field := _FIELD.match(line):
                if value:
                    yield name, " ".join(value).strip()
                name, value = field[1], []
            value.append(line[field.end() :] if field else line)
        yield name, " ".join(value).strip()


def cells(row: str) -> list[str]:
    parts = _PIPE.split(row.strip().removeprefix("|"))
    return [part.strip().replace("\\|", "|") for part in (parts if parts[-1] else parts[:-1])]


def table_row(values: Iterable[str]) -> str:
    return "| " + " | ".join(" ".join(value.split()).replace("|", "\\|") for value in values) + " |"


def fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


class _Outliner:
    def __init__(self, lines: list[str], headings: Headings, unfenced: tuple[str, ...]) -> None:
        self.lines, self.headings, self.unfenced = lines, headings, unfenced
        self.sections = [Section("head")]
        self.position = 0
        self.open: Entry | None = None
        """The entry that the next line may continue."""
        self.indent: int | None = None
        """Of the list's outermost bullets."""
        self.columns: tuple[str, ...] = ()
        self.has_title = False
        self.unclosed: set[str] = set()
        """Closers that were sought in vain. Seeking one again would take quadratic time."""

    def read(self) -> list[Section]:
        while self.position < len(self.lines):
            raw = self.lines[self.position]
            self.position += 1
            line = raw.strip()
            if not line or _RULER.fullmatch(line):
                self.open = None
            elif not (
                self._code_block(line) or self._comment(line) or self._heading(line) or self._row(line)
            ):
                self._text(line, len(raw) - len(raw.lstrip()))
        return self.sections

    def _add(self, entry: Entry) -> None:
        self.sections[-1].entries.append(entry)
        self.open = entry if entry.form in ("bullet", "prose") else None
        if entry.form != "row":
            self.columns = ()

    def _next_line(self) -> str:
        return self.lines[self.position].strip() if self.position < len(self.lines) else ""

    def _code_block(self, line: str) -> bool:
        fence = _FENCE.match(line)
        if not fence:
            return False
        marker, start = fence[0], self.position
        end = self._find_end(
            marker[0], start, lambda text: text.startswith(marker) and not text.strip(marker[0])
        )
        if end is None:  # Skip only the fence: a block that is never closed must not swallow the rest.
            return True
        body = self.lines[start:end]
        is_unfenced = line[fence.end() :].strip() in self.unfenced
        if is_unfenced and not any(_FENCE.match(inner.strip()) for inner in body):
            self.lines[end] = ""
        else:
            self._add(Entry("code", body))
            self.position = end + 1
        return True

    def _comment(self, line: str) -> bool:
        start = self.position - 1
        end = self._find_end("-->", start, lambda text: "-->" in text) if line.startswith("<!--") else None
        if end is None:
            return False
        inside, closer, after = self.lines[end].partition("-->")
        self._add(Entry("comment", [*self.lines[start:end], inside + closer]))
        self.lines[end], self.position = after, end
        if closer in after:  # Cutting one long line again and again would take quadratic time.
            self._add(Entry("prose", [after.strip()]))
            self.position += 1
        return True

    def _find_end(self, closer: str, start: int, is_end: Callable[[str], bool]) -> int | None:
        if closer not in self.unclosed:
            for index in range(start, len(self.lines)):
                if is_end(self.lines[index].strip()):
                    return index
            self.unclosed.add(closer)
        return None

    def _heading(self, line: str) -> bool:
        mark = _HEADING.match(line)
        heading = line[mark.end() :].strip() if mark else line
        if not self.has_title and not _BULLET.match(line) and self.headings.title.match(heading):
            self.has_title = True
            self._begin("head", heading, 1)
        elif mark:
            level, parent = mark[0].count("#"), self.sections[-1]
            name = self.headings.match_loosely(heading)
            if not name and parent.name not in ("", "head") and 1 < parent.level < level:
                self._add(Entry("comment", [heading]))  # A subheading only groups its section's entries.
            else:
                self._begin(name, heading.rstrip("# "), level)
        else:
            return self._label(line)
        return True

    def _label(self, line: str) -> bool:
        """Read a heading that is in bold, before a colon, or underlined."""
        bullet = _BULLET.match(line)
        line = line[bullet.end() :] if bullet else line
        bold, name, heading, rest = _BOLD.match(line), "", line.rstrip(":*"), ""
        if bold and not bullet:
            heading, rest = bold[2].rstrip(":"), line[bold.end() :].strip()
            if not rest:
                name = self.headings.match_loosely(heading)
            elif bold[3] or bold[2].endswith(":"):
                name = self.headings.match_exactly(heading)
        elif line.rstrip("*").endswith(":"):
            name = "" if ":" in heading else self.headings.match_exactly(heading)
        elif not (bullet or self.open or ":" in line) and _RULER.fullmatch(self._next_line()):
            name = self.headings.match_exactly(heading)
        if name:
            self._begin(name, heading, 7)
            if rest:
                self._add(Entry("prose", [rest]))
        return bool(name)

    def _begin(self, name: str, heading: str, level: int) -> None:
        self.sections.append(Section(name, heading, level))
        self.open, self.indent, self.columns = None, None, ()

    def _row(self, line: str) -> bool:
        if "|" not in line or _BULLET.match(line):
            return False
        next_line = self._next_line()
        header = "|" in next_line and "-" in next_line and bool(_TABLE_RULER.fullmatch(next_line))
        if header:
            self.columns, self.open = tuple(cells(line)), None
            self.position += 1
        elif not (line.startswith("|") or self.columns):
            return False
        elif not _TABLE_RULER.fullmatch(line):
            self._add(Entry("row", cells(line), self.columns))
        return True

    def _text(self, line: str, indent: int) -> None:
        bullet = _BULLET.match(line)
        text = line[bullet.end() :] if bullet else line
        entries = self.sections[-1].entries
        nested = self.indent is not None and indent >= self.indent + 2 and entries[-1].form == "bullet"
        if not text:
            self.open = None
        elif nested and not text.startswith(("[ ]", "[x]", "[X]")):
            entries[-1].lines.append(f"— {text}" if bullet else text)
            self.open = entries[-1]
        elif bullet:
            self.indent = self.indent if nested else indent
            self._add(Entry("bullet", [text]))
        elif self.open and not (_BOLD.match(line) and _FIELD.match(line)):
            self.open.lines.append(text)
        else:
            self._add(Entry("prose", [text]))
