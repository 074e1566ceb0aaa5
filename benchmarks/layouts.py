"""Importing many files, and saving and loading in each layout."""

import json
from datetime import date, timedelta
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.timing import BARE, EARMARK, Cost, erase_store, report, run, scratch, side_by_side
from earmark.layouts import LAYOUTS
from earmark.model.limits import FILE_BYTES


def main() -> None:
    for spread, threads in (("one thread", lambda files: 1), ("a thread each", lambda files: files)):
        with scratch() as project:
            few, many = (_vault(project / str(files), files, threads(files)) for files in (100, 1000))
            small, large = side_by_side(partial(_import, few), partial(_import, many), rounds=3)
            report(f"import of 1,000 notes / of 100, {spread}", large.seconds / small.seconds)
    with scratch() as project:
        tenth, whole = (_large_file(project / str(size), size) for size in (FILE_BYTES // 10, FILE_BYTES))
        small, large = _import(tenth), _import(whole)
        report("import of a file of 16 MiB / of a tenth of that", large.seconds / small.seconds)
    for name in LAYOUTS:
        with scratch() as project:
            if name == "aisdlc":
                (project / ".ai-workspace").mkdir()
            (project / ".earmark.toml").write_text(f'[layouts]\nkeep = ["{name}"]\n')
            turns = count()
            bare, save, load = side_by_side(
                partial(run, BARE),
                lambda turns=turns: run(
                    [EARMARK, "pause", "work", "--notes", "-"], stdin=_notes(next(turns))
                ),
                partial(run, [EARMARK, "resume", "work"]),
            )
            report(f"{name}: pause that writes its files / bare start", save.seconds / bare.seconds)
            report(f"{name}: resume that checks them / bare start", load.seconds / bare.seconds)


def _notes(turn: int) -> bytes:
    return json.dumps(
        {
            "stopped": f"Step {turn} works, and the next one fails its test.",
            "next": [f"Fix step {turn + 1}", "Run the suite"],
            "rules": ["Leave the migrations alone"],
            "decisions": [
                {"text": f"Choice {turn}.{n}", "why": "it is the simplest that works"} for n in range(3)
            ],
            "tasks": [f"Task {turn}.{n}" for n in range(3)],
        }
    ).encode()


def _vault(root: Path, files: int, threads: int) -> Path:
    """Pause notes on successive days, of about ten items each."""
    (root / "07-logs/pause").mkdir(parents=True)
    for number in range(files):
        day, slug, nth = (
            date(2020, 1, 1) + timedelta(days=number),
            f"work-{number % threads}",
            number // threads + 1,
        )
        keys = f"tags: [pause, session-log]\ndate: {day}\nsession_token: t{number}\n"
        keys += f"task_slug: {slug}\npause: {nth:02}"
        sections = {
            "Where I Stopped": f"Step {number} works, and the next one fails its test.",
            "Resume With": f"Fix step {number + 1}.",
            "What We Worked On": f"Step {number}, from the parser to the page.",
            "Key Decisions": "\n".join(
                f"- Choice {number}.{n}, as the simplest that works" for n in range(3)
            ),
            "Action Items": "\n".join(f"- [ ] Task {number}.{n} 📅 {day}" for n in range(3)),
        }
        body = "".join(f"\n## {name}\n\n{text}\n" for name, text in sections.items())
        path = root / f"07-logs/pause/{day}-{slug}-pause-{nth:02}.md"
        path.write_text(f"---\n{keys}\n---\n{body}", encoding="utf-8")
    return root


def _large_file(root: Path, size: int) -> Path:
    root.mkdir()
    lines = (
        f"- Choice {number} is the simplest that works".ljust(99, ".") for number in range(size // 100 - 1)
    )
    (root / "CONTEXT-llm.md").write_text("## Decisions\n" + "\n".join(lines))
    return root


def _import(vault: Path) -> Cost:
    erase_store(vault.parent)
    return run([EARMARK, "import", vault])
