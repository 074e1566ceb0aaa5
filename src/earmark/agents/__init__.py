"""One package per coding agent. Nothing outside this folder branches on an agent's name."""

from importlib import import_module

# The per-turn hook passes through here, and cannot afford even `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from earmark.agents.protocols import Finder, Reader

AGENTS = {
    "claude": "Claude Code",
    "codex": "Codex",
    "gemini": "Gemini CLI",
    "opencode": "OpenCode",
}


def finder(agent: str) -> "Finder":
    return import_module(f"earmark.agents.{agent}.sessions")


def reader(agent: str) -> "Reader":
    return import_module(f"earmark.agents.{agent}.reader")
