"""Read and write whole sections of Markdown."""

import html
import re
from collections.abc import Callable, Iterable, Iterator

from earmark.layouts.formats.lines import read_line, write_line, write_task
from earmark.layouts.formats.outline import Entry, Section, fenced, fields
from earmark.layouts.model import ExportData, ParsedFile, ParsedItem
from earmark.model.items import Item, ItemContent, Kind
from earmark.model.text import counted, one_line

HEAD = "text outside the sections"
_MORE_ITEMS_LINE = re.compile(r"_[\d,]+ more items?: `earmark show ")
_MARKER = re.compile(r"<!-- earmark thread: (\S{1,200}) -->")
_TITLE_MARKER = re.compile(r"<!-- earmark title: (.+) -->")


def content_entries(section: Section, parsed: ParsedFile) -> Iterator[Entry]:
    """Yield a section's entries, except earmark's own markers and comments, which go into `parsed`."""
    for entry in section.entries:
        if entry.form != "comment":
            if entry.text.strip() and not _MORE_ITEMS_LINE.match(entry.text):
                yield entry
        elif marker := _MARKER.fullmatch(entry.text.strip()):
            parsed.marked_thread = marker[1]
        elif marker := _TITLE_MARKER.fullmatch(entry.text.strip()):
            parsed.title = html.unescape(marker[1])
        else:
            parsed.add_extra(_section_title(section), entry.text, form="comment", expected=True)


def read_section(
    section: Section,
    kind: Kind | None,
    parsed: ParsedFile,
    read: Callable[[str, Kind], ParsedItem | None] = read_line,
) -> None:
    """Add a section's items to `parsed`. With no `kind` the section is unknown, and is kept as extras."""
    for entry in content_entries(section, parsed):
        if kind is None or entry.form == "code":
            parsed.add_extra(_section_title(section), entry.text, form=entry.form)
        elif item := read(entry.text, kind):
            parsed.items.append(item)
    if not section.name and not section.entries and section.heading:
        parsed.add_extra(section.heading, section.heading, form="heading")


def read_fields(section: Section, parsed: ParsedFile, known: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield the known `Name: value` lines, with names in lower case. Keep the others as extras."""
    for name, value in fields(content_entries(section, parsed)):
        if name.casefold() in known:
            yield name.casefold(), value
        elif value:
            parsed.add_extra(_section_title(section), f"{name}: {value}" if name else value)


def bullet_list(items: Iterable[ItemContent], section: Kind | None) -> str:
    return bullets(write_task(item) if item.kind == "task" else write_line(item, section) for item in items)


def paragraphs(items: Iterable[Item], section: Kind | None) -> str:
    return "\n\n".join(write_line(item, section) for item in items)


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def join_blocks(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def extras_by_section(items: Iterable[Item], layout: str) -> dict[str, str]:
    """Return the extras that came from this layout's files, as text under their old headings."""
    sections: dict[str, list[str]] = {}
    for item in items:
        if item.kind == "extra" and item.details.get("layout") == layout:
            section = one_line(item.details.get("section", ""))
            sections.setdefault(section, []).append(_extra_line(item, section))
    return {section: "\n".join(lines).strip() for section, lines in sections.items()}


def footer(data: ExportData, left_out: int, *, named: bool, titled: bool = False) -> str:
    """Return where to find the items left out, and markers for a name or title that the file lacks."""
    more = f"_{counted(left_out, 'more item')}: `earmark show {data.name}`_" if left_out else ""
    markers = [] if named else [f"<!-- earmark thread: {data.name} -->"]
    if data.title and not titled:
        markers.append(f"<!-- earmark title: {html.escape(data.title, quote=False)} -->")
    return join_blocks(more, *markers)


def _extra_line(item: Item, section: str) -> str:
    form, line = item.details.get("form"), one_line(item.text)
    if form == "code":
        return f"\n{fenced(item.text)}\n"
    if form == "heading":
        return ""
    is_comment = form == "comment" and line.startswith("<!--")
    return line if is_comment or section == HEAD else f"- {line}"


def _section_title(section: Section) -> str:
    return HEAD if section.name == "head" else section.heading
