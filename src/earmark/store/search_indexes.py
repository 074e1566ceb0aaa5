"""Where the search indexes lie, and erasing them.

They lie outside the projects, so that a search writes into none. Each has a small manifest beside it.
"""

import os
from collections.abc import Collection
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from earmark.model.errors import Warn
from earmark.store.location import Location, cache_name, real
from earmark.system import files, paths


class Manifest(Struct, frozen=True, kw_only=True):
    """What an index was made from. It holds nothing that was said."""

    root: bytes = b""
    stores: list[bytes] = []
    """The project's store, and the one where hooks save until that exists."""
    sessions: dict[str, int] = {}
    """By key, how much of each transcript was read."""
    other_transcripts: list[str] = []
    """The paths of the transcripts that were saved to the project from outside it."""
    stamp: str = ""
    """Changes with all that the index is made from. Empty if some of that could not be read."""
    size_and_time: tuple[int, int] = (0, 0)
    """Of the index's file, as earmark left it."""


def path_of(location: Location) -> Path:
    """Return the path of a project's index. Worktrees share one."""
    # Whoever names a folder for the store has chosen where the data may lie.
    chosen = os.environ.get("EARMARK_DIR")
    is_chosen = chosen and real(Path(chosen).expanduser()) == location.store
    return (_folder_in(location.store) if is_chosen else _usual_folder()) / f"{cache_name(location)}.sqlite"


def locked(folder: Path) -> AbstractContextManager[None]:
    """Return the lock for writing an index. Without it, text could be indexed again just after a purge."""
    return files.locked(folder / "lock")


def read_manifest(index: Path) -> Manifest:
    with suppress(OSError, ValueError):
        return msgspec.json.decode(index.with_suffix(".json").read_bytes(), type=Manifest)
    return Manifest()


def write_manifest(index: Path, manifest: Manifest) -> None:
    files.write_atomic(index.with_suffix(".json"), msgspec.json.encode(manifest), durable=False)


def erase_indexes(store: Path, sessions: Collection[str], warn: Warn) -> None:
    """Delete every index that may hold text of this store's project, or of the sessions with these keys.

    Call it once the text is gone from the store. The next search indexes what is left.
    """
    for folder in filter(os.path.isdir, (_usual_folder(), _folder_in(store))):
        try:
            with locked(folder):
                for index in folder.glob("*.sqlite"):
                    if _may_hold(read_manifest(index), store, sessions):
                        remove(index)
        except OSError as error:
            warn(f"The search indexes in {folder} were not erased ({error.strerror}). Delete that folder")


def remove_all_but(kept: Collection[Path]) -> None:
    """Delete the indexes of projects that are gone, have moved or are now ignored."""
    with suppress(OSError):
        for index in set(_usual_folder().glob("*.sqlite")).difference(kept):
            remove(index)


def remove(index: Path) -> None:
    for suffix in (".sqlite", ".sqlite-journal", ".json"):
        index.with_suffix(suffix).unlink(missing_ok=True)


def _may_hold(manifest: Manifest, store: Path, sessions: Collection[str]) -> bool:
    if not os.path.isdir(manifest.root):
        return True  # It may be this project's, from before a move. Or its manifest is lost.
    return os.fsencode(store) in manifest.stores or not manifest.sessions.keys().isdisjoint(sessions)


def _usual_folder() -> Path:
    return Path(paths.data_folder(), "search")


def _folder_in(store: Path) -> Path:
    return store / "cache" / "search"
