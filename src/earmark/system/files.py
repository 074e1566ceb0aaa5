"""Writes that survive a crash, and locks that die with their holder."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

TEMPORARY = ".earmark-tmp"


def write_atomic(path: Path, data: bytes, *, mode: int = 0o600, durable: bool = True) -> None:
    """Replace the file with `data`, or leave it as it was. A cache need not be `durable`."""
    make_folder(path.parent, private=not mode & 0o077, durable=durable)
    temporary = path.with_name(f".{os.urandom(6).hex()}{TEMPORARY}")
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        os.replace(temporary, path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise
    if durable:
        sync_folder(path.parent)


def make_folder(path: Path, *, private: bool = True, durable: bool = True) -> None:
    if not path.is_dir():
        make_folder(path.parent, private=private, durable=durable)
        path.mkdir(0o700 if private else 0o777, exist_ok=True)
        if durable:
            sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    """A new name is on disk only once its folder is. Windows cannot open a folder, and has no need."""
    if sys.platform != "win32":
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold the system's lock on a file; without `wait`, raise `BlockingIOError` if another has it.

    The kernel frees it when the holder dies, so there is no stale lock and no process id to trust.
    """
    make_folder(path.parent)
    if sys.platform == "win32":
        from filelock import FileLock, Timeout

        lock = FileLock(path, blocking=wait)
        try:
            lock.acquire()
        except Timeout as error:
            raise BlockingIOError(str(path)) from error
        try:
            yield
        finally:
            lock.release()
    else:
        # Importing filelock takes longer than the rest of a pause.
        import fcntl

        with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            try:
                yield
            finally:
                # Closing is not enough while a forked child has the file too.
                fcntl.flock(file, fcntl.LOCK_UN)
