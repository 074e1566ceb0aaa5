"""Seeing whether another process holds a lock. An idle hook asks, so this imports next to nothing."""

import sys


def is_locked(path: str) -> bool:
    """Return whether some process holds a lock on the file, which is neither created nor changed."""
    try:
        with open(path, "rb") as file:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
                msvcrt.locking(file.fileno(), msvcrt.LK_UNLCK, 1)
            else:
                import fcntl

                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except OSError as error:
        return isinstance(error, PermissionError if sys.platform == "win32" else BlockingIOError)
    return False
