"""SuperCodex: self-contained session saves, in Markdown or JSON."""

import re
from datetime import UTC
from pathlib import Path

import msgspec
from msgspec.structs import replace

from earmark.layouts import PARTS
from earmark.layouts.base import Layout
from earmark.layouts.folder import Folder, free_name
from earmark.layouts.formats import jsonfile
from earmark.layouts.formats.dates import parse_time_or
from earmark.layouts.formats.fitting import condense, fit, of_kind
from earmark.layouts.formats.lines import (
    LABELS,
    is_placeholder,
    join,
    read_line,
    split,
    split_annotations,
    with_annotations,
    write_line,
)
from earmark.layouts.formats.outline import Entry, Headings, Section, outline, table_row
from earmark.layouts.formats.sections import (
    bullet_list,
    bullets,
    content_entries,
    footer,
    join_blocks,
    paragraphs,
    read_fields,
    read_section,
)
from earmark.layouts.model import ExportData, OutputFile, ParsedFile, ParsedItem, SourceFile
from earmark.model.items import CustomWord, Item, ItemContent, Kind
from earmark.model.records import GitState
from earmark.model.text import one_line
from earmark.model.threads import slug

_HOME = ".codex/supercodex/sessions"
_SAVE = re.compile(r"session-(\d{4}-\d\d-\d\d)-(\d\d)-(\d\d)-(\d\d)(?:-(\d{1,6}))?", re.ASCII)
_NAME = re.compile(rf"{_SAVE.pattern}\.(?:md|json)", re.ASCII)
_CONTINUES = re.compile(rf"Continues {_NAME.pattern}\.")
_SUPERSEDES = re.compile(r"(?<!\\)\(supersedes (DEC-[\w-]{1,20})\)$", re.IGNORECASE)
_COLUMNS = ("ID", "Decision", "Rationale", "Confidence", "Reversibility")
_IN_SUMMARY: tuple[Kind, ...] = ("summary", "goal", "stopped", "rule", "remark")
_MAX_LINES = 499
_HEADINGS = Headings(
    "session save",
    {
        "summary": "summary",
        "decision": "decisions",
        "task": "progress",
        "discovery": "discoveries, discovery, findings",
        "question": "questions, open questions",
        "context": "context, context snapshot",
    },
)


class SuperCodex(Layout):
    name = "supercodex"
    title = "SuperCodex"
    has_json_format = True

    def find(self, folder: Folder) -> list[Path]:
        return folder.files(folder.root / _HOME, _NAME)

    def matches_name(self, path: Path) -> bool:
        return bool(_NAME.fullmatch(path.name))

    def matches_text(self, text: str) -> bool:
        return _HEADINGS.has_title(text) or bool(re.match(r'\s*\{\s*"layout": "supercodex"', text))

    def parse(self, source: SourceFile) -> ParsedFile:
        parsed = ParsedFile(at=source.modified, key=source.path.stem)
        if name := _NAME.fullmatch(source.path.name):
            parsed.at = parse_time_or(parsed.at, f"{name[1]}T{name[2]}:{name[3]}:{name[4]}", parsed.problems)
        if source.text.lstrip().startswith("{"):
            _read_json(source.text, parsed)
        else:
            for section in outline(source.redact(source.text), _HEADINGS):
                _read_section(section, parsed)
        summary = " ".join(item.text for item in parsed.items if item.kind == "summary")
        parsed.parent_key = next((save[0] for save in _SAVE.finditer(summary) if save[0] != parsed.key), "")
        parsed.items = [item for item in parsed.items if not _CONTINUES.fullmatch(item.text)]
        branch = parsed.git.branch if parsed.git and parsed.git.branch not in ("main", "master") else ""
        parsed.thread = (
            slug(source.redact(branch), words=8) or slug(source.redact(summary), words=5) or source.path.stem
        )
        return parsed

    def render(self, data: ExportData, folder: Folder) -> list[OutputFile]:
        stem, suffix = f"session-{data.now:%Y-%m-%d-%H-%M-%S}", ".json" if data.as_json else ".md"
        path = free_name(f"{stem}-{{}}{suffix}", folder.root / _HOME / f"{stem}{suffix}", first=1)
        kinds = set(_IN_SUMMARY).union(*PARTS.values())
        if not data.git:
            kinds -= set(PARTS["context"])
        items = [item for item in data.superseded + data.items if item.kind in kinds]
        items.sort(key=lambda item: item.at)
        if data.as_json:
            return [OutputFile(path, _json(data, items))]

        def to_text(kept: list[Item], left_out: int) -> str:
            return join_blocks(*_markdown(data, kept), footer(data, left_out, named=False)) + "\n"

        kept = fit(data, items, to_text, lambda text: text.count("\n") or 1, _MAX_LINES)
        return [OutputFile(path, to_text(kept, len(items) - len(kept)), left_out=len(items) - len(kept))]

    def update_index(self, data: ExportData, folder: Folder, path: Path) -> Path:
        index_path = self.index_file(path)
        index = folder.read(index_path)
        if index is None or f"({path.name})" in index:
            return path
        headline = condense(data.items, "summary", 1) or condense(data.items, "stopped", 1)
        description = one_line(headline[0].text, 80) if headline else data.name
        if index and not index.endswith("\n"):
            index += "\n"
        folder.write(index_path, f"{index}- [{path.name}]({path.name}) - {description}\n")
        return path

    def index_file(self, path: Path) -> Path:
        return path.with_name("index.md")


