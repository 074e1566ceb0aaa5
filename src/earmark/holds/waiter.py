"""A detached process that sleeps until one wake is due. While it waits it has imported next to nothing."""

import json
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from earmark.system import files

# A long sleep stands still while the machine does, and would not notice that the consent is withdrawn.
_NAP_SECONDS = 1.0


def wait(
    consent_file: Path, now: Callable[[], float] = time.time, sleep: Callable[[float], None] = time.sleep
) -> bool:
    """True once the wake is due. False if it is cancelled, or another waiter has it."""
    lock = consent_file.with_suffix(".lock")
    with suppress(BlockingIOError), files.locked(lock, wait=False):
        try:
            while (left := json.loads(consent_file.read_bytes())["due"] - now()) > 0:
                sleep(min(left, _NAP_SECONDS))
            return True
        except FileNotFoundError:
            return False
        finally:
            with suppress(OSError):
                lock.unlink()
    return False


if __name__ == "__main__" and wait(file := Path(sys.argv[1])):
    from earmark.holds.wake import wake_due

    wake_due(only={file.stem})
