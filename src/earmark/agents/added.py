"""Agents that other packages add, through the `earmark.agents` entry point."""

import os
import re
import sys
from functools import cache
from importlib import import_module
from types import ModuleType

GROUP = "earmark.agents"
_NAME = r"[a-z][a-z0-9]{0,19}"


@cache
def packages() -> dict[str, str]:
    """Return the package of each added agent, by the agent's name.

    Importing `importlib.metadata` would slow every command by a fifth, so the files are read here.
    """
    found: dict[str, str] = {}
    for path in _entry_point_files():
        try:
            with open(path, encoding="utf-8", errors="replace") as file:
                section = file.read().partition(f"[{GROUP}]")[2].partition("[")[0]
        except OSError:
            continue
        for line in filter(str.strip, section.splitlines()):
            name, _, package = map(str.strip, line.partition("="))
            if re.fullmatch(_NAME, name):
                found.setdefault(name, package)
            else:
                _complain(name, "its name must be up to 20 small letters and digits")
    return found


def title(agent: str) -> str:
    return str(getattr(load(agent), "TITLE", agent))


def has(agent: str, part: str) -> bool:
    return bool(load(agent) and load(agent, part))


@cache
def load(agent: str, part: str = "") -> ModuleType | None:
    """Return the agent's package, or a module of it, if that loads. A broken one must not stop earmark."""
    if agent not in packages():
        return None
    module = f"{packages()[agent]}.{part}".rstrip(".")
    try:
        return import_module(module)
    except Exception as error:
        is_absent = part and isinstance(error, ModuleNotFoundError) and error.name == module
        if not is_absent:
            _complain(agent, f"{module} does not load ({type(error).__name__}: {error})")
        return None


def _entry_point_files() -> list[str]:
    files = []
    for folder in filter(os.path.isdir, sys.path):
        try:
            names = [name for name in os.listdir(folder) if name.endswith((".dist-info", ".egg-info"))]
        except OSError:
            continue
        files += [f"{folder}/{name}/entry_points.txt" for name in sorted(names)]
    return files


def _complain(agent: str, cause: str) -> None:
    print(f"earmark: The added agent {agent!r} is left out: {cause}.", file=sys.stderr)
