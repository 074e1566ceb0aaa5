"""Timing whole processes side by side, in a scratch home."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

SHARED = Path(__file__).parents[2] / "shared"
EARMARK = str(Path(sys.executable).with_name("earmark"))
BARE = [sys.executable, "-c", "pass"]
Command = Sequence[str | Path]

# A child's peak memory starts at its parent's, so a small process starts the one that is measured.
_MEASURE = """
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.perf_counter() - start, usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def erase_store(project: Path) -> None:
    """Delete the project's store, and the second copy that would restore it."""
    store = project / ".git" / "earmark"
    if (name := store / "local" / "backup-id").exists():
        shutil.rmtree(Path.home() / ".local/share/earmark/backups" / name.read_text(encoding="utf-8"))
    shutil.rmtree(store, ignore_errors=True)


@contextmanager
def scratch() -> Iterator[Path]:
    """A git repository as the current folder, with an empty home and a clean environment."""
    saved, before = dict(os.environ), Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        home, project = Path(folder, "home"), Path(folder, "project")
        home.mkdir()
        project.mkdir()
        (home / ".gitconfig").write_text("[user]\nname = dev\nemail = dev@example.com\n")
        os.environ.clear()
        os.environ.update(HOME=str(home), PATH=saved["PATH"], LANG="C.UTF-8")
        os.chdir(project)
        try:
            subprocess.run(["git", "init", "-qb", "main"], check=True)
            subprocess.run(["git", "commit", "-qm", "Start", "--allow-empty"], check=True)
            yield project
        finally:
            os.chdir(before)
            os.environ.clear()
            os.environ.update(saved)


def run(command: Command, *, stdin: bytes = b"", folder: Path | None = None) -> Cost:
    measured = [sys.executable, "-SE", "-c", _MEASURE, *map(str, command)]
    done = subprocess.run(measured, input=stdin, capture_output=True, cwd=folder, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed: {done.stderr.decode()}")
    seconds, peak = map(float, done.stdout.split())
    return Cost(seconds, peak / (1e6 if sys.platform == "darwin" else 1e3))


def side_by_side(*measures: Callable[[], Cost], rounds: int = 7) -> list[Cost]:
    """The median of each, taken in turns after a warm-up so that drift hits all alike."""
    costs = [[measure() for measure in measures] for _ in range(rounds + 1)][1:]
    return [
        Cost(median(cost.seconds for cost in column), max(cost.megabytes for cost in column))
        for column in zip(*costs, strict=True)
    ]


def in_process(action: Callable[[], object]) -> Cost:
    start = time.perf_counter()
    action()
    return Cost(time.perf_counter() - start, 0)


def milliseconds(cost: Cost) -> str:
    return f"{cost.seconds * 1000:,.0f} ms"


def report(what: str, value: float, *, unit: str = "×") -> None:
    print(f"  {what:72} {value:7.2f}{unit}", flush=True)
