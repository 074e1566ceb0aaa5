"""Looking for a word in every byte under a folder, and killing the command that erases it."""

import gzip
import os
import signal
import sqlite3
import subprocess
from contextlib import closing
from itertools import count
from pathlib import Path

from tests.stress.processes import Child, World, preload, sample

WORD = "Quokkaberry"


def traces(folder, word=WORD):
    """Return what has the word: in its name, its bytes, its gzip data, its git objects or its tables.

    The agents' own transcripts are left out.
    """
    data = Path.home() / ".local/share/earmark"
    found = []
    for path in sorted(folder.rglob("*")):
        if not path.is_relative_to(Path.home()) or path.is_relative_to(data):
            text = path.name.encode() + b"\n" + _unpacked(path)
            if word.lower().encode() in text.lower():
                found.append(str(path.relative_to(folder)))
    return found


def kills(command, folder, spare, size):
    """Run the command from the same start each time, and yield the number of the write that it died at."""
    preload()
    world = World(folder, spare / "copy")
    with (spare / "writes").open("w", buffering=1) as log:
        assert Child(command, before_write=lambda name, _: print(name, file=log)).wait().code == 0
    for point in sample(range(len((spare / "writes").read_text().split())), size):
        world.restore()
        writes = count()

        def kill(name, _, point=point, writes=writes):
            if next(writes) == point:
                os.kill(os.getpid(), signal.SIGKILL)

        Child(command, before_write=kill).wait()
        yield point


def _unpacked(path):
    if path.is_dir():
        if not ((path / "objects").is_dir() and (path / "HEAD").is_file()):
            return b""
        command = ["git", f"--git-dir={path}", "cat-file", "--batch-all-objects", "--batch"]
        # A copy of a repository with no ref has no `refs` folder, and git would refuse it.
        (path / "refs").mkdir(exist_ok=True)
        return subprocess.run(command, capture_output=True, check=True).stdout
    data = path.read_bytes()
    if path.suffix == ".gz":
        return gzip.decompress(data)
    if path.suffix == ".sqlite":
        with closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as database:
            tables = database.execute("SELECT name FROM sqlite_master WHERE rootpage AND type = 'table'")
            rows = [database.execute(f"SELECT * FROM {name}").fetchall() for (name,) in tables.fetchall()]
        return data + repr(rows).encode()
    return data
