"""What `git status` says of each uncommitted path."""

import os
from pathlib import Path

from msgspec import Struct

from earmark.git.repository import STATUS
from earmark.work.git import Git

Blob = tuple[str, str]
"""A mode and an id."""


class Entry(Struct):
    base: Blob | None = None
    index: Blob | None = None
    is_untracked: bool = False
    is_submodule: bool = False


def read_entries(root: Path, output: str = "") -> dict[str, Entry]:
    """Return the entries by path. `output` saves running git, unless a name in it was not UTF-8."""
    raw = output.encode() if output and "\ufffd" not in output else Git(root).run(*STATUS)
    entries: dict[str, Entry] = {}
    for line in os.fsdecode(raw).split("\0"):
        if line.startswith("1 "):
            _, _, kind, base_mode, index_mode, _, base, index, path = line.split(" ", 8)
            entries[path] = Entry(_blob(base_mode, base), _blob(index_mode, index), False, kind[0] == "S")
        elif line.startswith("u "):  # In a conflict, the second stage is the last commit's version.
            _, _, kind, _, mode, _, _, _, ours, _, path = line.split(" ", 10)
            entries[path] = Entry(_blob(mode, ours), _blob(mode, ours), False, kind[0] == "S")
        elif line.startswith("? "):  # Only a nested repository is listed as a folder.
            entry = entries.setdefault(line[2:], Entry(is_submodule=line.endswith("/")))
            entry.is_untracked = True
    return entries


def _blob(mode: str, blob_id: str) -> Blob | None:
    return None if mode == "000000" else (mode, blob_id)
