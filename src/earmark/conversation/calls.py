"""What kind of tool call an event is, and how to name it in a few words."""

import re
from collections.abc import Callable
from typing import Any

from earmark.model.events import Call
from earmark.model.text import one_line

Clean = Callable[[Any], Any]
"""Redacts a call or a result. Given one, a reader takes raw events, and cleans the few that it uses."""
COMMAND_START = r"(?:^|&& |; |\n|\| )\s*(?:env +)?(?:\w+=\S* +)*"
USERS_SHELL = "user.shell"
"""The tool of a command that the user ran, which is no part of the agent's turn."""
_HOME = r"^(?:/Users|/home)/[^/]+/|^/root/"


def earmark_command(call: Call) -> str:
    """Return which of earmark's commands, tools or skills the call runs; empty for any other call."""
    if call.tool.startswith("earmark."):
        return call.tool.removeprefix("earmark.")
    if "earmark" not in call.target:
        return ""
    skill = r"(?:^|skills/)(?:earmark:)?earmark-(pause|resume|wrapup)\b"
    found = re.search(skill, call.target)
    if not found and call.action == "run":
        found = re.search(COMMAND_START + r"(?:\S*/)?earmark (?:-C \S+ )?([a-z]+)", call.target)
    return found[1] if found else ""


def is_work(call: Call) -> bool:
    """Return whether the agent does something to the project, rather than load a tool or ask the user."""
    return call.action not in ("other", "ask") and call.tool != USERS_SHELL


def describe_call(call: Call, cwd: str) -> str:
    if call.action in ("create", "edit", "delete"):
        return f"a change to {short_path(call.target, cwd)}"
    first_line = one_line(call.target.strip().partition("\n")[0], 120)
    if call.action == "delegate":
        return f"a subagent ({one_line(call.text, 120) or first_line})"
    return f"`{first_line}`" if call.action == "run" else f"{call.tool} {first_line}".strip()


def short_path(path: str, cwd: str) -> str:
    """Return the path relative to the session's folder, or else to home."""
    root = cwd.rstrip("/\\")
    if root and path.startswith(root) and path[len(root) : len(root) + 1] in ("/", "\\"):
        return path[len(root) + 1 :]
    return re.sub(_HOME, "~/", path) if path.startswith("/") else path.removeprefix("./")