LAYOUT = SuperCodex()


def _read_section(section: Section, parsed: ParsedFile) -> None:
    if section.name == "head":
        parsed.saved_at_text = re.sub(r"(?i)^\W*session save\W*", "", section.heading) or parsed.saved_at_text
        parsed.at = parse_time_or(parsed.at, parsed.saved_at_text, parsed.problems)
    if section.name == "context":
        for name, value in read_fields(section, parsed, ("branch", "key files", "environment")):
            if name == "branch":
                parsed.git = None if is_placeholder(value) else GitState(branch=value.strip("`"))
            else:
                kind: Kind = "environment" if name == "environment" else "file"
                separator = ", " if kind == "file" else "; "
                if value.startswith("— "):  # The outline's mark for a nested list.
                    separator = "— "
                parsed.items += filter(None, (read_line(part, kind) for part in split(value, separator)))
    elif section.name == "decision":
        table = replace(section, entries=[entry for entry in section.entries if entry.form == "row"])
        rest = replace(section, entries=[entry for entry in section.entries if entry.form != "row"])
        parsed.items += filter(None, map(_parse_decision_row, content_entries(table, parsed)))
        read_section(rest, "decision", parsed)
    else:
        read_section(section, section.kind, parsed)


def _parse_decision_row(row: Entry) -> ParsedItem | None:
    columns = [column.strip("* ").lower() for column in row.columns[: len(row.lines)]]
    columns = columns if "decision" in columns else [column.lower() for column in _COLUMNS]
    cell = {name: text for name, text in zip(columns, row.lines, strict=False) if not is_placeholder(text)}
    if cell.get("id") == "ID":  # A header without its line of dashes.
        return None
    label, text = cell.pop("id", "").strip("*`"), cell.pop("decision", "")
    if replaced := _SUPERSEDES.search(text):
        text = text[: replaced.start()].strip()
    why, notes = split_annotations(cell.pop("rationale", ""))
    item = read_line(text.replace("\\(supersedes", "(supersedes"), "decision")
    if not item:
        return ParsedItem("extra", row.text, details={"section": "Decisions", "form": "row"})
    others = cell | {name: value for name, value in notes if name != "rejected"}
    if surplus := " | ".join(filter(None, row.lines[len(columns) :])):
        others["more"] = surplus
    return replace(
        item.with_details({CustomWord(name): value for name, value in others.items()}),
        label=label,
        why="" if is_placeholder(why) else why,
        rejected=tuple(value for name, value in notes if name == "rejected"),
        supersedes=replaced[1].upper() if replaced else "",
    )


