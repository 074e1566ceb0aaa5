"""Finding, starting and stopping other processes."""

import os
import signal
import subprocess
import sys
from pathlib import Path

_SECONDS_TO_STOP = 10


def find_program(name: str) -> str | None:
    """Return the program's path, looking only in the absolute folders on `PATH`.

    On Windows, `shutil.which` looks in the current folder first, whose files may have come with a clone.
    """
    extensions = [".exe", ".cmd", ".bat"] if sys.platform == "win32" else [""]
    for folder in filter(os.path.isabs, os.get_exec_path()):
        for extension in extensions:
            path = os.path.join(folder, name + extension)
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return path
    return None


def detach(
    module: str, *arguments: str, folder: Path | None = None, stdin: bytes = b""
) -> subprocess.Popen[bytes]:
    """Run one of earmark's modules in a process that outlives this one and shares none of its streams.

    `stdin` must fit in a pipe, or this waits for the child to read it.
    """
    windows_flags = 0
    if sys.platform == "win32":
        windows_flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    child = subprocess.Popen(
        # -P keeps the project's own modules off the import path.
        [sys.executable, "-P", "-m", module, *arguments],
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=windows_flags,
    )
    assert child.stdin
    with child.stdin:
        child.stdin.write(stdin)
    return child


def stop_group(process: subprocess.Popen[bytes]) -> None:
    """Stop a process that was started with `start_new_session`, and the commands that it is running."""
    if process.poll() is not None:
        return
    if sys.platform == "win32":
        process.terminate()
    else:
        os.killpg(process.pid, signal.SIGTERM)
        try:
            process.wait(_SECONDS_TO_STOP)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
