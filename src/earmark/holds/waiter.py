"""A detached process that sleeps until one wake is due. It imports little until then, to stay small."""

import json
import sys
import time
from contextlib import suppress
from pathlib import Path

from earmark.system import files

# One long sleep would not count the time that the machine is suspended, or notice a cancellation.
_CHECK_EVERY_SECONDS = 1.0


def wait_until_due(permission_file: Path) -> bool:
    """Return True once the wake is due, or False if it is cancelled or has another waiter."""
    # Not `.lock`: a waiter of earmark 0.1.0 holds that, yet cannot run the wake after an upgrade.
    lock = permission_file.with_suffix(".waiter")
    try:
        with files.locked(lock, wait=False):
            is_due = _sleep_until_due(permission_file)
    except BlockingIOError:
        return False
    with suppress(OSError):
        lock.unlink()
    return is_due


def _sleep_until_due(permission_file: Path) -> bool:
    while True:
        try:
            due = json.loads(permission_file.read_bytes())["due"]
        except FileNotFoundError:
            return False
        seconds_left = due - time.time()
        if seconds_left <= 0:
            return True
        time.sleep(min(seconds_left, _CHECK_EVERY_SECONDS))


def main() -> None:
    permission_file = Path(sys.argv[1])
    if wait_until_due(permission_file):
        from earmark.holds.wake import wake_due

        wake_due(only={permission_file.stem})


if __name__ == "__main__":
    main()
