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


def last_error(agent: str) -> str | None:
    """Return the agent's last line in the log."""
    try:
        with open(path(), encoding="utf-8", errors="replace") as log:
            lines = [line for line in log if not line.startswith(" ") and line.split()[1:2] == [agent]]
    except FileNotFoundError:
        return None
    return lines[-1].strip() if lines else None
