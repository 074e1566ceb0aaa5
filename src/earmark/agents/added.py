"""Agents that other packages add, through the `earmark.agents` entry point."""

from functools import cache


@cache
def packages() -> dict[str, str]:
    """Return the package of each added agent, by the agent's name."""
    return {}


def title(agent: str) -> str:
    return agent


def has(agent: str, part: str) -> bool:
    return False
