"""The user's consent to wake a thread.

It lies in the user's data folder and never in a project, so a cloned or synced project can start nothing.
"""

import os
from datetime import datetime
from hashlib import blake2b
from pathlib import Path

import msgspec
from msgspec import Struct

from earmark.holds.hold_files import Hold
from earmark.model.errors import Warn
from earmark.store.store import Store
from earmark.system import files, paths


class Progress(Struct, frozen=True):
    """How far a session had got, to tell later whether it has gone on."""

    prompts: int = 0
    calls: int = 0
    limited: bool = False


class Consent(Struct, frozen=True, kw_only=True):
    id: str
    thread: str
    agent: str
    folder: str
    due: float
    """Seconds since the epoch."""
    attempts: int = 0
    started: datetime | None = None
    """When the attempt that is under way began."""
    sessions: dict[str, Progress] = {}
    environment: dict[str, str] = {}
    """Where the agent and its files were. cron and launchd do not know."""


def id_for(store: Store, hold: Hold) -> str:
    """A copy of the project has the same holds, but another path."""
    return blake2b(os.fsencode(store.path / hold.id), digest_size=8).hexdigest()


def path(consent_id: str) -> Path:
    return _folder() / f"{consent_id}.json"


def read(consent_id: str, warn: Warn) -> Consent | None:
    try:
        return msgspec.json.decode(path(consent_id).read_bytes(), type=Consent)
    except FileNotFoundError:
        return None
    except ValueError as error:
        warn(f"Skipping {path(consent_id)}, which is damaged ({error}). Delete it")
        return None


def every(warn: Warn) -> list[Consent]:
    """Of all projects, the soonest first."""
    found = (read(file.stem, warn) for file in _folder().glob("*.json"))
    return sorted(filter(None, found), key=lambda consent: consent.due)


def write(consent: Consent) -> None:
    files.write_atomic(path(consent.id), msgspec.json.encode(consent))


def remove(consent_id: str) -> None:
    if path(consent_id).exists():
        path(consent_id).unlink(missing_ok=True)
        files.sync_folder(_folder())


def _folder() -> Path:
    return Path(paths.data_folder(), "wakes")
