"""Print docs/commands.md, from the commands' own help."""

import click

from earmark.cli.main import COMMANDS, earmark

OPENING = """\
# Commands
`earmark [-C DIR] COMMAND`. `make docs` writes this page from `--help`.

- Results go to stdout; progress, warnings and the reason for a choice go to stderr.
- Exit 0 is success, 1 a failure (with its cause and the way out), 2 wrong usage.
- Questions are asked only on a terminal. Elsewhere an ambiguity is an error that lists the choices.
- Bare `earmark` prints the list and the likely next command.

[Threads](threads.md) says which thread a command means, and [the API](api.md) lists the JSON keys.
"""


def page() -> str:
    root = click.Context(earmark, info_name="earmark", terminal_width=104, max_content_width=104)
    parts = [OPENING]
    for heading, names in COMMANDS.items():
        parts.append(f"## {heading}")
        for name in names:
            command = earmark.get_command(root, name)
            assert command
            context = click.Context(command, root, name, help_option_names=[])
            parts.append(f"### {name}\n```text\n{command.get_help(context)}\n```\n")
    return "\n".join(parts)


if __name__ == "__main__":
    print(page(), end="")
