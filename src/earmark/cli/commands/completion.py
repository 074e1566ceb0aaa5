"""`earmark completion`."""

import click
from click.shell_completion import get_completion_class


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
