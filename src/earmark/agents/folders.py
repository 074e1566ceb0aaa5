"""Where agents keep their files, and which sessions belong to a project."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from earmark.model.sessions import Transcript


def agent_folder(variable: str, default: str) -> Path:
    """Return the folder that an environment variable names, or else the default one below home."""
    return Path(os.environ.get(variable) or Path("~", default)).expanduser()


def list_folder(folder: str | Path) -> list[os.DirEntry[str]]:
    """Return the entries of a folder; none if it cannot be read."""
    try:
        with os.scandir(folder) as found:
            return list(found)
    except OSError:
        return []


def read_start(path: str | Path, size: int = 4096) -> bytes:
    """Return the first bytes of a file; none if it cannot be read."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(size)
    except OSError:
        return b""


def read_end(path: str | Path, size: int) -> bytes:
    """Return the last bytes of a file; none if it cannot be read."""
    try:
        with open(path, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - size))
            return file.read(size)
    except OSError:
        return b""


def _normalize(folder: str) -> str:
    r"""Return one spelling for a folder, ending in a slash. `c:\x`, `C:\x` and `\\?\C:\x` are the same."""
    is_windows_path = not folder.startswith("/") and re.match(r"[A-Za-z]:[\\/]|\\\\", folder)
    if is_windows_path:
        folder = folder.replace("\\", "/").lower()
        if folder.startswith("//?/unc/"):
            folder = "//" + folder.removeprefix("//?/unc/")
        else:
            folder = folder.removeprefix("//?/")
    return folder.rstrip("/") + "/"


def path_spellings(folders: Sequence[Path]) -> list[str]:
    """Return each folder with and without its symbolic links resolved. An agent may record either."""
    spellings = []
    for folder in folders:
        spellings += [str(folder), os.path.realpath(folder)]
    return list(dict.fromkeys(spellings))


class FolderSet:
    """Some folders, and all that is below them."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._prefixes = tuple(map(_normalize, path_spellings(folders)))

    def __contains__(self, folder: str) -> bool:
        return bool(folder) and _normalize(folder).startswith(self._prefixes)


def file_transcript(agent: str, session_id: str, path: str, cwd: str, *, headless: bool) -> Transcript | None:
    """Return the transcript for a session in one file, or None if the file is gone."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return Transcript(
        agent=agent,
        id=session_id,
        path=os.path.abspath(path),
        cwd=cwd,
        modified=status.st_mtime,
        size=status.st_size,
        headless=headless,
    )


def one_per_session(
    copies: Iterable[Transcript | None], rank: Callable[[Transcript], Any] = lambda copy: copy.modified
) -> list[Transcript]:
    """Return one transcript for each session. Of several copies, the one that ranks highest wins."""
    ranked = sorted(filter(None, copies), key=rank)
    best_by_id = {copy.id: copy for copy in ranked}
    return list(best_by_id.values())
