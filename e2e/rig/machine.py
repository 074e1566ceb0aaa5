"""A user's machine in small: a home, a project, the clients and the model that they talk to."""

import json
import shutil
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

from e2e.rig.clients import CLIENTS
from e2e.rig.model import Model
from e2e.rig.packages import node_program
from e2e.rig.sandbox import PATIENCE, Sandbox
from e2e.rig.terminal import Terminal

EARMARK = Path(sys.executable).with_name("earmark")


class Rig:
    def __init__(self, folder, programs, caches):
        self.home, self.project, self.bin = folder / "home", folder / "shop", folder / "bin"
        for made in (self.home / "tmp", self.project, self.bin):
            made.mkdir(parents=True)
        # Linked one by one, since their folders may hold an agent that is not under test.
        for program in (EARMARK, node_program(programs.parents[1]), *map(shutil.which, ("git", "tmux"))):
            (self.bin / Path(program).name).symlink_to(program)
        self.sandbox = Sandbox()
        self.model = Model(self.sandbox.listener)
        self.environment = {
            "HOME": self.home,
            "TMPDIR": self.home / "tmp",
            "PATH": f"{self.bin}:{programs}:/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "GIT_CONFIG_NOSYSTEM": "1",
            "NODE_COMPILE_CACHE": caches,
        }
        for name in CLIENTS:
            self.environment |= self.client(name).set_up(self.model.url)
        (self.home / ".gitconfig").write_text("[user]\nname = dev\nemail = dev@example.com\n")
        (self.project / "vat.py").write_text("RATE = 21\n")
        self.run(["sh", "-c", "git init -qb main && git add . && git commit -qm 'Start the shop'"])

    def client(self, name):
        return CLIENTS[name](self)

    def run(self, command, *, stdin="", code=0, **environment):
        """Run a program in the project, inside the sandbox. With `code=None` any exit status will do."""
        done = self.sandbox.run(
            command, folder=self.project, environment=self.environment | environment, stdin=stdin
        )
        assert code in (None, done.returncode), (
            f"{command} gave {done.returncode}\n{done.stdout}{done.stderr}"
        )
        return done

    def earmark(self, *arguments, **options):
        return self.run([EARMARK, *arguments], **options)

    def pause_turn(self, thread, prompt, reply):
        """Save one made-up turn of Claude Code on the thread. It runs no client, and leaves no transcript."""
        session = {
            "sessionId": "made-up",
            "cwd": str(self.project),
            "timestamp": datetime.now(UTC).isoformat(),
        }
        asked = {"role": "user", "content": prompt}
        answered = {
            "role": "assistant",
            "content": [{"type": "text", "text": reply}],
            "stop_reason": "end_turn",
        }
        records = [
            {"type": "user", "uuid": "1", "parentUuid": None, "message": asked},
            {"type": "assistant", "uuid": "2", "parentUuid": "1", "message": answered},
        ]
        file = self.home / "made-up.jsonl"
        file.write_text("".join(json.dumps(record | session) + "\n" for record in records))
        self.earmark("pause", thread, "--transcript", file)
        file.unlink()

    def brief(self, thread):
        """Return the JSON of the thread's brief."""
        return json.loads(self.earmark("brief", thread, "--json").stdout)

    def configure(self, settings):
        """Write earmark's config file."""
        file = self.home / ".config/earmark/config.toml"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(settings)

    def terminal(self, *command):
        return Terminal(self, command)

    def settle(self):
        """Wait for the hooks that are still running, and the checkpoints that they detached."""

        def busy():
            lines = map(" ".join, self.sandbox.processes().values())
            return [line for line in lines if "earmark hook " in line or "earmark.hooks" in line]

        # One look can miss both a hook that is just ending and the checkpoint that it has just started.
        self.wait_until(lambda: not busy() and not busy(), lambda: f"the end of {busy()}")

    def wait_for_transcript(self, words):
        """Wait until earmark can read the words. A client may show them before it has written them."""
        self.wait_until(lambda: words in self.earmark("brief", code=None).stdout, lambda: f"{words!r} saved")

    def wait_until(self, condition, awaited=lambda: "a condition"):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"Waited in vain for {awaited()}"
            time.sleep(0.2)

    def close(self):
        self.sandbox.close()
        self.model.close()
