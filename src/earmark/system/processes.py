"""Finding, starting and stopping other processes."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

_SECONDS_TO_STOP = 10
_CLOCK_ERROR_SECONDS = 2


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


def created(pid: int) -> float:
    """Return when a process began, or 0 if none runs under that id. It tells apart two that had the same."""
    import psutil

    try:
        process = psutil.Process(pid)
        return 0 if process.status() == psutil.STATUS_ZOMBIE else float(process.create_time())
    except psutil.Error:
        return 0


def is_running(pid: int, since: float) -> bool:
    """Return whether the process that `created` gave this time for is still there."""
    return bool(since) and abs(created(pid) - since) < _CLOCK_ERROR_SECONDS


def was_running_at(pid: int, moment: float) -> bool:
    """Return whether the process that has this id now was running at that time already."""
    return 0 < created(pid) <= moment + _CLOCK_ERROR_SECONDS


def stop_group_of(pid: int, since: float) -> None:
    """Do as `stop_group` does, to a process that another one started."""
    with suppress(ProcessLookupError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
            return
        os.killpg(pid, signal.SIGTERM)
        deadline = time.monotonic() + _SECONDS_TO_STOP
        while is_running(pid, since):
            if time.monotonic() > deadline:
                os.killpg(pid, signal.SIGKILL)
                return
            time.sleep(0.05)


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
