"""Running the git program."""

import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from earmark.system import processes

# Set while a git hook runs; they would point every call at that hook's repository.
_REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


def run_git(
    folder: Path, *arguments: str, stdin: bytes = b"", timeout: float | None = None, **variables: str
) -> subprocess.CompletedProcess[bytes]:
    """Run git in `folder`, with these extra environment `variables`, and capture its output."""
    return subprocess.run(
        _command(folder, arguments),
        input=stdin,
        capture_output=True,
        timeout=timeout,
        env=_environment() | variables,
        check=False,
    )


@contextmanager
def running_git(folder: Path, *arguments: str, **variables: str) -> Iterator[subprocess.Popen[bytes]]:
    """Start git with its output piped, and stop it if it is still running when the block ends."""
    with subprocess.Popen(
        _command(folder, arguments),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=_environment() | variables,
    ) as git:
        try:
            yield git
        finally:
            git.kill()


def ask_git(folder: Path, *arguments: str) -> str | None:
    """Return what a git query prints, or None if it fails or git is not installed."""
    with asking_git(folder, *arguments) as answer:
        return answer()


@contextmanager
def asking_git(folder: Path, *arguments: str) -> Iterator[Callable[[], str | None]]:
    """Start a git query, and yield a function that waits for its output. An unread query is stopped."""
    if not find_git():
        yield lambda: None
        return

    def answer() -> str | None:
        printed, _ = git.communicate()
        return None if git.returncode else printed.decode(errors="replace").rstrip("\n")

    with running_git(folder, *arguments) as git:
        yield answer


def find_git() -> str | None:
    """Return the path of the git program, if it is installed."""
    return _find_git_on(os.environ.get("PATH"))


@cache
def _find_git_on(search_path: str | None) -> str | None:
    """Look for git once for each value of `PATH`, which is the key of the cache."""
    return processes.find_program("git")


def _command(folder: Path, arguments: tuple[str, ...]) -> list[str]:
    if not (git := find_git()):
        raise FileNotFoundError("git is not on the PATH")
    return [git, "-C", str(folder), "-c", "core.fsmonitor=false", *arguments]


def _environment() -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in _REDIRECTS}
    return inherited | {"GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
