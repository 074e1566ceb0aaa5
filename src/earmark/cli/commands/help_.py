"""`earmark help`."""

import click


@click.command("help")
@click.argument("command", required=False)
@click.pass_context
def help_(ctx: click.Context, command: str | None) -> None:
    """Show the commands, or the help of one.

    \b
    Example:
      earmark help pause
    """
    root = ctx.find_root()
    if command is not None and isinstance(root.command, click.Group):
        name, found, _ = root.command.resolve_command(root, [command])
        if found:
            root = click.Context(found, root, name)
    click.echo(root.get_help())
