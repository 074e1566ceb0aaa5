"""The table of commands, each imported only when it is used, and the one error handler."""

import io
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from earmark.cli.output import complain, say
from earmark.model.errors import EarmarkError, UnknownThreadError

COMMANDS = {
    "Pause and resume": ["pause", "resume", "restore", "brief", "summarize"],
    "Look": ["list", "sessions", "show", "log", "diff", "search", "browse"],
    "Correct": ["note", "forget", "move"],
    "Tidy": ["park", "delete"],
    "Hold and queue": ["send", "queue", "wake", "status"],
    "Finish and exchange": ["wrapup", "archive", "import", "export", "sync"],
    "Set up": ["install", "uninstall", "doctor", "completion", "mcp", "hook", "help"],
}
"""Each is the function of that name, in the file of that name under `commands/`."""
_PYTHON_WORDS = ("help", "import", "list")  # Their files and functions end in `_`.


# What other tools call the same job.
_SYNONYMS = {
    "ls": "list",
    "rm": "delete",
    "remove": "delete",
    "mv": "move",
    "rename": "move",
    "merge": "move --merge",
    "find": "search",
    "grep": "search",
    "save": "pause",
    "continue": "resume",
    "close": "park --status done",
    "done": "park --status done",
    "unpark": "park --status active",
    "reopen": "park --status active",
    "push": "sync",
    "pull": "sync",
    "init": "install",
    "version": "--version",
}


def _suggestion(typed: str, names: list[str]) -> str:
    from difflib import get_close_matches

    typed = typed.lower()
    found = [_SYNONYMS[typed]] if typed in _SYNONYMS else []
    found = found or [name for name in names if typed and name.startswith(typed)]
    found = found or get_close_matches(typed, names, n=1)
    return f" Did you mean {' or '.join(f'`earmark {one}`' for one in found)}?" if found else ""


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for group in COMMANDS.values() for name in group]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        name = f"{cmd_name}_" if cmd_name in _PYTHON_WORDS else cmd_name
        command: click.Command = getattr(import_module(f"earmark.cli.commands.{name}"), name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names, typed = self.list_commands(ctx), args[0]
        if typed not in names and not typed.startswith("-") and not ctx.resilient_parsing:
            raise click.UsageError(f"No such command {typed!r}.{_suggestion(typed, names)}", ctx)
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, group in COMMANDS.items():
            commands = {name: self.get_command(ctx, name) for name in group}
            with formatter.section(heading):
                formatter.write_dl([(f"{n:10}", c.get_short_help_str(64)) for n, c in commands.items() if c])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UnknownThreadError as error:
            from earmark.cli.elsewhere import pointing_elsewhere

            complain(f"earmark: {pointing_elsewhere(error, ctx.invoked_subcommand or '')}")
        except EarmarkError as error:
            if error.unsaved:
                say(error.unsaved)
            complain(f"earmark: {error}")
        except BrokenPipeError:
            raise
        except OSError as error:
            where = f": {error.filename}" if error.filename else ""
            complain(f"earmark: {error.strerror or error}{where}. Fix that and run the command again.")
        raise click.exceptions.Exit(1)


@click.group(
    cls=Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.option("-C", "folder", metavar="DIR", type=Path, default=".", help="Run as if started in DIR.")
@click.version_option(package_name="earmark", prog_name="earmark")
@click.pass_context
def earmark(ctx: click.Context, folder: Path) -> None:
    """Pause work with an AI coding agent. Resume later, in any agent, with nothing lost.

    \b
    Examples:
      earmark pause -m "credit notes are a cent off"
      earmark resume
      earmark resume checkout-vat --in codex
    """
    if folder != Path():
        if not folder.is_dir():
            raise EarmarkError(f"There is no folder {folder}", way_out="Check the path after -C")
        here = Path.cwd()
        os.chdir(folder)
        ctx.call_on_close(lambda: os.chdir(here))
    if ctx.invoked_subcommand is None:
        from earmark.cli.commands.list_ import overview

        overview()


def run() -> None:
    # Whatever the locale says, agents and pipes expect UTF-8.
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # On Windows, click would expand `*`, `~` and `%NAME%` in every argument, also in a note.
    earmark(prog_name="earmark", windows_expand_args=False)
