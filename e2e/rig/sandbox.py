"""Network and process namespaces that last for one test."""

import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

PATIENCE = 180
"""Seconds. Only a hang should take this long, even on a busy machine."""


class Sandbox:
    """Its only network is loopback, on which `listener` waits for the model's requests."""

    def __init__(self):
        self._line, theirs = socket.socketpair()
        as_root = ["--map-root-user"] if os.geteuid() else []
        keeper = [sys.executable, Path(__file__).with_name("keeper.py"), str(theirs.fileno())]
        with theirs:
            self._process = subprocess.Popen(
                ["unshare", *as_root, "--net", "--pid", "--mount-proc", "--kill-child", *keeper],
                pass_fds=[theirs.fileno()],
                env={"PATH": os.environ["PATH"]},
            )
        _, handed, _, _ = socket.recv_fds(self._line, 16, 1)
        assert handed, "The sandbox did not start: this user must be allowed to make namespaces"
        self.listener = socket.socket(fileno=handed[0])

    def run(self, command, *, folder, environment, stdin=""):
        spaces = f"/proc/{self._process.pid}/ns"
        enter = [f"--net={spaces}/net", f"--mount={spaces}/mnt", f"--pid={spaces}/pid_for_children"]
        if os.geteuid():
            enter += [f"--user={spaces}/user", "--preserve-credentials"]
        settings = [f"{name}={value}" for name, value in environment.items()]
        inside = [
            "env",
            "-i",
            "-C",
            folder,
            *settings,
            "timeout",
            "--foreground",
            "-k",
            5,
            PATIENCE,
            *command,
        ]
        # Files rather than pipes, which a daemon that the command leaves behind would hold open.
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            done = subprocess.run(
                ["nsenter", *enter, *map(str, inside)], input=stdin.encode(), stdout=out, stderr=err
            )
            return subprocess.CompletedProcess(command, done.returncode, _text(out), _text(err))

    def processes(self):
        """The command line of each process in the sandbox, by its id there."""
        found = {}
        for entry in Path(f"/proc/{self._process.pid}/root/proc").glob("[0-9]*"):
            try:
                found[int(entry.name)] = (entry / "cmdline").read_text(errors="replace").split("\0")[:-1]
            except OSError:
                continue  # It has just ended.
        return found

    def close(self):
        self._line.close()
        self._process.wait()


def _text(file):
    file.seek(0)
    return file.read().decode(errors="replace")
