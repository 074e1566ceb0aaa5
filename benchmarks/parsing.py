"""How the layouts' parsers grow on a long run of one character or mark."""

import time

from benchmarks.timing import report, scratch
from tests.layouts.test_messy_files import read_anyhow

RUNS = [
    " ",
    "\n",
    "\\",
    "`",
    "*",
    "|",
    "-",
    "#",
    "(why: ",
    "<!--",
    "<!-- -->",
    "```\n",
    "📅",
    "a: ",
    "- a\n",
    "  - a\n",
    "REQ-",
    '"',
    "/*",
    ",",
    "[P1] ",
    "|a|\n|-|\n",
]
OPENINGS = {
    "onebrain": "## Action Items\n- x",
    "ei": '{"messages": [{"role": "system", "content": "Notes from earmark:\\nx',
    "context": "saved: x\n## Session\ndecisions:\n- x",
    "aisdlc": "### Tasks Blocked\n- x",
    "supercodex": "## Decisions\n| x",
    "tasks": "## Task #1: x\n**Status**: Blocked x",
}


def main() -> None:
    with scratch():
        for name in OPENINGS:
            slowest = max(RUNS, key=lambda run, name=name: _cost(name, run, 32_000))
            growth = _cost(name, slowest, 320_000) / _cost(name, slowest, 32_000)
            report(f"{name}: ten times as long a run of {slowest!r}, its slowest", growth)


def _cost(name: str, run: str, length: int) -> float:
    start = time.process_time()
    read_anyhow(name, OPENINGS[name] + run * (length // len(run)) + "x")
    return time.process_time() - start
