"""Reading a long transcript in a second process, while this one captures what has been read.

Whenever the reader is well ahead, it does some of capture's work, so that neither waits for the other.
"""

import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import BinaryIO

from msgspec import json, msgpack

from earmark.capture.foresight import Batch, foresee
from earmark.capture.statements import Foreseen
from earmark.model.errors import EarmarkError, Warn
from earmark.model.events import Event
from earmark.model.limits import MIB
from earmark.model.sessions import Cursor

if sys.platform == "linux":
    import fcntl
    import termios

Read = Callable[[Warn], Iterator[Batch]]
_WELL_AHEAD = 60_000
"""Bytes that wait in the pipe: a batch or two, and less than a pipe holds by default."""


def can_read_ahead() -> bool:
    """Forking is safe only on Linux, and only without threads, which the MCP server and the browser have."""
    return sys.platform == "linux" and threading.active_count() == 1 and len(os.sched_getaffinity(0)) > 1


def read_ahead(read: Read, cursor: Cursor, warn: Warn) -> Iterator[Batch]:
    """As `read(warn)`: the same batches, warnings and errors, and the same move of its cursor."""
    ours, theirs = os.pipe()
    with suppress(OSError):
        fcntl.fcntl(ours, fcntl.F_SETPIPE_SZ, MIB)
    if not (child := os.fork()):
        os.close(ours)
        with suppress(BaseException), open(theirs, "wb") as pipe:
            _send(read, cursor, pipe)
        os._exit(0)
    os.close(theirs)
    try:
        with open(ours, "rb") as pipe:
            yield from _receive(cursor, warn, pipe)
    finally:
        # With the pipe closed, the child ends at its next write.
        os.waitpid(child, 0)


def _send(read: Read, cursor: Cursor, pipe: BinaryIO) -> None:
    def send(kind: str, content: object) -> None:
        pickle.dump((kind, content), pipe)
        pipe.flush()

    try:
        for batch in read(lambda warning: send("warning", warning)):
            foresee(batch, has_time=lambda: _unread(pipe) > _WELL_AHEAD)
            # Events go as they are stored: MessagePack would drop a time's zone.
            send("batch", (cursor.offset, json.encode(batch.events), msgpack.encode(batch.foreseen)))
        send("end", cursor)
    except EarmarkError as error:
        send("refusal", (error.cause, error.way_out))
    except Exception as error:
        send("error", error)


def _unread(pipe: BinaryIO) -> int:
    return int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), sys.byteorder)


def _receive(cursor: Cursor, warn: Warn, pipe: BinaryIO) -> Iterator[Batch]:
    events, foreseen = json.Decoder(list[Event]), msgpack.Decoder(Foreseen)
    while True:
        try:
            kind, content = pickle.load(pipe)
        except (EOFError, pickle.UnpicklingError) as error:
            raise EarmarkError(
                "The process that read the transcript ended early", way_out="Try again"
            ) from error
        if kind == "batch":
            cursor.offset = content[0]
            yield Batch(events.decode(content[1]), foreseen.decode(content[2]))
        elif kind == "warning":
            warn(content)
        elif kind == "end":
            cursor.offset, cursor.mark, cursor.state = content.offset, content.mark, content.state
            return
        else:
            raise EarmarkError(content[0], way_out=content[1]) if kind == "refusal" else content
