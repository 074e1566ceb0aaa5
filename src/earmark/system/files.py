"""Writes that survive a crash, and locks that die with their holder."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from earmark.model.text import one_line

TEMPORARY = ".earmark-tmp"
_LOCK_POLL_SECONDS = 0.01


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
    """Create a folder and its missing parents. Only its owner can open a `private` one."""
    if not path.is_dir():
        make_folder(path.parent, private=private, durable=durable)
        path.mkdir(0o700 if private else 0o777, exist_ok=True)
        if durable:
            sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    """Flush a folder, so that a new name in it survives a crash. Windows cannot, and has no need."""
    if sys.platform != "win32":
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold a lock on a file. Without `wait`, raise `BlockingIOError` if somebody else holds it.

    The kernel frees it when the holder dies, so there is no stale lock and no process id to trust.
    """
    from filelock import FileLock, Timeout  # Slow to import, and commands that only read take no lock.

    make_folder(path.parent)
    lock = FileLock(
        path,
        mode=0o600,
        blocking=wait,
        poll_interval=_LOCK_POLL_SECONDS,
        fallback_to_soft=False,  # A soft lock would outlive a holder that was killed.
        preserve_lock_file=True,  # A process that is waiting on the file must not be left with a deleted one.
    )
    try:
        lock.acquire()
    except Timeout as error:
        raise BlockingIOError(str(path)) from error
    try:
        yield
    finally:
        lock.release()


def short_path(path: Path) -> str:
    """Return the path with `~` for the home folder."""
    home = Path(os.path.realpath(Path.home()))
    return one_line(str("~" / path.relative_to(home) if path.is_relative_to(home) else path))
