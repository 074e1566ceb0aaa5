"""What an import or an export did, for people and for programs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec import Struct

from earmark.layouts import all_layouts
from earmark.model.errors import EarmarkError
from earmark.model.text import counted

_NOUNS = {
    "dead_end": "dead end",
    "next": "next step",
    "stopped": "stopping point",
    "environment": "environment note",
    "extra": "other passage",
}
_MAX_THREADS_SHOWN = 20


class FileResult(Struct, kw_only=True):
    """The result of importing one file."""

    path: str
    layout: str
    thread: str = ""
    counts: dict[str, int] = {}
    """New and changed items, by kind."""
    removed: list[str] = []
    queued: int = 0
    unplaced: list[str] = []
    problems: list[str] = []
    error: str = ""

    @property
    def item_count(self) -> int:
        return sum(self.counts.values())

    def exception(self) -> EarmarkError:
        cause, _, way_out = self.error.rstrip(".").rpartition(". ")
        return EarmarkError(cause, way_out=way_out)

    def warnings(self) -> Iterator[str]:
        yield from (f"{self.path}: {problem}" for problem in self.problems)
        if self.unplaced:
            names = ", ".join(self.unplaced[:8]) + (", …" if self.unplaced[8:] else "")
            yield f"{self.path}: kept, though the layout has no place for it: {names}"
        if self.removed:
            more = f" and {len(self.removed) - 3:,} more" if self.removed[3:] else ""
            yield f"Dropped from {self.thread}, as gone from {self.path}: {'; '.join(self.removed[:3])}{more}"


class ImportResult(Struct, frozen=True):
    files: list[FileResult]
    layouts: list[str]
    """Those that were found in the project itself, and so could be kept current."""

    def report(self) -> dict[str, object]:
        return {
            "threads": sorted({file.thread for file in self.files} - {""}),
            "items": sum(file.item_count for file in self.files),
            "files": self.files,
        }

    def warnings(self) -> list[str]:
        """Return every warning and error but the last error, which `raise_last_error` raises."""
        errors = [file.error for file in self.files if file.error]
        return [line for file in self.files for line in file.warnings()] + errors[:-1]

    def describe(self) -> str:
        if not self.files:
            *titles, last = (layout.title for layout in all_layouts())
            return f"Found no files of {', '.join(titles)} or {last}."
        found = Counter(file.layout for file in self.files)
        lines = [f"Found {', '.join(counted(count, f'{name} file') for name, count in found.items())}."]
        added: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for file in self.files:
            if file.counts or file.queued:
                added[file.thread].update(file.counts | {"queued message": file.queued})
        for thread in list(added)[:_MAX_THREADS_SHOWN]:
            lines.append(f"  {thread}: {_counts_in_words(added[thread])}")
        if len(added) > _MAX_THREADS_SHOWN:
            lines.append(f"  and {counted(len(added) - _MAX_THREADS_SHOWN, 'more thread')}")
        lines.append("`earmark resume THREAD` resumes one." if added else "No new items.")
        return "\n".join(lines)

    def raise_last_error(self) -> None:
        if failed := [file for file in self.files if file.error]:
            raise failed[-1].exception()


class ExportResult(Struct, frozen=True, kw_only=True):
    layout: str
    thread: str
    path: Path | None = None
    """None if there was nothing to write, or the user said no."""
    text: str = ""
    written: bool = False
    """False for a dry run, and if the file was current already."""
    counts: dict[str, int] = {}
    """The thread's items by kind, `task STATUS`, `decision CONFIDENCE`, `modified file`, `staged file`."""
    left_out: int = 0
    declined: bool = False
    file_count: int = 0
    """How many files of this layout the thread has in that place."""

    def report(self) -> dict[str, object]:
        keys = ("layout", "thread", "path", "written", "counts", "left_out")
        return {key: getattr(self, key) for key in keys}

    def describe(self, *, counts: bool = True) -> str:
        if not self.path:
            why = "you said no" if self.declined else f"{self.thread} holds nothing for it"
            return f"Wrote no {self.layout} file: {why}."
        here = Path.cwd()
        path = self.path.relative_to(here) if self.path.is_relative_to(here) else self.path
        if not self.written:
            return f"{path} is current."
        count = (
            f" ({self.thread} now has {counted(self.file_count, 'file')} there)"
            if self.file_count > 1
            else ""
        )
        lines = [f"Wrote {path}{count}."]
        if counts and self.counts:
            lines.append(f"  The thread holds {_counts_in_words(self.counts)}.")
        if self.left_out:
            lines.append(
                f"  {counted(self.left_out, 'item')} did not fit: `earmark show {self.thread}` has all."
            )
        return "\n".join(lines)


class SessionLog(Struct, frozen=True):
    text: str
    path: Path | None = None
    """Where it was written, if it was."""
    removed: list[Path] = []
    """The files that it replaced."""


def _counts_in_words(counts: Mapping[str, int]) -> str:
    """Return, for example, `3 tasks (2 done, 1 blocked), 1 rule`."""
    parts = []
    for kind, count in counts.items():
        first_word, _, rest = kind.partition(" ")
        if not count or (rest and first_word in counts):  # `task done` is shown under `task`.
            continue
        noun = counted(count, _NOUNS.get(kind, kind)).replace("rys", "ries")
        prefix = f"{kind} "
        breakdown = [
            f"{n:,} {name.removeprefix(prefix)}" for name, n in counts.items() if name.startswith(prefix)
        ]
        parts.append(f"{noun} ({', '.join(breakdown)})" if breakdown else noun)
    return ", ".join(parts)
