"""Holds on disk: one file for each, named for the id that its thread had then."""

import os
from collections.abc import Container
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from earmark.model.errors import EarmarkError
from earmark.store.store import Store
from earmark.system import files


class Hold(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Stays after its time is up, until the thread is taken up again."""

    id: str
    thread: str
    until: datetime | None = None
    """None means until resumed."""
    fault: str = ""
    """Why the last wake did not carry the work on."""

    def lasts(self, now: datetime) -> bool:
        return self.until is None or now < self.until


def folder(store: Store) -> Path:
    return store.local / "holds"


def held_ids(store: Store) -> list[str]:
    names = os.listdir(folder(store)) if folder(store).is_dir() else []
    return sorted(name.removesuffix(".json") for name in names if name.endswith(".json"))


def read(store: Store, thread_ids: Container[str]) -> list[Hold]:
    """Several, if held threads were merged."""
    found = []
    for thread_id in (held for held in held_ids(store) if held in thread_ids):
        try:
            hold = store.read_local(f"holds/{thread_id}", Hold)
            if hold and (hold.thread != thread_id or (hold.until and not hold.until.tzinfo)):
                raise EarmarkError(f"A hold in {folder(store)} is damaged", way_out="Resume its thread")
        except EarmarkError as error:
            store.warn(f"{error.cause}. The thread counts as held until it is resumed")
            hold = Hold(id="", thread=thread_id)
        found += [hold] if hold else []
    return found


def write(store: Store, hold: Hold) -> None:
    store.write_local(f"holds/{hold.thread}", hold)


def remove(store: Store, hold: Hold) -> None:
    (folder(store) / f"{hold.thread}.json").unlink(missing_ok=True)
    files.sync_folder(folder(store))
