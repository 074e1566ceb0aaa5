"""Running the git program."""

import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from earmark.system import processes

# Set while a git hook runs; they would point every call at that hook's repository.
_REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


def run_git(
    folder: Path, *arguments: str, stdin: bytes = b"", timeout: float | None = None, **variables: str
) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        _command(folder, arguments),
        input=stdin,
        capture_output=True,
        timeout=timeout,
        env=_environment() | variables,
        check=False,
    )


def ask_git(folder: Path, *arguments: str) -> str | None:
    """What a query prints, or None if it fails or git is not installed."""
    with asking_git(folder, *arguments) as answer:
        return answer()


@contextmanager
def asking_git(folder: Path, *arguments: str) -> Iterator[Callable[[], str | None]]:
    """As `ask_git`, but the caller can work meanwhile, and need not wait for the answer at all."""
    quiet = subprocess.DEVNULL
    try:
        git = subprocess.Popen(
            _command(folder, arguments), stdin=quiet, stdout=subprocess.PIPE, stderr=quiet, env=_environment()
        )
    except FileNotFoundError:
        git = None
    if not git:
        yield lambda: None
        return

    def answer() -> str | None:
        printed, _ = git.communicate()
        return None if git.returncode else printed.decode(errors="replace").rstrip("\n")

    with git:
        try:
            yield answer
        finally:
            git.kill()


def _command(folder: Path, arguments: tuple[str, ...]) -> list[str]:
    if not (git := processes.find_program("git")):
        raise FileNotFoundError("git is not on the PATH")
    return [git, "-C", str(folder), "-c", "core.fsmonitor=false", *arguments]


def _environment() -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in _REDIRECTS}
    return inherited | {"GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
