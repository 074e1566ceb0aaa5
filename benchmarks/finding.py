"""What thousands of sessions of other projects add to a look for this project's."""

from pathlib import Path

from benchmarks.timing import BARE, EARMARK, report, run, scratch, side_by_side
from earmark.agents import AGENTS
from tests.transcripts import start

SESSIONS, PROJECTS = 2000, 100


def main() -> None:
    with scratch() as project:
        for agent in AGENTS:
            start(agent, project).prompt("Round VAT per line.").reply("Done.")
        report("`sessions` with one session of each agent, in bare starts", _starts())
        for agent in AGENTS:
            for number in range(SESSIONS):
                start(agent, Path("/elsewhere", str(number % PROJECTS)))
        report(f"with {SESSIONS:,} more of each agent in {PROJECTS} other projects", _starts())


def _starts() -> float:
    bare, sessions = side_by_side(lambda: run(BARE), lambda: run([EARMARK, "sessions"]))
    return sessions.seconds / bare.seconds
