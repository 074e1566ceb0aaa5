"""What a hook adds to a turn, against a bare interpreter's start."""

import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.timing import BARE, EARMARK, Cost, report, run, scratch, side_by_side
from earmark.agents import hooking
from earmark.config import user_file
from earmark.project import Project
from earmark.sessions import state
from earmark.sessions.save import save_session
from earmark.system import hook_log
from tests.transcripts import Builder, start

ROUNDS = 21
PER_TURN = (hooking.PROMPT, hooking.AFTER_TOOL, hooking.STOP)
TRANSCRIPT_MEGABYTES = {"claude": (0, 100), "codex": (0,), "gemini": (0, 100), "opencode": (0,)}


def main() -> None:
    for agent, sizes in TRANSCRIPT_MEGABYTES.items():
        for megabytes in sizes:
            with scratch() as folder:
                session = _saved_session(agent, folder, megabytes)
                size = f"{session.path.stat().st_size / 1e6:.0f} MB" if megabytes else "short"
                _time_idle_turns(session, size)
                if (agent, megabytes) == ("claude", 0):
                    _time_starts(session)


def _saved_session(agent: str, folder: Path, megabytes: int) -> Builder:
    user_file().parent.mkdir(parents=True)
    user_file().write_text('ignore = ["~/private"]\n')
    session = start(agent, folder).prompt("Round VAT per line. Never edit the migrations.")
    for _ in range(megabytes * 10):
        session.run("pytest", "a line of output\n" * 6000)
    session.reply("Done.")
    save_session(Project(folder), session.transcript, "checkpoint")
    return session


def _time_idle_turns(session: Builder, size: str) -> None:
    agent = session.agent
    events = [event for event, moment in hooking.hooks_of(agent).events.items() if moment in PER_TURN]
    hooks = [_hook_runner(session, event) for event in events]
    for hook in hooks:
        hook()
    time.sleep(3)  # The first turn detaches a checkpoint.
    bare, *costs = side_by_side(partial(run, BARE), *hooks, rounds=ROUNDS)
    assert not hook_log.last_error(agent)
    assert state.read(session.key).watched_files
    for event, cost in zip(events, costs, strict=True):
        report(f"idle {agent} {event}, {size} transcript / bare", cost.seconds / bare.seconds)


def _time_starts(session: Builder) -> None:
    sources = ("startup", "compact")
    hooks = [_hook_runner(session, "SessionStart", source=source) for source in sources]
    bare, *costs = side_by_side(partial(run, BARE), *hooks)
    for source, cost in zip(sources, costs, strict=True):
        report(f"{session.agent} SessionStart ({source}) / bare", cost.seconds / bare.seconds)


def _hook_runner(session: Builder, event: str, **fields: str) -> Callable[[], Cost]:
    """Return a function that runs the hook as a process."""
    payload = {
        "session_id": session.id,
        "transcript_path": str(session.path),
        "cwd": session.cwd,
        "prompt": "Go on.",
    }
    return partial(run, [EARMARK, "hook", session.agent, event], stdin=json.dumps(payload | fields).encode())
