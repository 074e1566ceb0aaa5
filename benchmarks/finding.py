"""What thousands of sessions cost: those of other projects, and recent ones of this project."""

import shutil
from pathlib import Path

from benchmarks.timing import BARE, EARMARK, report, run, scratch, side_by_side
from tests.transcripts import AGENTS, start

SESSIONS, PROJECTS = 2000, 100


def main() -> None:
    other_projects()
    recent_sessions()


def other_projects() -> None:
    with scratch() as project:
        for agent in AGENTS:
            start(agent, project).prompt("Round VAT per line.").reply("Done.")
        report("`sessions` with one session of each agent, in bare starts", _starts())
        for agent in AGENTS:
            for number in range(SESSIONS):
                start(agent, Path("/elsewhere", str(number % PROJECTS)))
        report(f"with {SESSIONS:,} more of each agent in {PROJECTS} other projects", _starts())


def recent_sessions() -> None:
    """Time a bare `resume` when every session has worked within the hour."""
    with scratch() as few:
        many = few.with_name("many")
        shutil.copytree(few, many)
        for project, count in ((few, SESSIONS // 10), (many, SESSIONS)):
            for number in range(count):
                start("claude", project).prompt(f"Add report {number}.").edit("report.py").reply("Done.")
            # Without one that stopped at a limit, `resume` would ask which is meant.
            start("claude", project).prompt("Add the totals.").edit("report.py").wait(minutes=1).limit()
        small, large = side_by_side(
            lambda: run([EARMARK, "resume"], folder=few), lambda: run([EARMARK, "resume"], folder=many)
        )
        what = f"Bare `resume` with {SESSIONS:,} recent sessions, against {SESSIONS // 10}"
        report(what, large.seconds / small.seconds)


def _starts() -> float:
    bare, sessions = side_by_side(lambda: run(BARE), lambda: run([EARMARK, "sessions"]))
    return sessions.seconds / bare.seconds
