"""What saving the work adds to a pause, in a repository of 50,000 files."""

import subprocess
from itertools import count
from pathlib import Path

from benchmarks.timing import EARMARK, Cost, in_process, milliseconds, report, run, scratch, side_by_side
from earmark.config import user_file

FILES, CHANGED = 50_000, 20


def git(*arguments: str) -> None:
    subprocess.run(["git", "-c", "gc.auto=0", *arguments], check=True, capture_output=True)


def main() -> None:
    with scratch():
        paths = [Path(f"pkg{number // 100}/module{number}.py") for number in range(FILES)]
        for number, path in enumerate(paths):
            path.parent.mkdir(exist_ok=True)
            path.write_text(f"VALUE = {number % 500}\n" * 40)
        git("add", ".")
        git("commit", "-qm", "Add the modules")
        git("status")  # Refreshes the index, so that no later command pays for that.
        user_file().parent.mkdir(parents=True)
        edits = count()

        def edit(files: int) -> None:
            for path in paths[:: FILES // CHANGED][:files]:
                path.write_text(f"{path.read_text()}EDIT = {next(edits)}\n")

        def pause(files: int, save: str) -> Cost:
            edit(files)
            user_file().write_text(f"[work]\nsave = {save}\n")
            return run([EARMARK, "pause", "bench", "-m", f"Step {next(edits)}."])

        def compare(what: str, files: int, *command: str) -> None:
            saving, plain, yardstick = side_by_side(
                lambda: pause(files, "true"),
                lambda: pause(files, "false"),
                lambda: in_process(lambda: git(*command)),
                rounds=15,
            )
            times = f"{milliseconds(saving)} - {milliseconds(plain)}, against {milliseconds(yardstick)}"
            added = (saving.seconds - plain.seconds) / yardstick.seconds
            report(f"{what}, by `git {' '.join(command)}` ({times})", added)

        compare("Clean tree", 0, "status")
        compare(f"{CHANGED} changed files", CHANGED, "stash", "create")
