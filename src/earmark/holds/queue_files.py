"""Queued messages on disk: one file for each, which moves from folder to folder as it is delivered.

A move is atomic, so after a crash every message is in exactly one stage.
"""

import os
import re
from collections.abc import Container, Iterable
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from earmark.model.errors import EarmarkError
from earmark.model.items import random_id
from earmark.store.store import Store
from earmark.system import files

Stage = Literal["waiting", "sent", "delivered"]
"""`sent` is handed over but not known to have arrived. It is still queued."""
QUEUED: tuple[Stage, ...] = ("waiting", "sent")
_STAGES: tuple[Stage, ...] = (*QUEUED, "delivered")


class Entry(NamedTuple):
    id: str
    """Its place in line, a random part since a place can be given again, and its thread's id."""
    stage: Stage

    @property
    def thread(self) -> str:
        return self.id.split("-", 2)[2]


class _Content(Struct, omit_defaults=True):
    text: str
    at: datetime
    origin: str = ""


class Message(Struct, frozen=True):
    id: str
    stage: Stage
    text: str
    at: datetime
    origin: str
    """The file that it was imported from, if it was."""


def folder(store: Store, stage: Stage) -> Path:
    return store.local / "queue" / stage


def entries(store: Store, thread_ids: Container[str] | None, stages: Iterable[Stage] = QUEUED) -> list[Entry]:
    """In order, without opening a file. Of all threads, if none is given."""
    found = [
        Entry(name.removesuffix(".json"), stage)
        for stage in stages
        for name in _names(store, stage)
        if re.fullmatch(r"\d+-\w+-[\w-]+\.json", name)
    ]
    return sorted(entry for entry in found if thread_ids is None or entry.thread in thread_ids)


def length(store: Store, thread_ids: Iterable[str]) -> int:
    """Every `send` asks, so this makes no entries."""
    endings = tuple(f"-{thread_id}.json" for thread_id in thread_ids)
    return sum(name.endswith(endings) for stage in QUEUED for name in _names(store, stage))


def read(store: Store, listed: Iterable[Entry]) -> list[Message]:
    found = []
    for entry in listed:
        try:
            if content := store.read_local(f"queue/{entry.stage}/{entry.id}", _Content):
                found.append(Message(entry.id, entry.stage, content.text, content.at, content.origin))
        except EarmarkError as error:
            store.warn(f"Skipping a queued message: {error}")
    return found


def append(store: Store, thread_id: str, new: Iterable[tuple[str, datetime]], origin: str) -> None:
    """Places are counted rather than timed, since clocks can go back."""
    taken = [name[:12] for stage in _STAGES for name in _names(store, stage)]
    last = int(max(filter(str.isdecimal, taken), default=0))
    for place, (text, at) in enumerate(new, last + 1):
        store.write_local(f"queue/waiting/{place:012}-{random_id()}-{thread_id}", _Content(text, at, origin))


def move(store: Store, messages: Iterable[Message | Entry], stage: Stage) -> None:
    """From whichever stage each is in now. One that was dropped meanwhile stays dropped."""
    files.make_folder(folder(store, stage))
    for path in _paths(store, messages):
        os.replace(path, folder(store, stage) / path.name)
    _sync(store)


def remove(store: Store, messages: Iterable[Message | Entry]) -> None:
    for path in _paths(store, messages):
        path.unlink()
    _sync(store)


def _names(store: Store, stage: Stage) -> list[str]:
    return os.listdir(folder(store, stage)) if folder(store, stage).is_dir() else []


def _paths(store: Store, messages: Iterable[Message | Entry]) -> list[Path]:
    wanted = {message.id for message in messages}
    present = entries(store, None, _STAGES)
    return [folder(store, entry.stage) / f"{entry.id}.json" for entry in present if entry.id in wanted]


def _sync(store: Store) -> None:
    for stage in _STAGES:
        if (path := folder(store, stage)).is_dir():
            files.sync_folder(path)
