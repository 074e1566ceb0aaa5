"""The line that says how to take a change back."""

import shlex


def undo_line(*arguments: str) -> str:
    return f"Undo: {shlex.join(['earmark', *arguments])}"
