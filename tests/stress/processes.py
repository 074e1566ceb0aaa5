"""Running a command in a forked process, in which the disk can fail or the process die."""

import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pkgutil import walk_packages

import pytest

import earmark

THOROUGH = bool(os.environ.get("STRESS"))
only_thorough = pytest.mark.skipif(not THOROUGH, reason="slow: `make stress` runs it")
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
WRITES = ("fsync", "replace", "rename", "unlink", "rmdir")


@dataclass
class Ended:
    code: int
    stdout: str
    stderr: str


def sample(choices, size, seed=0):
    """Return all the choices in a stress run, and otherwise a seeded sample."""
    choices = list(choices)
    return choices if THOROUGH else random.Random(seed).sample(choices, min(size, len(choices)))


def preload():
    """Import earmark, so that a child starts at once and a random moment falls in the command's own work."""
    for module in walk_packages(earmark.__path__, "earmark."):
        if not module.name.startswith(("earmark.mcp", "earmark.tui")):
            import_module(module.name)


class Child:
    """`before_write` is called with the name and arguments of each write, sync, rename and run of git."""

    def __init__(self, *commands, before_write=None, seconds=300):
        self._files = [tempfile.TemporaryFile("w+", encoding="utf-8") for _ in range(2)]  # noqa: SIM115
        self.pid = os.fork()
        if not self.pid:
            code = 70
            try:
                os.setsid()
                signal.alarm(seconds)
                sys.stdout, sys.stderr = self._files
                if before_write:
                    _watch_writes(before_write)
                code = max(map(_run, commands))
            except BaseException:
                traceback.print_exc()
            finally:
                for file in self._files:
                    file.flush()
                os._exit(code)

    def wait(self):
        code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        # A git that it started may outlive it.
        with suppress(ProcessLookupError):
            for _ in range(30):
                os.killpg(self.pid, 0)
                time.sleep(0.01)
        said = []
        for file in self._files:
            with file:
                file.seek(0)
                said.append(file.read())
        return Ended(code, *said)


def _run(command):
    from earmark.cli.main import earmark

    try:
        earmark(list(map(str, command)), prog_name="earmark")
    except SystemExit as end:
        return end.code


def _watch_writes(before_write):
    def watched(name, real):
        def call(*arguments, **options):
            if name != "run" or {"fetch", "push", "fast-import", "init"} & set(arguments[0]):
                before_write(name, arguments)
            return real(*arguments, **options)

        return call

    for name in WRITES:
        setattr(os, name, watched(name, getattr(os, name)))
    subprocess.run = watched("run", subprocess.run)


class World:
    """A folder that can be put back as it was, at the same path."""

    def __init__(self, folder, copy):
        self.folder, self.copy, self.current = folder, copy, os.getcwd()
        shutil.copytree(folder, copy, symlinks=True)

    def restore(self):
        os.chdir(self.copy)
        shutil.rmtree(self.folder)
        shutil.copytree(self.copy, self.folder, symlinks=True)
        os.chdir(self.current)
