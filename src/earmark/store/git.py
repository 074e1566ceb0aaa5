"""Running the git program."""

import os
import subprocess
from pathlib import Path

# Set while a git hook runs; they would point every call at that hook's repository.
_REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


def run_git(
    folder: Path, *arguments: str, stdin: bytes = b"", timeout: float | None = None, **variables: str
) -> subprocess.CompletedProcess[bytes]:
    environment = {name: value for name, value in os.environ.items() if name not in _REDIRECTS}
    return subprocess.run(
        ["git", "-C", str(folder), "-c", "core.fsmonitor=false", *arguments],
        input=stdin,
        capture_output=True,
        timeout=timeout,
        env=environment | {"GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"} | variables,
        check=False,
    )


def ask_git(folder: Path, *arguments: str) -> str | None:
    """What a query prints, or None if it fails or git is not installed."""
    try:
        done = run_git(folder, *arguments)
    except FileNotFoundError:
        return None
    return None if done.returncode else done.stdout.decode(errors="replace").rstrip("\n")
