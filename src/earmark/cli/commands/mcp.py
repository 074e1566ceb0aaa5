"""`earmark mcp`."""

import click

from earmark.holds.restart import restart_waiters


@click.command()
def mcp() -> None:
    """Serve earmark's tools over stdio, for an agent.

    `earmark install` sets this up.
    """
    from earmark.mcp.server import serve

    restart_waiters()  # Other commands do this as they end, but a server runs for hours.
    serve()
