"""Where the overview's caches lie, and erasing them.

They lie outside the projects, so that looking writes into none.
"""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from earmark.model.errors import Warn
from earmark.store.location import Location, cache_name
from earmark.system import paths


def path_of(location: Location) -> Path:
    """Return the path of a project's cache. Worktrees share one."""
    # Whoever names a folder for the store has chosen where the data may lie.
    folder = location.store / "cache" / "overview" if os.environ.get("EARMARK_DIR") else _usual_folder()
    return folder / f"{cache_name(location)}.json"


def erase_overviews(warn: Warn, *, kept: Collection[Path] = ()) -> None:
    """Delete the caches in the data folder. All go, since two projects may list the same session."""
    try:
        with suppress(FileNotFoundError, NotADirectoryError):
            for file in set(_usual_folder().iterdir()).difference(kept):
                file.unlink(missing_ok=True)
    except OSError as error:
        warn(f"The caches in {_usual_folder()} were not erased ({error.strerror}). Delete that folder")


def _usual_folder() -> Path:
    return Path(paths.data_folder(), "overview")
