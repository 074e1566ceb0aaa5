"""A thread's queue of messages.

Each message is one file, which moves from folder to folder as it is delivered. A move is atomic, so after a
crash every message is in exactly one stage. A message is kept as typed until it is delivered, and
redacted then.
"""

import os
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from earmark.model.errors import AmbiguityError, EarmarkError
from earmark.model.items import random_id
from earmark.model.limits import NOTES_BYTES, QUEUE_LENGTH, refuse_above
from earmark.model.text import counted, strip_control_chars
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.redact import redact
from earmark.store.store import Store
from earmark.system import files
from earmark.threads import names
from earmark.threads.describe import describe_thread

Stage = Literal["waiting", "sent", "delivered"]
"""A `sent` message was handed over but is not known to have arrived, so it is still queued."""
_QUEUED: tuple[Stage, ...] = ("waiting", "sent")
_ALL_STAGES: tuple[Stage, ...] = (*_QUEUED, "delivered")
_POSITION_DIGITS = 12


class Message(Struct, frozen=True):
    id: str
    stage: Stage
    text: str
    at: datetime
    origin: str
    """The file that it was imported from, if any."""
    typed_for: str
    """The agent that the user typed it for, if any. Only there may it attach a file or run a skill."""

    @property
    def redacted(self) -> str:
        """The text for every use but its delivery."""
        return redact(self.text)


class _StoredMessage(Struct, omit_defaults=True):
    text: str
    at: datetime
    origin: str = ""
    typed_for: str = ""


class _MessageFile(NamedTuple):
    id: str
    """`POSITION-RANDOM-THREAD`. The random part is there because a position can be used again."""
    stage: Stage

    @property
    def thread_id(self) -> str:
        return self.id.split("-", 2)[2]


def add(project: Project, thread: Thread, text: str, *, typed_for: str = "") -> int:
    """Queue a message, and return the queue's new length."""
    cleaned = clean(text)
    if not cleaned:
        raise EarmarkError("The message is empty", way_out="Say what the agent should do")
    return _append(project, thread, [_StoredMessage(cleaned, project.now(), typed_for=typed_for)])


def import_messages(
    project: Project, thread: Thread, found: Sequence[tuple[str, datetime]], origin: str
) -> None:
    """Queue texts with their times from the file `origin`, except those already queued or delivered."""
    origin = redact(strip_control_chars(origin))
    imported = [_StoredMessage(redact(clean(text)), at, origin) for text, at in found]
    with project.writing():
        existing = messages(project, thread) + delivered(project, thread)
        known = {(message.redacted, message.at) for message in existing}
        new = [message for message in imported if message.text and (message.text, message.at) not in known]
        if new:
            _append(project, thread, new)


def clean(text: str) -> str:
    """Return the text as it would be queued. Refuse one that is too long."""
    refuse_above(NOTES_BYTES, len(text.encode(errors="replace")), "The message")
    return strip_control_chars(text).strip()


def messages(project: Project, thread: Thread) -> list[Message]:
    """Return the queued messages, in order."""
    return _read(project.store, _list_files(project.store, _QUEUED, thread.ids))


def read_again(project: Project, wanted: Sequence[Message]) -> Iterator[Message]:
    """Yield these messages from their files, one at a time. One that was dropped since is left out."""
    for file in _current_files(project.store, wanted):
        yield from _read(project.store, [file])


def first_id(project: Project, thread: Thread) -> str:
    """Return the id of the message at the front of the queue, or "" if there is none."""
    return next((file.id for file in _list_files(project.store, _QUEUED, thread.ids)), "")


def last_message(project: Project, thread: Thread) -> Message | None:
    """Return the message at the back of the queue, without reading the others."""
    last_file = _list_files(project.store, _QUEUED, thread.ids)[-1:]
    return next(iter(_read(project.store, last_file)), None)


def delivered(project: Project, thread: Thread) -> list[Message]:
    """Return the messages of the last delivery."""
    return _read(project.store, _list_files(project.store, ["delivered"], thread.ids))


def length(project: Project, thread: Thread) -> int:
    # Every `send` asks, so this neither parses nor sorts the names.
    endings = tuple(f"-{thread_id}.json" for thread_id in thread.ids)
    return sum(name.endswith(endings) for stage in _QUEUED for name in _file_names(project.store, stage))


def thread_ids(project: Project, stages: Iterable[Stage] = _QUEUED) -> set[str]:
    """Return the ids of the threads that have a message in one of these stages."""
    return {file.thread_id for file in _list_files(project.store, stages)}


def choose_thread(project: Project, name: str | None, *, restoring: bool) -> Thread | None:
    """Return the thread named, else the caller's, else the only one with messages, else the active one."""
    if name is not None:
        return names.named(project, name)
    if project.caller:
        callers_thread = project.threads.of_session(project.caller.key)
        if callers_thread.name:
            return callers_thread
    ids = thread_ids(project, ["delivered"] if restoring else _QUEUED)
    # Merged threads have several ids.
    by_name = {thread.name: thread for thread in map(project.threads.by_id, ids)}
    if len(by_name) > 1:
        choices = {name: describe_thread(by_name[name], project.now()) for name in sorted(by_name)}
        raise AmbiguityError("Several threads have messages", choices)
    return next(iter(by_name.values())) if by_name else project.active


