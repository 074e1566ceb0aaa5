"""`earmark help`, shell completion, and the help of the commands that `__main__` runs without click."""

import click
from click.shell_completion import get_completion_class


def _refuse_late_command() -> None:
    """Raise, since click gets such a command only where `__main__` did not recognise it."""
    raise click.UsageError("Give this command first, or after `-C DIR` with a space.")


browse = click.Command(
    "browse",
    callback=_refuse_late_command,
    help="Browse and act on all work; `?` lists the keys.\n\n\b\nExample:\n  earmark browse",
)
mcp = click.Command(
    "mcp",
    callback=_refuse_late_command,
    help="Serve earmark's tools over stdio, for an agent.\n\n`earmark install` sets this up.",
)
hook = click.Command(
    "hook",
    params=[click.Argument(["agent"]), click.Argument(["event"])],
    help="Answer an agent's hook. Always exits 0.\n\n"
    "`earmark install` sets this up. EVENT is the agent's own name for it; its JSON comes on stdin.",
)


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that completes commands and threads.

    \b
    Examples:
      earmark completion bash >> ~/.bashrc
      earmark completion fish > ~/.config/fish/completions/earmark.fish
    """
    if script := get_completion_class(shell):
        click.echo(script(ctx.find_root().command, {}, "earmark", "_EARMARK_COMPLETE").source())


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
