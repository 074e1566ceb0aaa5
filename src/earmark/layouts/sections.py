"""Reading and writing whole sections of Markdown."""

import re
from collections.abc import Callable, Iterable, Iterator

from earmark.layouts.exchange import Reading, View
from earmark.layouts.lines import read_line, write_line, write_task
from earmark.layouts.outline import Entry, Section, fenced, fields
from earmark.model.items import Item, Kind
from earmark.model.text import counted, one_line

HEAD = "text outside the sections"
_POINTER = re.compile(r"_[\d,]+ more items?: `earmark show ")
_MARKER = re.compile(r"<!-- earmark thread: (\S{1,200}) -->")


def content(section: Section, reading: Reading) -> Iterator[Entry]:
    """A section's entries, once earmark's own marks and anybody's comments have been dealt with."""
    for entry in section.entries:
        if entry.form != "comment":
            if entry.text.strip() and not _POINTER.match(entry.text):
                yield entry
        elif marker := _MARKER.fullmatch(entry.text.strip()):
            reading.marked = marker[1]
        else:
            reading.keep(_called(section), entry.text, form="comment", expected=True)


def read_section(
    section: Section,
    kind: Kind | None,
    reading: Reading,
    read: Callable[[str, Kind], Item | None] = read_line,
) -> None:
    """Without a kind, it is a section that the layout does not know."""
    for entry in content(section, reading):
        if kind is None or entry.form == "code":
            reading.keep(_called(section), entry.text, form=entry.form)
        elif item := read(entry.text, kind):
            reading.items.append(item)
    if not section.name and not section.entries and section.heading:
        reading.keep(section.heading, section.heading, form="heading")


def read_fields(section: Section, reading: Reading, known: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The known `Name: value` lines, by their names in lower case. The others are kept."""
    for name, value in fields(content(section, reading)):
        if name.casefold() in known:
            yield name.casefold(), value
        elif value:
            reading.keep(_called(section), f"{name}: {value}" if name else value)


def listed(items: Iterable[Item], section: Kind | None) -> str:
    return bullets(write_task(item) if item.kind == "task" else write_line(item, section) for item in items)


def paragraphs(items: Iterable[Item], section: Kind | None) -> str:
    return "\n\n".join(write_line(item, section) for item in items)


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def blocks(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def extras_by_section(items: Iterable[Item], layout: str) -> dict[str, str]:
    """What was kept from a layout's own files, to be written back under the same headings."""
    sections: dict[str, list[str]] = {}
    for item in items:
        if item.kind == "extra" and item.details.get("layout") == layout:
            form, section = item.details.get("form"), one_line(item.details.get("section", ""))
            line = one_line(item.text)
            if form == "code":
                line = f"\n{fenced(item.text)}\n"
            elif not (form == "comment" and line.startswith("<!--")):
                line = "" if form == "heading" else line if section == HEAD else f"- {line}"
            sections.setdefault(section, []).append(line)
    return {section: "\n".join(lines).strip() for section, lines in sections.items()}


def footer(view: View, left_out: int, *, named: bool) -> str:
    """The way to the rest, and the thread's name unless the layout has `named` it exactly."""
    more = f"_{counted(left_out, 'more item')}: `earmark show {view.name}`_" if left_out else ""
    return blocks(more, "" if named else f"<!-- earmark thread: {view.name} -->")


def _called(section: Section) -> str:
    return HEAD if section.name == "head" else section.heading
