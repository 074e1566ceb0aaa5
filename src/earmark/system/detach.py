"""Starting one of earmark's modules as a process that outlives this one and holds none of its streams."""

import subprocess
import sys
from pathlib import Path


def detach(
    module: str, *arguments: str, folder: Path | None = None, stdin: bytes = b""
) -> "subprocess.Popen[bytes]":
    """`stdin` must fit in a pipe, or this waits for the child to read it."""
    child = subprocess.Popen(
        # -P keeps the project's own modules off the import path.
        [sys.executable, "-P", "-m", module, *arguments],
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0)
        | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    assert child.stdin
    with child.stdin:
        child.stdin.write(stdin)
    return child
