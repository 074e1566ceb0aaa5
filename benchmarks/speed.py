"""Pause, resume and brief: on a huge session, an ordinary one, and a long thread."""

import json
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

from benchmarks.timing import (
    BARE,
    EARMARK,
    SHARED,
    Cost,
    erase_store,
    milliseconds,
    report,
    run,
    scratch,
    side_by_side,
)
from earmark import Project
from tests.transcripts import start

HANDOFF = SHARED / "handoff"
PEER = Path(sys.executable).with_name("claude-handoff")
LOOP = "import json, sys\nfor line in open(sys.argv[1], 'rb'): json.loads(line)"
EVENTS_ONLY = """
import pathlib, sys
import earmark.cli.main, earmark.cli.commands.brief
from earmark import agents
from earmark.model.sessions import Cursor
from earmark.sessions.find import transcript_in
transcript = transcript_in(pathlib.Path(sys.argv[1]))
for _ in agents.reader(transcript.agent).read_events(transcript, Cursor(), print): pass
"""
LIBRARIES = "import click, filelock, hashlib, msgspec, pathlib, subprocess"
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
    loop, events, peer, brief, first = side_by_side(
        lambda: run([sys.executable, "-c", LOOP, huge]),
        lambda: run([sys.executable, "-c", EVENTS_ONLY, huge]),
        lambda: run([PEER, huge, "-o", "-", "--fit", "1500"]),
        lambda: run([EARMARK, "brief", "--transcript", huge]),
        lambda: first_pause(project, huge),
        rounds=5,
    )
    print(f"  100 MB: claude-handoff takes {milliseconds(peer)}, and a json.loads loop {milliseconds(loop)}")
    report(
        f"Only starting and reading its events ({milliseconds(events)}), speed against claude-handoff",
        peer.seconds / events.seconds,
    )
    report(f"brief ({milliseconds(brief)}), speed against claude-handoff", peer.seconds / brief.seconds)
    report(f"First pause ({milliseconds(first)}), speed against claude-handoff", peer.seconds / first.seconds)
    report("Peak memory of either", max(first.megabytes, brief.megabytes), unit=" MB")

    other = project.with_name("other")
    shutil.copytree(project, other, ignore=shutil.ignore_patterns("earmark"))
    first_pause(other, tiny)
    again, small = side_by_side(lambda: one_more_turn(project, huge), lambda: one_more_turn(other, tiny))
    report(
        f"Pause after one more turn ({milliseconds(again)}), against a tiny session",
        again.seconds / small.seconds,
    )

    giant = grown(project, 1000)
    tenfold, brief = side_by_side(
        lambda: first_pause(project, giant), lambda: run([EARMARK, "brief", "--transcript", giant]), rounds=1
    )
    report("1 GB: first pause, against 100 MB", tenfold.seconds / first.seconds)
    report("1 GB: peak memory of a first pause", tenfold.megabytes, unit=" MB")
    report("1 GB: peak memory of brief", brief.megabytes, unit=" MB")


def ordinary_session(project: Path) -> None:
    sessions = sorted((HANDOFF / "transcripts").glob("claude-*.jsonl"), key=lambda path: path.stat().st_size)
    session = sessions[len(sessions) // 2]
    bare, libraries, pause, resume = side_by_side(
        lambda: run(BARE),
        lambda: run([sys.executable, "-c", LIBRARIES]),
        lambda: first_pause(project, session),
        lambda: run([EARMARK, "resume"]),
        rounds=15,
    )
    report(
        "Only importing the libraries that a pause needs, in bare starts", libraries.seconds / bare.seconds
    )
    report(
        f"Median session: first pause ({milliseconds(pause)}), in bare starts", pause.seconds / bare.seconds
    )
    report(f"Median session: resume ({milliseconds(resume)}), in bare starts", resume.seconds / bare.seconds)


def long_thread(project: Path) -> None:
    threads = Project(project)
    for name, snapshots in (("short", 50), ("long", 500)):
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
    report(f"Resume with 500 snapshots ({milliseconds(long)}), against 50", long.seconds / short.seconds)


def grown(project: Path, megabytes: float) -> Path:
    path = project.with_name(f"{megabytes}.jsonl")
    subprocess.run([sys.executable, "-B", HANDOFF / "grow.py", str(megabytes), path], check=True)
    return path


def first_pause(project: Path, transcript: Path) -> Cost:
    erase_store(project)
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
