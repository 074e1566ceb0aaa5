"""SuperCodex: self-contained session saves, in Markdown or JSON."""

import re
from datetime import UTC
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from earmark.layouts import PARTS, jsonfile
from earmark.layouts.dates import time_or
from earmark.layouts.exchange import Document, Reading, Source, View, found
from earmark.layouts.fitting import fit, of_kind, shortened
from earmark.layouts.folder import Folder, free_name
from earmark.layouts.lines import (
    LABELS,
    cut_notes,
    join,
    read_line,
    says_nothing,
    split,
    with_notes,
    write_line,
)
from earmark.layouts.outline import Entry, Section, Vocabulary, outline, table_row
from earmark.layouts.sections import (
    blocks,
    bullets,
    content,
    footer,
    listed,
    paragraphs,
    read_fields,
    read_section,
)
from earmark.model.items import Item, Kind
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
_LINES = 499
_VOCABULARY = Vocabulary(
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


class _Entry(Struct, omit_defaults=True):
    """An item in the JSON form."""

    kind: Kind
    text: str
    label: str = ""
    status: str = ""
    why: str = ""
    rejected: tuple[str, ...] = ()
    supersedes: str = ""
    tags: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    details: dict[str, str] = {}


def find(folder: Folder) -> list[Path]:
    return folder.files(folder.root / _HOME, _NAME)


def names(path: Path) -> bool:
    return bool(_NAME.fullmatch(path.name))


def recognises(text: str) -> bool:
    return _VOCABULARY.heads(text) or bool(re.match(r'\s*\{\s*"layout": "supercodex"', text))


def review(folder: Folder) -> list[str]:
    return []


def read(source: Source) -> Reading:
    reading = Reading(at=source.modified, known_as=source.path.stem)
    if name := _NAME.fullmatch(source.path.name):
        reading.at = time_or(reading.at, f"{name[1]}T{name[2]}:{name[3]}:{name[4]}", reading.problems)
    if source.text.lstrip().startswith("{"):
        _read_json(source.text, reading)
    else:
        for section in outline(source.redact(source.text), _VOCABULARY):
            _read_section(section, reading)
    summary = " ".join(item.text for item in of_kind(reading.items, "summary"))
    reading.follows = next((save[0] for save in _SAVE.finditer(summary) if save[0] != reading.known_as), "")
    reading.items = [item for item in reading.items if not _CONTINUES.fullmatch(item.text)]
    branch = reading.git.branch if reading.git and reading.git.branch not in ("main", "master") else ""
    reading.thread = (
        slug(source.redact(branch), words=8) or slug(source.redact(summary), words=5) or source.path.stem
    )
    return reading


def draft(view: View, folder: Folder) -> list[Document]:
    stem, suffix = f"session-{view.now:%Y-%m-%d-%H-%M-%S}", ".json" if view.as_json else ".md"
    path = free_name(f"{stem}-{{}}{suffix}", folder.root / _HOME / f"{stem}{suffix}", first=1)
    held = {
        *_IN_SUMMARY,
        *(kind for part, kinds in PARTS.items() if view.git or part != "context" for kind in kinds),
    }
    items = [
        item for item in sorted(view.replaced + view.items, key=lambda item: item.at) if item.kind in held
    ]
    if view.as_json:
        return [Document(path, _json(view, items))]

    def render(kept: list[Item], left_out: int) -> str:
        return blocks(*_markdown(view, kept), footer(view, left_out, named=False)) + "\n"

    kept = fit(view, items, render, lambda text: text.count("\n") or 1, _LINES)
    return [Document(path, render(kept, len(items) - len(kept)), left_out=len(items) - len(kept))]


def arrange(view: View, folder: Folder, path: Path) -> Path:
    index = folder.read(path.with_name("index.md"))
    if index is not None and f"({path.name})" not in index:
        told = shortened(view.items, "summary", 1) or shortened(view.items, "stopped", 1)
        link = f"- [{path.name}]({path.name}) - {one_line(told[0].text, 80) if told else view.name}\n"
        folder.write(path.with_name("index.md"), index + "\n" * (index[-1:] not in ("", "\n")) + link)
    return path


def _read_section(section: Section, reading: Reading) -> None:
    if section.name == "head":
        reading.stamp = re.sub(r"(?i)^\W*session save\W*", "", section.heading) or reading.stamp
        reading.at = time_or(reading.at, reading.stamp, reading.problems)
    if section.name == "context":
        for name, value in read_fields(section, reading, ("branch", "key files", "environment")):
            if name == "branch":
                reading.git = None if says_nothing(value) else GitState(branch=value.strip("`"))
            else:
                kind: Kind = "environment" if name == "environment" else "file"
                separator = (
                    "— " if value.startswith("— ") else ", " if kind == "file" else "; "
                )  # A nested list.
                reading.items += filter(None, (read_line(part, kind) for part in split(value, separator)))
    elif section.name == "decision":
        rows = [entry for entry in section.entries if entry.form == "row"]
        reading.items += filter(None, map(_decision_in, content(replace(section, entries=rows), reading)))
        read_section(
            replace(section, entries=[e for e in section.entries if e.form != "row"]), "decision", reading
        )
    else:
        read_section(section, section.kind, reading)


def _decision_in(row: Entry) -> Item | None:
    columns = [column.strip("* ").lower() for column in row.columns[: len(row.lines)]]
    columns = columns if "decision" in columns else [column.lower() for column in _COLUMNS]
    cell = {name: text for name, text in zip(columns, row.lines, strict=False) if not says_nothing(text)}
    if cell.get("id") == "ID":  # A header without its line of dashes.
        return None
    label, text = cell.pop("id", "").strip("*`"), cell.pop("decision", "")
    if replaced := _SUPERSEDES.search(text):
        text = text[: replaced.start()].strip()
    why, notes = cut_notes(cell.pop("rationale", ""))
    item = read_line(text.replace("\\(supersedes", "(supersedes"), "decision")
    if not item:
        return found("extra", row.text, details={"section": "Decisions", "form": "row"})
    details = cell | {name: value for name, value in notes if name != "rejected"}
    if spare := " | ".join(filter(None, row.lines[len(columns) :])):
        details["more"] = spare
    return replace(
        item,
        label=label,
        why="" if says_nothing(why) else why,
        rejected=tuple(value for name, value in notes if name == "rejected"),
        supersedes=replaced[1].upper() if replaced else "",
        details=item.details | details,
    )


def _decision_row(item: Item) -> str:
    text = write_line(item, "decision", shown=(*LABELS, "why", "rejected", "confidence", "reversibility"))
    text = text.replace("(supersedes", "\\(supersedes") + (
        f" (supersedes {item.supersedes})" * bool(item.supersedes)
    )
    why = with_notes(item.why or "—", (("rejected", option) for option in item.rejected))
    return table_row([item.label, text, why, *(item.details.get(name.lower(), "—") for name in _COLUMNS[3:])])


def _markdown(view: View, items: list[Item]) -> list[str]:
    def numbered(kind: Kind) -> str:
        return bullets(write_line(item, kind, number=at) for at, item in enumerate(of_kind(items, kind), 1))

    def inline(kind: Kind, separator: str) -> str:
        return join((write_line(item, kind) for item in of_kind(items, kind)), separator) or "none"

    continues = f"Continues {view.previous.name}." if view.previous and names(view.previous) else ""
    prose = paragraphs(of_kind(items, "summary", "goal", "stopped"), "summary")
    table = [
        table_row(_COLUMNS),
        "|---" * len(_COLUMNS) + "|",
        *map(_decision_row, of_kind(items, "decision")),
    ]
    sections = {
        "Summary": blocks(prose, continues, listed(of_kind(items, "rule", "remark"), "summary")),
        "Decisions": "\n".join(table),
        "Progress": listed(of_kind(items, *PARTS["progress"]), "task"),
        "Discoveries": f"{numbered('discovery')}\n{listed(of_kind(items, 'dead_end'), 'discovery')}".strip(),
        "Open Questions": numbered("question"),
    }
    if view.git and "context" not in view.omitted:
        facts = [f"Key files: {inline('file', ', ')}", f"Environment: {inline('environment', '; ')}"]
        sections["Context Snapshot"] = bullets([f"Branch: {one_line(view.git.branch) or 'none'}", *facts])
    shown = (
        f"## {name}\n{body}".strip() for name, body in sections.items() if name.lower() not in view.omitted
    )
    return [f"# Session Save -- {_saved(view)}", *shown]


def _saved(view: View) -> str:
    return f"{view.now.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def _json(view: View, items: list[Item]) -> str:
    document: dict[str, object] = {"layout": "supercodex", "thread": view.name, "saved": _saved(view)}
    if view.git and "context" not in view.omitted:
        document["branch"] = view.git.branch
    for part, kinds in {"summary": _IN_SUMMARY, **PARTS}.items():
        if part not in view.omitted:
            entries = [msgspec.convert(item, _Entry, from_attributes=True) for item in of_kind(items, *kinds)]
            document[part.replace(" ", "_")] = entries
    return msgspec.json.format(msgspec.json.encode(document)).decode() + "\n"


def _read_json(text: str, reading: Reading) -> None:
    for key, value in jsonfile.load_object(text).items():
        if key == "saved" and isinstance(value, str):
            reading.at, reading.stamp = time_or(reading.at, value, reading.problems), value
        elif key == "thread" and isinstance(value, str):
            reading.marked = value
        elif key == "branch" and isinstance(value, str):
            reading.git = GitState(branch=value)
        elif key != "layout":
            for element in value if isinstance(value, list) else [value]:
                try:
                    fields = msgspec.structs.asdict(msgspec.convert(element, _Entry))
                    reading.items.append(found(**fields))
                except ValueError:
                    reading.keep(key, f"{key}: {jsonfile.as_text(element)}")
