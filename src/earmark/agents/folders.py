"""Where agents keep their files, and which sessions belong to a project."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from earmark.model.sessions import Transcript


def agent_folder(variable: str, default: str) -> Path:
    """The folder that an environment variable names, or else the default one below home."""
    return Path(os.environ.get(variable) or Path("~", default)).expanduser()


def entries(folder: str | Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as found:
            return list(found)
    except OSError:
        return []


def comparable(path: str) -> str:
    r"""One spelling for a folder, ending in a slash. On Windows `c:\x`, `C:\x` and `\\?\C:\x` are one."""
    if re.match(r"[A-Za-z]:[\\/]|\\\\", path):
        path = re.sub(
            r"^//\?/(unc/)?", lambda found: "//" if found[1] else "", path.replace("\\", "/").lower()
        )
    return path.rstrip("/") + "/"


def spellings(folders: Sequence[Path]) -> list[str]:
    """An agent may have recorded a folder with or without its symbolic links resolved."""
    return list(dict.fromkeys(name for folder in folders for name in (str(folder), os.path.realpath(folder))))


class Within:
    """Tells whether a folder is in or below any of these."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._prefixes = tuple(map(comparable, spellings(folders)))

    def __contains__(self, folder: str) -> bool:
        return bool(folder) and comparable(folder).startswith(self._prefixes)


def file_transcript(agent: str, session_id: str, path: str, cwd: str, *, headless: bool) -> Transcript | None:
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
    """Where several files hold one session, the one that ranks highest."""
    return list({copy.id: copy for copy in sorted(filter(None, copies), key=rank)}.values())
