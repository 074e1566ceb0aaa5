"""One package per coding agent. Nothing outside this folder branches on an agent's name.

An agent can do what its package has a module for: see `Part`.
"""

from importlib import import_module

# The per-turn hook passes through here, and cannot afford even `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any, Literal

    from earmark.agents.protocols import Finder, Reader

    Part = Literal["sessions", "reader", "setup", "hooks", "launch", "writer"]

BUILT_IN = {
    "claude": "Claude Code",
    "codex": "Codex",
    "gemini": "Gemini CLI",
    "opencode": "OpenCode",
    "copilot": "Copilot CLI",
    "pi": "Pi",
    "qwen": "Qwen Code",
    "cursor": "Cursor",
    "chat": "Chat file",
}


def agent_title(agent: str) -> str:
    """Return what the agent is called. One that earmark does not know here goes by its name."""
    if agent in BUILT_IN:
        return BUILT_IN[agent]
    from earmark.agents import added

    return added.title(agent)


def agents_with(part: "Part") -> list[str]:
    """Return the names of the agents that have this module."""
    from earmark.agents import added

    # The chat reader would take any agent's file that lists messages, so it is asked last.
    names = sorted(BUILT_IN | added.packages(), key=lambda agent: agent == "chat")
    return [agent for agent in names if has(agent, part)]


def possible_callers(environ: "Mapping[str, str]") -> list[str]:
    """Return the agents whose shell this may be. Only their finders need be loaded, to name the session."""
    from earmark.agents import added

    packages = {agent: import_module(f"earmark.agents.{agent}") for agent in BUILT_IN}
    packages |= {agent: package for agent in added.packages() if (package := added.load(agent))}
    return [
        agent for agent, package in packages.items() if getattr(package, "CALLER_VARIABLE", "") in environ
    ]


def has(agent: str, part: "Part") -> bool:
    if agent in BUILT_IN:
        from importlib.util import find_spec

        return find_spec(f"earmark.agents.{agent}.{part}") is not None
    from earmark.agents import added

    return added.has(agent, part)


def load(agent: str, part: "Part") -> "Any":
    if agent in BUILT_IN:
        return import_module(f"earmark.agents.{agent}.{part}")
    from earmark.agents import added

    return import_module(f"{added.packages()[agent]}.{part}")


def finder(agent: str) -> "Finder":
    module: Finder = load(agent, "sessions")
    return module


def reader(agent: str) -> "Reader":
    module: Reader = load(agent, "reader")
    return module
