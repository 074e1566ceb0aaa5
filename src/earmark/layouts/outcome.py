"""What an import or an export did, for people and for programs."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec import Struct

from earmark.model.errors import EarmarkError
from earmark.model.text import counted

_NOUNS = {
    "dead_end": "dead end",
    "next": "next step",
    "stopped": "stopping point",
    "environment": "environment note",
    "extra": "other passage",
}
_THREADS_NAMED = 20


class Absorbed(Struct, kw_only=True):
    """What came of one file."""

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

    def failure(self) -> EarmarkError:
        cause, _, way_out = self.error.rstrip(".").rpartition(". ")
        return EarmarkError(cause, way_out=way_out)

    def remarks(self) -> Iterator[str]:
        yield from (f"{self.path}: {problem}" for problem in self.problems)
        if self.unplaced:
            names = ", ".join(self.unplaced[:8]) + (", …" if self.unplaced[8:] else "")
            yield f"{self.path}: kept, though the layout has no place for it: {names}"
        if self.removed:
            more = f" and {len(self.removed) - 3:,} more" if self.removed[3:] else ""
            yield f"Dropped from {self.thread}, as gone from {self.path}: {'; '.join(self.removed[:3])}{more}"


class Imported(Struct, frozen=True):
    files: list[Absorbed]
    layouts: list[str]
    """Those that were found in the project itself, and so could be kept current."""

    def report(self) -> dict[str, object]:
        return {
            "threads": sorted({file.thread for file in self.files} - {""}),
            "items": sum(sum(file.counts.values()) for file in self.files),
            "files": self.files,
        }

    def remarks(self) -> list[str]:
        """Without the last error, which `raise_for_refused` gives."""
        errors = [file.error for file in self.files if file.error]
        return [line for file in self.files for line in file.remarks()] + errors[:-1]

    def describe(self) -> str:
        if not self.files:
            return "Found no files of OneBrain, ei, save-context, AI SDLC or SuperCodex."
        found = Counter(file.layout for file in self.files)
        lines = [f"Found {', '.join(counted(count, f'{name} file') for name, count in found.items())}."]
        news: dict[str, Counter[str]] = {}
        for file in self.files:
            if file.counts or file.queued:
                news.setdefault(file.thread, Counter()).update(file.counts | {"queued message": file.queued})
        lines += [f"  {thread}: {in_words(counts)}" for thread, counts in list(news.items())[:_THREADS_NAMED]]
        if len(news) > _THREADS_NAMED:
            lines.append(f"  and {counted(len(news) - _THREADS_NAMED, 'more thread')}")
        return "\n".join([*lines, "`earmark resume THREAD` takes one up." if news else "No new items."])

    def raise_for_refused(self) -> None:
        if refused := [file for file in self.files if file.error]:
            raise refused[-1].failure()


class Exported(Struct, frozen=True, kw_only=True):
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
    files: int = 0
    """How many files of this layout the thread has in that place."""

    def report(self) -> dict[str, object]:
        return {
            name: getattr(self, name)
            for name in ("layout", "thread", "path", "written", "counts", "left_out")
        }

    def describe(self, *, counts: bool = True) -> str:
        if not self.path:
            why = "you said no" if self.declined else f"{self.thread} holds nothing for it"
            return f"Wrote no {self.layout} file: {why}."
        here = Path.cwd()
        path = self.path.relative_to(here) if self.path.is_relative_to(here) else self.path
        if not self.written:
            return f"{path} is current."
        count = f" ({self.thread} now has {counted(self.files, 'file')} there)" if self.files > 1 else ""
        lines = [f"Wrote {path}{count}."]
        if counts and self.counts:
            lines.append(f"  The thread holds {in_words(self.counts)}.")
        if self.left_out:
            lines.append(
                f"  {counted(self.left_out, 'item')} did not fit: `earmark show {self.thread}` has all."
            )
        return "\n".join(lines)


def in_words(counts: Mapping[str, int]) -> str:
    """`3 tasks (2 done, 1 blocked), 1 rule`."""
    parts = []
    for kind, count in counts.items():
        if count and kind.partition(" ")[0] not in counts.keys() - {kind}:
            noun = counted(count, _NOUNS.get(kind, kind)).replace("rys", "ries")
            shares = [
                f"{n:,} {name.removeprefix(f'{kind} ')}"
                for name, n in counts.items()
                if name.startswith(f"{kind} ")
            ]
            parts.append(f"{noun} ({', '.join(shares)})" if shares else noun)
    return ", ".join(parts)
