"""How search, list and the browser bear a long history, and search many sessions."""

import asyncio
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks import everyday
from benchmarks.stores import WORDS, fill
from benchmarks.timing import EARMARK, Cost, report, run, scratch, side_by_side

ROOT = Path(__file__).parents[1]
QUERIES = {
    "a word in 0.1% of the passages": [WORDS[999]],
    "two words, in 1% and 12%": [WORDS[99], WORDS[9]],
    "a word in 12%": [WORDS[9]],
    "the commonest word, in half of them": [WORDS[0]],
}
_AGENT_FOLDERS = (".claude", ".codex", ".gemini", ".local/share/opencode")
_JSON_LOOP = """
import json, pathlib
for path in pathlib.Path.home().rglob("*.jsonl"):
    with path.open("rb") as lines:
        for line in lines:
            json.loads(line)
"""


def main() -> None:
    _saved_threads()
    _unsaved_sessions()


def _unsaved_sessions() -> None:
    with scratch() as project:
        roots = everyday.build(project.with_name("projects"))
        print(f"  {everyday.SESSIONS:,} sessions in {everyday.PROJECTS} projects, none of them saved:")
        search = [EARMARK, "search", "--all-projects"]
        loop, first = run([sys.executable, "-c", _JSON_LOOP]), run([*search, WORDS[999]])
        report("the first search of all projects, against a json.loads loop", first.seconds / loop.seconds)
        report("its memory", first.megabytes, unit=" MB")
        report("the indexes on disk", sum(file.stat().st_size for file in _indexes()) / 1e6, unit=" MB")
        if not shutil.which("rg"):
            print("  Skipping the searches against ripgrep, which is not installed.")
            return
        folders = [folder for name in _AGENT_FOLDERS if (folder := Path.home() / name).is_dir()]
        for what, word in {"a rare word": WORDS[999], "the commonest word": WORDS[0]}.items():
            ripgrep = ["rg", "--no-ignore", "--hidden", "--ignore-case", "--count", word, *folders]
            theirs, everywhere, here = side_by_side(
                partial(run, ripgrep),
                partial(run, [*search, word]),
                partial(run, [EARMARK, "search", word], folder=roots[0]),
            )
            report(f"{what} in all projects, against ripgrep", everywhere.seconds / theirs.seconds)
            report("in one project, against the same", here.seconds / theirs.seconds)


def _indexes() -> list[Path]:
    return list(Path.home().glob(".local/share/earmark/search/*.sqlite"))


def _saved_threads() -> None:
    with scratch() as large:
        small = large.with_name("small")
        subprocess.run(["git", "clone", "-q", large, small], check=True)
        fill(small, threads=2, snapshots=100)
        fill(large, threads=200, snapshots=10_000)

        driver = f"import sys; sys.path.insert(0, {str(ROOT)!r}); from benchmarks.search import tour; tour()"
        browsing = run([sys.executable, "-c", driver])
        report("browse on 10,000 snapshots, building the index", browsing.megabytes, unit=" MB")
        for index in _indexes():
            index.unlink()
        report(
            "the first search, which builds the index", run([EARMARK, "search", WORDS[0]]).seconds, unit=" s"
        )

        print("  10,000 snapshots in 200 threads, against 100 in 2:")
        commands = {"list": ["list"], "list --json": ["list", "--json"]}
        commands |= {f"search: {what}": ["search", *words] for what, words in QUERIES.items()}
        for what, arguments in commands.items():
            few, many = side_by_side(*(partial(run, [EARMARK, *arguments], folder=f) for f in (small, large)))
            report(what, many.seconds / few.seconds)
        few, many = side_by_side(*(partial(_search_after_a_note, folder) for folder in (small, large)))
        report("search just after a note, which updates the index", many.seconds / few.seconds)


def _search_after_a_note(folder: Path) -> Cost:
    run([EARMARK, "note", "discovery", WORDS[999], "--thread", "thread-0"], folder=folder)
    return run([EARMARK, "search", WORDS[999]], folder=folder)


def tour() -> None:
    """Twenty threads in each of the three tabs, then a search as it is typed, and a hit."""
    from earmark.project import Project
    from earmark.tui.browser import Browser
    from earmark.tui.dialogs import Reader

    async def drive() -> None:
        browser = Browser(lambda warn: Project(Path.cwd(), warn=warn))
        async with browser.run_test(size=(160, 50)) as pilot:
            keys = [key for tab in "123" for key in (tab, "escape", *["down"] * 20)]
            for key in ["home", *keys, "/", *WORDS[0], "enter", "enter"]:
                await pilot.press(key)
                while browser.workers:
                    await pilot.pause(0.02)
            assert isinstance(browser.screen, Reader)

    asyncio.run(drive())