def _decision_row(item: Item) -> str:
    text = write_line(item, "decision", shown=(*LABELS, "why", "rejected", "confidence", "reversibility"))
    text = text.replace("(supersedes", "\\(supersedes")
    if item.supersedes:
        text += f" (supersedes {item.supersedes})"
    rejected = [("rejected", option) for option in item.rejected]
    why = with_annotations(item.why or "—", rejected)
    details = [item.details.get(name, "—") for name in ("confidence", "reversibility")]
    return table_row([item.label, text, why, *details])


def _markdown(data: ExportData, items: list[Item]) -> list[str]:
    def numbered(kind: Kind) -> str:
        return bullets(write_line(item, kind, number=at) for at, item in enumerate(of_kind(items, kind), 1))

    def inline(kind: Kind, separator: str) -> str:
        return join((write_line(item, kind) for item in of_kind(items, kind)), separator) or "none"

    previous = data.previous_file.name if data.previous_file else ""
    continues = f"Continues {previous}." if _NAME.fullmatch(previous) else ""
    prose = paragraphs(of_kind(items, "summary", "goal", "stopped"), "summary")
    dead_ends = bullet_list(of_kind(items, "dead_end"), "discovery")
    table = [
        table_row(_COLUMNS),
        "|---" * len(_COLUMNS) + "|",
        *map(_decision_row, of_kind(items, "decision")),
    ]
    sections = {
        "Summary": join_blocks(prose, continues, bullet_list(of_kind(items, "rule", "remark"), "summary")),
        "Decisions": "\n".join(table),
        "Progress": bullet_list(of_kind(items, *PARTS["progress"]), "task"),
        "Discoveries": f"{numbered('discovery')}\n{dead_ends}".strip(),
        "Open Questions": numbered("question"),
    }
    if data.git and "context" not in data.omitted:
        facts = [f"Key files: {inline('file', ', ')}", f"Environment: {inline('environment', '; ')}"]
        sections["Context Snapshot"] = bullets([f"Branch: {one_line(data.git.branch) or 'none'}", *facts])
    shown = (
        f"## {name}\n{body}".strip() for name, body in sections.items() if name.lower() not in data.omitted
    )
    return [f"# Session Save -- {_saved(data)}", *shown]


def _saved(data: ExportData) -> str:
    return f"{data.now.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def _json(data: ExportData, items: list[Item]) -> str:
    document: dict[str, object] = {"layout": "supercodex", "thread": data.name, "saved": _saved(data)}
    if data.title:
        document["title"] = data.title
    if data.git and "context" not in data.omitted:
        document["branch"] = data.git.branch
    for part, kinds in {"summary": _IN_SUMMARY, **PARTS}.items():
        if part not in data.omitted:
            entries = [
                msgspec.convert(item, ItemContent, from_attributes=True) for item in of_kind(items, *kinds)
            ]
            document[part.replace(" ", "_")] = entries
    return msgspec.json.format(msgspec.json.encode(document)).decode() + "\n"


def _read_json(text: str, parsed: ParsedFile) -> None:
    for key, value in jsonfile.load_object(text).items():
        if key == "saved" and isinstance(value, str):
            parsed.at, parsed.saved_at_text = parse_time_or(parsed.at, value, parsed.problems), value
        elif key == "thread" and isinstance(value, str):
            parsed.marked_thread = value
        elif key == "title" and isinstance(value, str):
            parsed.title = value
        elif key == "branch" and isinstance(value, str):
            parsed.git = GitState(branch=value)
        elif key != "layout":
            for element in value if isinstance(value, list) else [value]:
                try:
                    fields = msgspec.structs.asdict(msgspec.convert(element, ItemContent))
                    parsed.items.append(ParsedItem(**fields))
                except ValueError:
                    parsed.add_extra(key, f"{key}: {jsonfile.as_text(element)}")