def drop(project: Project, dropped: Sequence[Message]) -> None:
    if not project.is_dry_run:
        with project.writing():
            _delete(project.store, _current_files(project.store, dropped))


def drop_numbered(project: Project, thread: Thread, numbers: Sequence[int]) -> int:
    """Drop messages by their numbers in the listing, and return how many were dropped."""
    with project.writing():
        queued = messages(project, thread)
        if missing := [number for number in numbers if not 1 <= number <= len(queued)]:
            raise EarmarkError(
                f"{thread.name} has {counted(len(queued), 'message')} queued, and none numbered {missing[0]}",
                way_out=f"Run `earmark queue {thread.name}` to see their numbers",
            )
        drop(project, [queued[number - 1] for number in numbers])
    return len(set(numbers))


def clear(project: Project, thread: Thread, stages: Iterable[Stage] = _QUEUED) -> int:
    """Drop the thread's messages in these stages, and return how many were dropped."""
    with project.writing():
        dropped = _list_files(project.store, stages, thread.ids)
        _delete(project.store, dropped)
    return len(dropped)


def restore(project: Project, thread: Thread) -> int:
    """Queue the last delivery again, ahead of what was queued since, and return its length."""
    with project.writing():
        restored = delivered(project, thread)
        _refuse_if_too_long(thread, length(project, thread) + len(restored))
        move(project, restored, "waiting")
    if any("[redacted]" in message.text for message in restored):
        project.warn("A message was redacted after its delivery. To give it whole, drop it and send it again")
    return len(restored)


def move(project: Project, moved: Sequence[Message], stage: Stage) -> None:
    """Move messages to a stage, from whichever they are in now. One that was dropped stays dropped."""
    if not moved:
        return
    with project.writing():
        store = project.store
        files.make_folder(folder(store, stage))
        for file in _current_files(store, moved):
            os.replace(_path(store, file), _path(store, _MessageFile(file.id, stage)))
        _sync_folders(store)


def redact_delivered(project: Project, thread: Thread) -> None:
    """Take the secrets out of the last delivery. Until they have arrived, messages must stay whole."""
    with project.writing():
        for file in _list_files(project.store, ["delivered"], thread.ids):
            for message in _read(project.store, [file]):
                if (text := message.redacted) != message.text:
                    stored = _StoredMessage(text, message.at, message.origin, message.typed_for)
                    project.store.write_local(f"queue/delivered/{message.id}", stored)


def folder(store: Store, stage: Stage) -> Path:
    return store.local / "queue" / stage


def _append(project: Project, thread: Thread, new: list[_StoredMessage]) -> int:
    """Write messages at the back of the queue, and return its new length."""
    with project.writing():
        store = project.store
        thread = project.threads.by_id(thread.id)
        new_length = length(project, thread) + len(new)
        _refuse_if_too_long(thread, new_length)
        # Positions are counted rather than taken from the clock, which can go back.
        taken = [name[:_POSITION_DIGITS] for stage in _ALL_STAGES for name in _file_names(store, stage)]
        last_position = int(max(filter(str.isdecimal, taken), default=0))
        for position, message in enumerate(new, last_position + 1):
            message_id = f"{position:0{_POSITION_DIGITS}}-{random_id()}-{thread.id}"
            store.write_local(f"queue/waiting/{message_id}", message)
    return new_length


def _refuse_if_too_long(thread: Thread, new_length: int) -> None:
    if new_length > QUEUE_LENGTH:
        raise EarmarkError(
            f"The queue of {thread.name} would pass its limit of {QUEUE_LENGTH:,} messages",
            way_out=f"Resume the thread, or make room with `earmark queue {thread.name} --drop N`",
        )


def _list_files(
    store: Store, stages: Iterable[Stage], ids: Container[str] | None = None
) -> list[_MessageFile]:
    """List the files of the threads with these ids, or of all threads, in queue order."""
    found = [
        _MessageFile(name.removesuffix(".json"), stage)
        for stage in stages
        for name in _file_names(store, stage)
        if re.fullmatch(r"\d+-\w+-[\w-]+\.json", name)
    ]
    return sorted(file for file in found if ids is None or file.thread_id in ids)


def _current_files(store: Store, wanted: Sequence[Message]) -> list[_MessageFile]:
    """Find the files of these messages, which may have moved since they were read."""
    ids = {message.id for message in wanted}
    return [file for file in _list_files(store, _ALL_STAGES) if file.id in ids]


def _read(store: Store, message_files: Iterable[_MessageFile]) -> list[Message]:
    found = []
    for file in message_files:
        try:
            stored = store.read_local(f"queue/{file.stage}/{file.id}", _StoredMessage)
        except EarmarkError as error:
            store.warn(f"Skipping a queued message: {error}")
            continue
        if stored:
            found.append(Message(file.id, file.stage, **msgspec.structs.asdict(stored)))
    return found


def _delete(store: Store, message_files: Iterable[_MessageFile]) -> None:
    for file in message_files:
        _path(store, file).unlink()
    _sync_folders(store)


def _file_names(store: Store, stage: Stage) -> list[str]:
    return os.listdir(folder(store, stage)) if folder(store, stage).is_dir() else []


def _path(store: Store, file: _MessageFile) -> Path:
    return folder(store, file.stage) / f"{file.id}.json"


def _sync_folders(store: Store) -> None:
    for stage in _ALL_STAGES:
        if folder(store, stage).is_dir():
            files.sync_folder(folder(store, stage))
