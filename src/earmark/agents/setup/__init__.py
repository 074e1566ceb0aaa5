"""Setting earmark up inside an agent: what to add to which file, and how to take it out again."""

from pathlib import Path

from earmark.agents import load
from earmark.agents.setup.base import Setup


def setup_of(agent: str, project: Path | None = None) -> Setup:
    """Return the agent's set-up for one project, or else for the user."""
    setup: Setup = load(agent, "setup").SETUP(agent, project)
    return setup
