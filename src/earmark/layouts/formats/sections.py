"""Reading and writing whole sections of Markdown."""

import re
from collections.abc import Callable, Iterable, Iterator

from earmark.layouts.formats.lines import read_line, write_line, write_task
from earmark.layouts.formats.outline import Entry, Section, fenced, fields
from earmark.layouts.model import ExportData, ParsedFile
from earmark.model.items import Item, Kind
from earmark.model.text import counted, one_line

HEAD = "text outside the sections"
_MORE_ITEMS_LINE = re.compile(r"_[\d,]+ more items?: `earmark show ")
_MARKER = re.compile(r"<!-- earmark thread: (\S{1,200}) -->")


def content_entries(section: Section, parsed: ParsedFile) -> Iterator[Entry]:
    """A section's entries, once earmark's own marks and anybody's comments have been dealt with."""
    for entry in section.entries:
        if entry.form != "comment":
            if entry.text.strip() and not _MORE_ITEMS_LINE.match(entry.text):
                yield entry
        elif marker := _MARKER.fullmatch(entry.text.strip()):
            parsed.marked_thread = marker[1]
        else:
            parsed.add_extra(_section_title(section), entry.text, form="comment", expected=True)


def read_section(
    section: Section,
    kind: Kind | None,
    parsed: ParsedFile,
    read: Callable[[str, Kind], Item | None] = read_line,
) -> None:
    """Without a kind, it is a section that the layout does not know."""
    for entry in content_entries(section, parsed):
        if kind is None or entry.form == "code":
            parsed.add_extra(_section_title(section), entry.text, form=entry.form)
        elif item := read(entry.text, kind):
            parsed.items.append(item)
    if not section.name and not section.entries and section.heading:
        parsed.add_extra(section.heading, section.heading, form="heading")


def read_fields(section: Section, parsed: ParsedFile, known: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The known `Name: value` lines, by their names in lower case. The others are kept."""
    for name, value in fields(content_entries(section, parsed)):
        if name.casefold() in known:
            yield name.casefold(), value
        elif value:
            parsed.add_extra(_section_title(section), f"{name}: {value}" if name else value)


def bullet_list(items: Iterable[Item], section: Kind | None) -> str:
    return bullets(write_task(item) if item.kind == "task" else write_line(item, section) for item in items)


def paragraphs(items: Iterable[Item], section: Kind | None) -> str:
    return "\n\n".join(write_line(item, section) for item in items)


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def join_blocks(*parts: str) -> str:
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


def footer(data: ExportData, left_out: int, *, named: bool) -> str:
    """The way to the rest, and the thread's name unless the layout has `named` it exactly."""
    more = f"_{counted(left_out, 'more item')}: `earmark show {data.name}`_" if left_out else ""
    return join_blocks(more, "" if named else f"<!-- earmark thread: {data.name} -->")


def _section_title(section: Section) -> str:
    return HEAD if section.name == "head" else section.heading
