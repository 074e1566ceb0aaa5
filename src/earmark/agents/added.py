"""Agents that other packages add, through the `earmark.agents` entry point."""

import os
import re
import sys
from functools import cache
from importlib import import_module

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
    if not has(agent, "sessions"):
        return agent
    return str(getattr(import_module(packages()[agent]), "TITLE", agent))


@cache
def has(agent: str, part: str) -> bool:
    """Return whether the agent has this module, and it loads. A broken package must not stop earmark."""
    if agent not in packages():
        return False
    module = f"{packages()[agent]}.{part}"
    try:
        import_module(module)
    except Exception as error:
        if not isinstance(error, ModuleNotFoundError) or error.name != module:
            _complain(agent, f"{module} does not load ({type(error).__name__}: {error})")
        return False
    return True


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
