"""What waiting and queueing cost."""

import subprocess
import time
from pathlib import Path

import psutil

from benchmarks.timing import BARE, EARMARK, Cost, report, run, scratch, side_by_side
from earmark.holds import queue
from earmark.project import Project
from earmark.threads import names

IDLE_SECONDS = 20


def main() -> None:
    with scratch() as project:
        run([EARMARK, "pause", "short", "-m", "Orders are rounded."])
        idle, bare = side_by_side(lambda: run([EARMARK, "status"]), lambda: run(BARE))
        report("status with nothing held, to a bare interpreter", idle.seconds / bare.seconds)
        _send(project)
        _resume_with_large_queue(project)
        _waiter()


def _send(project: Path) -> None:
    """Time `send` in two projects, so that the short queue's store holds nothing of the long one."""
    crowded = project.with_name("crowded")
    subprocess.run(["git", "clone", "-q", project, crowded], check=True)
    run([EARMARK, "pause", "long", "-m", "Orders are rounded."], folder=crowded)

    def queued(folder: Path, name: str, count: int) -> None:
        project = Project(folder)
        for number in range(count):
            queue.add(project, names.named(project, name), f"Message {number}")

    def send(folder: Path, name: str) -> Cost:
        cost = run([EARMARK, "send", name, "One more"], folder=folder)
        run([EARMARK, "queue", name, "--drop", "1"], folder=folder)
        return cost

    queued(project, "short", 1)
    queued(crowded, "long", 999)
    short, long = side_by_side(lambda: send(project, "short"), lambda: send(crowded, "long"), rounds=15)
    report("send with 999 queued, to send with 1", long.seconds / short.seconds)


def _resume_with_large_queue(folder: Path) -> None:
    run([EARMARK, "pause", "large", "-m", "Orders are rounded — credit notes are next."])
    project = Project(folder)
    thread = names.named(project, "large")
    for number in range(50):
        line = f"2026-02-18 12:00:{number:02} INFO order {number} was rounded per line and saved\n"
        queue.add(project, thread, line * (1_000_000 // len(line)))
    cost = run([EARMARK, "resume", "large"])
    report("resume with 50 queued messages of 1 MB, peak memory", cost.megabytes, unit=" MB")


def _waiter() -> None:
    run([EARMARK, "pause", "short", "--for", "1d", "--wake", "--in", "codex"])
    try:
        time.sleep(2)
        home = str(Path.home())
        (waiter,) = (p for p in psutil.process_iter(["cmdline"]) if home in " ".join(p.info["cmdline"] or ()))
        before = sum(waiter.cpu_times()[:2])
        time.sleep(IDLE_SECONDS)
        share = (sum(waiter.cpu_times()[:2]) - before) / IDLE_SECONDS
        report("idle waiter, resident memory", waiter.memory_info().rss / 1e6, unit=" MB")
        report(f"idle waiter, share of one core over {IDLE_SECONDS} s", 100 * share, unit="%")
    finally:
        run([EARMARK, "wake", "--cancel"])
