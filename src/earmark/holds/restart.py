"""Keeping a waiter running for each wake. Every command and hook checks, so this imports next to nothing."""

import os

from earmark.system import paths
from earmark.system.locks import is_locked

_started: set[str] = set()
"""The permission files whose waiters this process started. They may not have their locks yet."""


def wakes_folder() -> str:
    return os.path.join(paths.data_folder(), "wakes")


def lock_of(permission_file: str) -> str:
    """Return the path of the lock that a wake's waiter holds for as long as it runs."""
    # Not `.lock`: a waiter of earmark 0.1.0 holds that, yet cannot run the wake after an upgrade.
    return permission_file.removesuffix(".json") + ".waiter"


def restart_waiters() -> None:
    """Start a waiter for each wake that has lost its own, as at a reboot."""
    folder = wakes_folder()
    try:
        for name in os.listdir(folder):
            file = os.path.join(folder, name)
            if name.endswith(".json") and file not in _started and not is_locked(lock_of(file)):
                start_waiter(file)
    except OSError:
        pass  # Most often there has never been a wake. Otherwise the next command tries again.


def start_waiter(permission_file: str) -> None:
    """Start the process that runs the wake. A second one for the same wake exits at once."""
    from pathlib import Path

    from earmark.system.processes import detach

    detach("earmark.holds.waiter", permission_file, folder=Path(wakes_folder()))
    _started.add(permission_file)
