"""`earmark hook`. An agent's call does not come this way: `__main__` runs it without loading click."""

import click

from earmark.hooks.run import run


@click.command()
@click.argument("agent")
@click.argument("event")
def hook(agent: str, event: str) -> None:
    """Answer an agent's hook. Always exits 0.

    `earmark install` sets this up. EVENT is the agent's own name for it; its JSON comes on stdin.
    """
    run([agent, event])
