"""The overview on a machine with 2,000 sessions in 20 projects, 2 GB in all.

`python -m benchmarks.everyday FOLDER [SCALE]` only builds such a machine, with its home in FOLDER/home.
"""

import os
import random
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import accumulate
from pathlib import Path

from benchmarks.stores import WORDS
from benchmarks.timing import BARE, EARMARK, Cost, report, run, scratch, side_by_side
from earmark.project import Project
from earmark.sessions.everywhere import sessions_by_project
from earmark.sessions.save import save_session
from earmark.threads.names import ensure_name
from tests.transcripts import start

SESSIONS, PROJECTS, TOTAL_BYTES = 2000, 20, 2_000_000_000
DAYS = 90
THREADS_PER_PROJECT = 3
_AGENT_SHARES = {"claude": 60, "codex": 30, "gemini": 8, "opencode": 2}
_ENDING_SHARES = {"finished": 80, "question": 10, "interrupted": 5, "cut-off": 3, "limit": 2}
_WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
_SIZE_SPREAD = 1.2
_RECORD_BYTES = 400  # what an agent writes around each text


def main() -> None:
    with scratch() as folder:
        homes = [_machine(folder.with_name(name), scale) for name, scale in (("all", 1.0), ("tenth", 0.1))]
        first = _overview(homes[0])
        report("The first overview, which reads 14 days of sessions", first.seconds, unit=" s")
        for home in homes:
            _save_newest(home, THREADS_PER_PROJECT)
        _compare(homes, f"with {THREADS_PER_PROJECT} threads in each project")
        for home in homes:
            _save_newest(home, SESSIONS)
        _compare(homes, "once hooks have saved every session")


def _machine(folder: Path, scale: float) -> Path:
    _build_with_home(folder, scale)
    return folder / "home"


def _overview(home: Path) -> Cost:
    os.environ["HOME"] = str(home)
    return run([EARMARK, "list", "--all-projects"], folder=home)


def _compare(homes: list[Path], when: str) -> None:
    bare, full, tenth = side_by_side(lambda: run(BARE), *(partial(_overview, home) for home in homes))
    report(f"The overview {when}, in bare starts", full.seconds / bare.seconds)
    report("against a tenth of the data", full.seconds / tenth.seconds)


def _save_newest(home: Path, count: int) -> None:
    """Save each project's newest sessions as hooks would, and name the first few."""
    os.environ["HOME"] = str(home)
    for found in sessions_by_project(print):
        project = Project(found.root)
        with project.writing():
            for number, transcript in enumerate(found.transcripts()[:count]):
                save_session(project, transcript, "checkpoint")
                if number < THREADS_PER_PROJECT:
                    ensure_name(project, project.threads.of_session(transcript.key))


def build(folder: Path, scale: float = 1.0) -> list[Path]:
    """Make the projects in a folder, and their sessions in the current home. Return the projects' roots.

    `scale` multiplies the number of sessions. Their sizes are log-normal around a mean of 1 MB, of which
    about 3% is prompts and replies. None is paused.
    """
    chance = random.Random(2)
    roots = [_repository(folder / f"project-{number:02}") for number in range(PROJECTS)]
    sizes = [chance.lognormvariate(0, _SIZE_SPREAD) for _ in range(round(SESSIONS * scale))]
    bytes_per_unit = TOTAL_BYTES * scale / sum(sizes)
    writer, now = _SessionWriter(chance), datetime.now(UTC)
    for number, size in enumerate(sizes):
        started = now - timedelta(days=chance.uniform(0.25, DAYS))
        writer.write(roots[number % PROJECTS], started, round(size * bytes_per_unit))
    return roots


def _repository(root: Path) -> Path:
    root.mkdir(parents=True)
    subprocess.run(["git", "init", "-qb", "main"], cwd=root, check=True)
    subprocess.run(["git", "commit", "-qm", "Start", "--allow-empty"], cwd=root, check=True)
    return root


class _SessionWriter:
    def __init__(self, chance: random.Random) -> None:
        self._chance = chance
        # Drawing 2 GB word by word would take minutes, so each output is a slice of one long text.
        lines = (f'{number:5}  {self._words(2)} = call("{self._words(4)}")' for number in range(60_000))
        self._output = "\n".join(lines)

    def write(self, root: Path, started: datetime, size: int) -> None:
        chance = self._chance
        branch = chance.choice(["main", "feature/" + self._words(2).replace(" ", "-")])
        session = start(self._pick(_AGENT_SHARES), root, at=started, branch=branch)
        session.prompt(self._sentences(2))
        if chance.random() < 0.7:
            session.title(self._words(5).capitalize())
        while (size := size - self._turn(session, size)) > 0:
            session.reply(self._sentences(chance.randint(2, 20)))
            session.prompt(self._sentences(chance.randint(1, 4)))
        self._end(session)

    def _turn(self, session, most: int) -> int:
        """Write one turn's tool calls, and return about how many bytes the turn takes."""
        chance, written = self._chance, 1200 + 2 * _RECORD_BYTES
        for _ in range(chance.randint(1, 12)):
            length = min(round(chance.lognormvariate(8.2, 1.2)), 100_000)
            offset = chance.randrange(len(self._output) - length)
            session.run(f"rg {self._words(1)} src", self._output[offset : offset + length])
            written += round(1.05 * length) + 2 * _RECORD_BYTES
            if chance.random() < 0.3:
                session.edit(f"src/{self._words(1)}.py")
                written += 2 * _RECORD_BYTES
            if written > most:
                break
        return written

    def _end(self, session) -> None:
        match self._pick(_ENDING_SHARES):
            case "finished":
                session.reply(self._sentences(8))
            case "question":
                session.reply(f"{self._sentences(4)} {self._words(8).capitalize()}?")
            case "interrupted":
                session.interrupt()
            case "cut-off":
                session.run("pytest", None)
            case "limit":
                session.limit(session.at + timedelta(hours=3))

    def _pick(self, shares: dict[str, int]) -> str:
        return self._chance.choices(list(shares), list(shares.values()))[0]

    def _words(self, count: int) -> str:
        return " ".join(self._chance.choices(WORDS, cum_weights=_WEIGHTS, k=count))

    def _sentences(self, count: int) -> str:
        return " ".join(f"{self._words(self._chance.randint(6, 16)).capitalize()}." for _ in range(count))


def _build_with_home(folder: Path, scale: float) -> None:
    home, path = folder / "home", os.environ["PATH"]
    home.mkdir(parents=True)
    (home / ".gitconfig").write_text("[user]\nname = dev\nemail = dev@example.com\n")
    os.environ.clear()
    os.environ.update(HOME=str(home), PATH=path, LANG="C.UTF-8")
    build(folder, scale)


if __name__ == "__main__":
    _build_with_home(Path(sys.argv[1]).absolute(), float(sys.argv[2]) if sys.argv[2:] else 1.0)
