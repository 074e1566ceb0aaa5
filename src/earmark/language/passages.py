"""Cutting Markdown, or what people type, into passages that can stand alone.

A parser would do, but importing one takes longer than a whole pause, and none gives offsets within a line.
"""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

Form = Literal["prose", "listed", "row", "quoted"]

_MARKER = re.compile(r"[ \t]*(?:(#{1,6}) +|([-*+•] +(?:\[[ xX]\] +)?|\d{1,2}[.)] +)|(>+ *)|(\|))?")
# A stop before a space, or a full-width one.
_STOP = re.compile(r"[.!?][*\"”)]{0,3}\s+")
_ANY_STOP = r"[.!?][*\"”)]{0,3}\s+|[。！？][」）]?\s*"
_NO_END = ("e.g.", "i.e.", " vs.", " cf.", "..", "PS.", *(f"*{digit}." for digit in range(10)))
_BEFORE_NUMBERS = {"approx.", "ca.", "ch.", "eq.", "fig.", "figs.", "p.", "pp.", "vol."}
_SHORT_CODE = 200
_RUN_ON = 700
"""Bytes."""


class Passage(Struct, gc=False, array_like=True):
    """A sentence, or a short list with its lead-in."""

    text: str
    start: int
    end: int
    form: Form
    block: int
    """Shared by the sentences of one paragraph or list entry."""
    place: int
    """Which sentence of its block it is."""
    lead: str = ""
    """The line that introduces its list or paragraph."""
    heading: str = ""
    marker: str = ""
    code: str = ""
    """A short fenced block that follows it."""
    columns: tuple[str, ...] = ()
    """For a row, the cells of its table's header."""


def passages(text: str) -> list[Passage]:
    """Leaves out headings, which passages name, and fenced blocks but for short ones."""
    if "\n" not in text and text[:1].isalpha():
        line = text.rstrip()
        return _sentences(Passage(line, 0, len(line), "prose", 0, 0))
    found: list[Passage] = []
    heading = lead = ""
    columns: tuple[str, ...] = ()
    parents: list[tuple[int, str]] = []
    for block, (start, line, code) in enumerate(_lines(text)):
        if code:
            if found and found[-1].block == block - 1 and len(line) <= _SHORT_CODE:
                found[-1].code = line
            continue
        marks = _MARKER.match(line)
        assert marks
        hashes, marker, quote, row = marks.groups()
        body = line[marks.end() :].rstrip()
        start += marks.end()
        columns = columns if row else ()
        if not body[:1].isalpha() and not any(map(str.isalnum, body)):
            if row and "-" in body and (not columns or "--" in body):
                has_header = found and found[-1].form == "row" and found[-1].block == block - 1
                columns = cells(found.pop().text) if has_header else ()
            continue
        if hashes or (not marker and body[0] == "*" and _is_bold(body)):
            heading = lead = body.strip("*: ")
            parents.clear()
            continue
        form: Form = "listed" if marker else "quoted" if quote else "row" if row else "prose"
        above, section = lead, heading
        depth = len(line) - len(line.lstrip())
        if form == "prose" and parents:
            above = ""
        if marker:
            while parents and parents[-1][0] >= depth:
                parents.pop()
            above = parents[-1][1] if parents else lead
            section = heading or (parents[0][1] if parents else "")
        whole = Passage(body, start, start + len(body), form, block, 0, above, section, marker or "")
        found += [replace(whole, columns=columns)] if row else _sentences(whole)
        opens = body.rstrip("*").endswith((":", "："))
        if marker:
            label = body[2:].partition("**")[0] if body.startswith("**") else above
            parents.append((depth, found[-1].text if opens or _is_label(body) else label))
        elif form == "prose":
            lead = found[-1].text if opens else ""
            parents.clear()
    return found


def cells(row: str) -> tuple[str, ...]:
    """Of a row as a passage has it, without its first bar."""
    return tuple(cell.strip() for cell in row.removesuffix("|").split("|"))


