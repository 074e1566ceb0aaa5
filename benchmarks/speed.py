"""Pause, resume and brief: on a huge session, an ordinary one, and a long thread."""

import json
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

from benchmarks.timing import BARE, EARMARK, SHARED, Cost, report, run, scratch, side_by_side
from earmark import Project
from tests.transcripts import start

HANDOFF = SHARED / "handoff"
PEER = Path(sys.executable).with_name("claude-handoff")
LOOP = "import json, sys\nfor line in open(sys.argv[1], 'rb'): json.loads(line)"
_turns = count()


def main() -> None:
    if HANDOFF.is_dir():
        for measure in (huge_session, ordinary_session):
            with scratch() as project:
                measure(project)
    else:
        print(f"  Skipping the real sessions: there is no {HANDOFF}")
    with scratch() as project:
        long_thread(project)


def huge_session(project: Path) -> None:
    huge, tiny = grown(project, 100), grown(project, 0.1)
    loop, peer, brief, first = side_by_side(
        lambda: run([sys.executable, "-c", LOOP, huge]),
        lambda: run([PEER, huge, "-o", "-", "--fit", "1500"]),
        lambda: run([EARMARK, "brief", "--transcript", huge]),
        lambda: first_pause(project, huge),
        rounds=5,
    )
    report("100 MB: first pause, against a json.loads loop", first.seconds / loop.seconds, at_most=3)
    report("100 MB: first pause, against claude-handoff", first.seconds / peer.seconds, at_most=1)
    report("100 MB: brief, against claude-handoff", brief.seconds / peer.seconds, at_most=0.5)
    report("100 MB: peak memory of either", max(first.megabytes, brief.megabytes), at_most=60, unit=" MB")

    other = project.with_name("other")
    shutil.copytree(project, other, ignore=shutil.ignore_patterns("earmark"))
    first_pause(other, tiny)
    again, small, peer = side_by_side(
        lambda: one_more_turn(project, huge),
        lambda: one_more_turn(other, tiny),
        lambda: run([PEER, huge, "-o", "-", "--fit", "1500"]),
    )
    report(
        "100 MB: pause after one more turn, against a tiny session",
        again.seconds / small.seconds,
        at_most=1.25,
    )
    report(
        "100 MB: pause after one more turn, against claude-handoff", again.seconds / peer.seconds, at_most=0.2
    )

    giant = grown(project, 1000)
    tenfold, first = side_by_side(
        lambda: first_pause(project, giant), lambda: first_pause(project, huge), rounds=1
    )
    report("1 GB: first pause, against 100 MB", tenfold.seconds / first.seconds, at_most=10)
    report("1 GB: peak memory", tenfold.megabytes, at_most=60, unit=" MB")


def ordinary_session(project: Path) -> None:
    sessions = sorted((HANDOFF / "transcripts").glob("claude-*.jsonl"), key=lambda path: path.stat().st_size)
    session = sessions[len(sessions) // 2]
    bare, pause, resume = side_by_side(
        lambda: run(BARE), lambda: first_pause(project, session), lambda: run([EARMARK, "resume"]), rounds=15
    )
    report("Median session: pause, against a bare interpreter", pause.seconds / bare.seconds, at_most=12)
    report("Median session: resume, against a bare interpreter", resume.seconds / bare.seconds, at_most=12)


def long_thread(project: Path) -> None:
    threads = Project(project)
    for name, snapshots in (("short", 1), ("long", 1000)):
        for turn in range(snapshots):
            if turn % 20 == 0:
                session = start("claude", project)
            session.prompt(f"Add the report for region {turn}, with its totals.").edit(
                f"reports/region_{turn}.py"
            )
            session.run("pytest", f"{turn + 1} passed").reply(
                f"Region {turn} has its report, and the tests pass."
            )
            threads.pause(name, transcript=session.path)
    long, short = side_by_side(
        lambda: run([EARMARK, "resume", "long"]), lambda: run([EARMARK, "resume", "short"])
    )
    report("Resume of 1,000 snapshots, against one", long.seconds / short.seconds, at_most=3)


def grown(project: Path, megabytes: float) -> Path:
    path = project.with_name(f"{megabytes}.jsonl")
    subprocess.run([sys.executable, "-B", HANDOFF / "grow.py", str(megabytes), path], check=True)
    return path


def first_pause(project: Path, transcript: Path) -> Cost:
    shutil.rmtree(project / ".git" / "earmark", ignore_errors=True)
    return run([EARMARK, "pause", "--transcript", transcript], folder=project)


def one_more_turn(project: Path, transcript: Path) -> Cost:
    with transcript.open("a", encoding="utf-8") as file:
        for role, text in (
            ("user", "Now add the next report."),
            ("assistant", "I added it, and the tests pass."),
        ):
            number = next(_turns)
            message = {"role": role, "content": [{"type": "text", "text": text}]}
            record = {
                "type": role,
                "uuid": f"extra-{number}",
                "parentUuid": f"extra-{number - 1}",
                "message": message,
            }
            print(json.dumps(record | {"timestamp": "2026-02-01T00:00:00.000Z"}), file=file)
    return run([EARMARK, "pause", "--transcript", transcript], folder=project)
