"""A detached process that sleeps until one wake is due. It imports little until then, to stay small."""

import json
import sys
import time
from contextlib import suppress
from pathlib import Path

from earmark.holds.restart import lock_of
from earmark.system import files

# One long sleep would not count the time that the machine is suspended, or notice a cancellation.
_CHECK_EVERY_SECONDS = 1.0
_TRY_EVERY_SECONDS = 5.0
_LOCK_TRIES = 3


def run(permission_file: Path) -> None:
    """Run the wake whenever it is due, until it is over or cancelled. Leave if it has another waiter."""
    lock = Path(lock_of(str(permission_file)))
    for _ in range(_LOCK_TRIES):
        try:
            with files.locked(lock, wait=False):
                _wake_until_over(permission_file)
        except BlockingIOError:
            time.sleep(0.02)  # A command that checks on the waiters holds the lock for a moment.
        else:
            with suppress(OSError):
                lock.unlink()
            return


def sleep_until_due(permission_file: Path) -> bool:
    """Return True once the wake is due, or False if it is over or cancelled."""
    while True:
        try:
            due = json.loads(permission_file.read_bytes())["due"]
        except FileNotFoundError:
            return False
        seconds_left = due - time.time()
        if seconds_left <= 0:
            return True
        time.sleep(min(seconds_left, _CHECK_EVERY_SECONDS))


def _wake_until_over(permission_file: Path) -> None:
    while sleep_until_due(permission_file):
        from earmark.holds.wake import wake_due

        wake_due(only={permission_file.stem})
        if permission_file.exists():  # A wake that has to wait stays due.
            time.sleep(_TRY_EVERY_SECONDS)


if __name__ == "__main__":
    run(Path(sys.argv[1]))