def _sentences(block: Passage) -> list[Passage]:
    text, start = block.text, block.start
    spans = sentence_spans(text)
    if spans == [(0, len(text))]:
        return [block]
    return [
        replace(block, text=text[left:right], start=start + left, end=start + right, place=place)
        for place, (left, right) in enumerate(spans)
        if right > left
    ]


def sentence_spans(line: str) -> list[tuple[int, int]]:
    spans = []
    start = seen = ticks = 0
    wide = not line.isascii() and ("。" in line or "！" in line or "？" in line)
    for stop in re.finditer(_ANY_STOP, line) if wide else _STOP.finditer(line):
        ticks += line.count("`", seen, stop.end())
        seen = stop.end()
        end = stop.start() + len(stop[0].rstrip())
        if ticks % 2 == 0 and end - start > 3 and not _goes_on(line, end, line[seen : seen + 1]):
            spans.append((start, end))
            start = seen
    if start < len(line):
        spans.append((start, len(line)))
    if len(line) < _RUN_ON // 3 or (line.isascii() and len(line) <= _RUN_ON):
        return spans
    return [part for span in spans for part in _parts(line, *span)]


def _goes_on(line: str, end: int, following: str) -> bool:
    """Whether the stop before `end` belongs to a quotation or an abbreviation."""
    if line[end - 1] in '"”':
        return following.islower()
    if following.isdigit() and line[max(end - 9, 0) : end].split()[-1].lstrip("(").lower() in _BEFORE_NUMBERS:
        return True
    return line.endswith(_NO_END, 0, end)


def _parts(line: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Dictated text, and Thai, can run on with no stop. It is cut at commas, or else at spaces."""
    while len(piece := line[start : min(end, start + _RUN_ON + 1)].encode(errors="replace")) > _RUN_ON:
        head = piece[: _RUN_ON // 2].decode(errors="ignore")
        cuts = (head.rfind(mark, len(head) // 3) + 1 for mark in (", ", "，", "、", " "))
        size = next(filter(None, cuts), len(head))
        yield start, start + len(head[:size].rstrip())
        start += size + (line[start + size] == " ")
    yield start, end


def _is_label(body: str) -> bool:
    return _is_bold(body) or (body.startswith("`") and body.endswith("`") and body.count("`") == 2)


def _is_bold(body: str) -> bool:
    return (
        len(body) < 70 and body.startswith("**") and body.rstrip(":").endswith("**") and body.count("**") == 2
    )


def _lines(text: str) -> Iterator[tuple[int, str, bool]]:
    """Each line that is not blank with its offset. A fenced block is one line, and so is a wrapped one."""
    fenced: list[str] | None = None
    start = 0
    lines = text.split("\n")
    wrapped_from = None
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if not line:
            start += 1
            continue
        bare = line.strip()
        end = start + len(line)
        if bare.startswith(("```", "~~~")) and bare.count("```") < 2:
            if fenced:
                yield start, _in_one_line(fenced), True
            fenced = [] if fenced is None else None
        elif bare and fenced is not None:
            fenced.append(bare)
        elif following and _wraps(bare, following):
            wrapped_from = start if wrapped_from is None else wrapped_from
        elif bare:
            first = start if wrapped_from is None else wrapped_from
            yield first, text[first:end], False
            wrapped_from = None
        start = end + 1


def _in_one_line(code: list[str]) -> str:
    """Commands and messages can stand in a sentence. Nested code cannot."""
    nested = any(line.endswith(("{", "(", "[", ":", ",", "/")) for line in code[:-1])
    return "" if nested else "; ".join(code).replace("\\; ", "")


def _wraps(line: str, following: str) -> bool:
    return (
        65 < len(line) < 125 and (line[-1].isalnum() or line[-1] == ",") and following.lstrip()[:1].islower()
    )
