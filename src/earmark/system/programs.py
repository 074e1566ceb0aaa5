"""Finding other programs, but never in a project, whose files may have come with a clone."""

import os
import sys


def find(name: str) -> str | None:
    """In the full paths on `PATH`.

    On Windows both the system and `shutil.which` look in the current folder first.
    """
    endings = [".exe", ".cmd", ".bat"] if sys.platform == "win32" else [""]
    folders = filter(os.path.isabs, os.get_exec_path())
    paths = (os.path.join(folder, name + ending) for folder in folders for ending in endings)
    return next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), None)
