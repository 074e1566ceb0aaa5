"""Moving what hooks saved in the user's data folder into the project's own store."""

import os
import shutil
from pathlib import Path

from earmark.system import files


def adopt(waiting: Path, store: Path) -> None:
    """Copies before it deletes, and a new store appears whole, so a crash hides nothing."""
    with files.locked(waiting.with_suffix(".lock")), files.locked(waiting / "local" / "lock"):
        target = store if store.is_dir() else store.with_name(store.name + files.TEMPORARY)
        for folder in ("records", "local"):
            for file in (waiting / folder).rglob("*"):
                copy = target / file.relative_to(waiting)
                if file.is_file() and file.name != "lock" and not copy.exists():
                    files.write_atomic(copy, file.read_bytes())
        if target != store and target.is_dir():
            os.replace(target, store)
            files.sync_folder(store.parent)
        shutil.rmtree(waiting, ignore_errors=True)
