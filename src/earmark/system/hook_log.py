"""Where hooks report their failures, since they must never trouble the agent with them."""

import os
import time

from earmark.system import paths as homes

LONGEST = 256 * 1024


def path() -> str:
    return os.path.join(homes.data_folder(), "hooks.log")


def paths() -> tuple[str, str]:
    """The log, and the full one before it."""
    return path(), f"{path()}.1"


def append(agent: str, event: str, message: str, details: str = "") -> None:
    """One line, then the details indented. A full log makes way for a new one."""
    stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    lines = [" ".join(f"{stamp} {agent} {event}: {message}".split()), *details.splitlines()]
    os.makedirs(homes.data_folder(), 0o700, exist_ok=True)
    if os.path.exists(path()) and os.path.getsize(path()) > LONGEST:
        os.replace(*paths())
    with open(path(), "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as log:
        log.write(("\n  ".join(lines) + "\n").encode(errors="replace"))


def last_error(agent: str) -> str | None:
    try:
        with open(path(), encoding="utf-8", errors="replace") as log:
            lines = [line for line in log if not line.startswith(" ") and line.split()[1:2] == [agent]]
    except FileNotFoundError:
        return None
    return lines[-1].strip() if lines else None
