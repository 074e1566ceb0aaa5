"""How many tokens earmark has handed to models lately, for `doctor`.

Each use appends a line such as `2026-03-01 briefs 1 1480`: the day, the kind, a count and the tokens.
An append needs no lock. When the file has grown, its lines are summed by day and the old ones dropped.
"""

import os
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Literal, get_args

from msgspec import Struct

from earmark.store.store import MemoryStore, Store
from earmark.system import files

Kind = Literal["briefs", "hooks", "writers", "writers_estimated"]
"""All are estimates but `writers`, which are the calls whose agent reported its tokens."""
DAYS = 30
_FILE_NAME = "usage.log"
_MAX_BYTES = 16_000


class Usage(Struct):
    count: int = 0
    tokens: int = 0


def record(store: Store, kind: Kind, tokens: int, now: datetime) -> None:
    """Count one use. This creates no store, and a failure must not cost what was being counted."""
    if isinstance(store, MemoryStore):
        return
    path = store.local / _FILE_NAME
    with suppress(OSError):
        with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(_line(now.date(), kind, Usage(1, tokens)))
            is_large = file.tell() > _MAX_BYTES
        if is_large:
            lines = (_line(day, name, usage) for (day, name), usage in _by_day(path, now).items())
            files.write_atomic(path, b"".join(lines), durable=False)


def totals(store: Store, now: datetime) -> dict[str, Usage]:
    """Return the use of the last `DAYS` days, by kind."""
    found = {kind: Usage() for kind in get_args(Kind)}
    for (_, kind), usage in _by_day(store.local / _FILE_NAME, now).items():
        found[kind].count += usage.count
        found[kind].tokens += usage.tokens
    return found


def _line(day: date, kind: str, usage: Usage) -> bytes:
    return f"{day} {kind} {usage.count} {usage.tokens}\n".encode()


def _by_day(path: Path, now: datetime) -> dict[tuple[date, str], Usage]:
    """Sum the recent lines. One that is damaged is skipped."""
    try:
        lines = path.read_text(encoding="ascii", errors="replace").splitlines()
    except OSError:
        return {}
    sums: dict[tuple[date, str], Usage] = {}
    for line in lines:
        with suppress(ValueError):
            day_text, kind, count, tokens = line.split()
            day, used = date.fromisoformat(day_text), Usage(int(count), int(tokens))
            if kind in get_args(Kind) and abs(now.date() - day) < timedelta(days=DAYS):
                total = sums.setdefault((day, kind), Usage())
                total.count += used.count
                total.tokens += used.tokens
    return sums
