"""A sync with one new snapshot in a large store, against git alone."""

import subprocess
from itertools import count

from benchmarks.stores import fill
from benchmarks.timing import EARMARK, Cost, report, run, scratch, side_by_side
from earmark import Project


def git(*arguments: str) -> None:
    subprocess.run(["git", *arguments], check=True, capture_output=True)


def main() -> None:
    with scratch() as project:
        thread = fill(project, threads=200, snapshots=10_000)[0]
        git("init", "--bare", "../remote.git")
        git("remote", "add", "origin", "../remote.git")
        git("push", "origin", "main")
        run([EARMARK, "sync", "origin"])
        numbers = count()

        def plain() -> Cost:
            (project / "file").write_text(str(next(numbers)))
            git("add", "file")
            git("commit", "-m", "One more")
            return run(["sh", "-c", "git push -q origin main && git fetch -q origin"])

        def sync() -> Cost:
            Project(project).note("discovery", f"Finding {next(numbers)}", thread=thread)
            return run([EARMARK, "sync"])

        alone, synced, start_up = side_by_side(plain, sync, lambda: run([EARMARK, "sync", "--help"]))
        ratio = (synced.seconds - start_up.seconds) / alone.seconds
        report("10,000 snapshots: sync of one more, against git push and fetch", ratio)
