"""Where hooks report their failures, since they must never trouble the agent with them."""

import os
import time

from earmark.system.paths import data_folder

_MAX_BYTES = 256 * 1024


def path() -> str:
    return os.path.join(data_folder(), "hooks.log")


def paths() -> tuple[str, str]:
    """Return the paths of the log and of the full one before it."""
    return path(), f"{path()}.1"


def append(agent: str, event: str, message: str, details: str = "") -> None:
    """Write one line, then the details indented. A full log is rotated first."""
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    lines = [" ".join(f"{now} {agent} {event}: {message}".split()), *details.splitlines()]
    os.makedirs(data_folder(), 0o700, exist_ok=True)
    if os.path.exists(path()) and os.path.getsize(path()) > _MAX_BYTES:
        os.replace(*paths())
    with open(path(), "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as log:
        log.write(("\n  ".join(lines) + "\n").encode(errors="replace"))


def remove_entries(words: list[str]) -> None:
    """Remove each entry that has one of these as a whole word. A log that cannot be written stays."""
    import re
    from contextlib import suppress
    from pathlib import Path

    from earmark.system.files import write_atomic

    wanted = b"|".join(re.escape(word.encode(errors="replace")) for word in words if word)
    for log in map(Path, paths()) if wanted else ():
        with suppress(OSError):
            entries = re.split(rb"(?m)^(?=\S)", log.read_bytes())
            kept = [entry for entry in entries if not re.search(rb"(?<![\w-])(%b)(?![\w-])" % wanted, entry)]
            if kept != entries:
                write_atomic(log, b"".join(kept))


def last_error(agent: str) -> str | None:
    """Return the agent's last line in the log."""
    try:
        with open(path(), encoding="utf-8", errors="replace") as log:
            lines = [line for line in log if not line.startswith(" ") and line.split()[1:2] == [agent]]
    except FileNotFoundError:
        return None
    return lines[-1].strip() if lines else None
