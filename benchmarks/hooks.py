"""What a hook adds to a turn, against a bare interpreter's start."""

import json
import time
from collections.abc import Callable
from functools import partial

from benchmarks.timing import BARE, EARMARK, Cost, report, run, scratch, side_by_side
from earmark.agents import hooking
from earmark.config import user_file
from earmark.project import Project
from earmark.sessions import state
from earmark.sessions.save import save_session
from earmark.system import hook_log
from tests.transcripts import Builder, start

ROUNDS = 21
PER_TURN = (hooking.PROMPT, hooking.STEP, hooking.STOP)


def main() -> None:
    for agent, megabytes in (
        ("claude", 0),
        ("claude", 100),
        ("codex", 0),
        ("gemini", 0),
        ("gemini", 100),
        ("opencode", 0),
    ):
        with scratch() as project:
            user_file().parent.mkdir(parents=True)
            user_file().write_text('ignore = ["~/private"]\n')
            session = start(agent, project).prompt("Round VAT per line. Never edit the migrations.")
            for _ in range(megabytes * 10):
                session.run("pytest", "a line of output\n" * 6000)
            session.reply("Done.")
            save_session(Project(project), session.transcript, "checkpoint")
            size = f"{session.path.stat().st_size / 1e6:.0f} MB" if megabytes else "short"

            events = [event for event, moment in hooking.hooks_of(agent).events.items() if moment in PER_TURN]
            hooks = [_hook(session, event) for event in events]
            for hook in hooks:
                hook()
            time.sleep(3)  # The first turn detaches a checkpoint.
            bare, *costs = side_by_side(partial(run, BARE), *hooks, rounds=ROUNDS)
            assert not hook_log.last_error(agent) and state.read(session.key).watched
            for event, cost in zip(events, costs, strict=True):
                report(
                    f"idle {agent} {event}, {size} transcript / bare", cost.seconds / bare.seconds, at_most=3
                )

            if (agent, megabytes) == ("claude", 0):
                busy = {
                    source: _hook(session, "SessionStart", source=source) for source in ("startup", "compact")
                }
                bare, *costs = side_by_side(partial(run, BARE), *busy.values())
                for source, cost in zip(busy, costs, strict=True):
                    report(f"{agent} SessionStart ({source}) / bare", cost.seconds / bare.seconds)


def _hook(session: Builder, event: str, **fields: str) -> Callable[[], Cost]:
    payload = {
        "session_id": session.id,
        "transcript_path": str(session.path),
        "cwd": session.cwd,
        "prompt": "Go on.",
    }
    return partial(run, [EARMARK, "hook", session.agent, event], stdin=json.dumps(payload | fields).encode())
