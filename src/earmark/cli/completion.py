"""Shell completion, and help for the doors that the entry point opens before click runs."""

import click
from click.shell_completion import get_completion_class


def _passed_over() -> None:
    raise click.UsageError("Give this command first, or after `-C DIR` with a space.")


browse = click.Command(
    "browse",
    callback=_passed_over,
    help="Browse threads, briefs and search in the terminal.\n\n\b\nExample:\n  earmark -C ~/shop browse",
)
mcp = click.Command(
    "mcp",
    callback=_passed_over,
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
