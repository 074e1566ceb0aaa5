"""A stand-in for an agent's program. It notes how it was started, and writes a session as told."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

# A stand-in imports this module each time it starts, so it does without `tests.support` and pytest.
ROOT = Path(__file__).parent.parent
AGENTS = ("claude", "codex")


class StandIn:
    """Installs one for Claude Code and one for Codex, as the only agents on the PATH."""

    def __init__(self, folder, monkeypatch):
        self.folder = folder
        folder.mkdir()
        (folder / "git").symlink_to(shutil.which("git"))
        for agent in AGENTS:
            self._program(agent, f"from tests.stand_in import act; act({agent!r}, {str(folder)!r})")
        monkeypatch.setenv("PATH", str(folder))
        self.will("reply")

    def will(self, behaviour, only=None):
        """`reply`, `ask`, `say nothing`, `fail`, `refuse to reopen`, `hang`, `limit`, or `limit for 3 hours`.

        A behaviour may begin with `edit and`.
        """
        for agent in [only] if only else AGENTS:
            (self.folder / f"{agent}-behaviour").write_text(behaviour)

    def set_clock(self, time):
        """Have them write their sessions at this time, for a test that has moved its own clock."""
        (self.folder / "clock").write_text(time.isoformat())

    @property
    def runs(self):
        return list(map(json.loads, self._lines("runs")))

    def _lines(self, name):
        path = self.folder / name
        return path.read_text().splitlines() if path.exists() else []

    def _program(self, name, code):
        path = self.folder / name
        path.write_text(f"#!{sys.executable}\nimport sys; sys.path.insert(0, {str(ROOT)!r})\n{code}\n")
        path.chmod(0o755)


def act(agent, folder):
    from tests.transcripts import start

    arguments, behaviour = sys.argv[1:], Path(folder, f"{agent}-behaviour").read_text()
    headless = "--print" in arguments or "exec" in arguments
    prompt = sys.stdin.read() if headless else arguments[-1] if "--" in arguments else ""
    run = {
        "agent": agent,
        "arguments": arguments,
        "prompt": prompt,
        "folder": os.getcwd(),
        "pid": os.getpid(),
    }
    with Path(folder, "runs").open("a") as runs:
        print(json.dumps(run | {"environment": dict(os.environ)}), file=runs)
    if behaviour == "fail":
        sys.exit("Not logged in")
    if behaviour == "refuse to reopen" and {"--resume", "resume"} & set(arguments):
        sys.exit("The session is in use")
    if prompt:
        clock = Path(folder, "clock")
        now = datetime.fromisoformat(clock.read_text()) if clock.exists() else datetime.now(UTC)
        branch = subprocess.check_output(["git", "branch", "--show-current"], text=True).strip()
        session = start(agent, os.getcwd(), at=now, branch=branch, headless=headless).prompt(prompt)
        if behaviour.startswith("edit and "):
            session.edit(f"{agent}.py")
            behaviour = behaviour.removeprefix("edit and ")
        if behaviour == "say nothing":
            return
        if behaviour == "hang":
            time.sleep(60)
        if behaviour.startswith("limit"):
            hours = re.search(r"\d+", behaviour)
            session.limit(now + timedelta(hours=int(hours[0])) if hours else None)
            sys.exit(1)
        session.edit("credit.py").reply("Credit notes now round per line.")
        if behaviour == "ask":
            session.reply("Shall I round refunds too?")
    print("Credit notes now round per line. DB_PASSWORD=hunter2")


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
