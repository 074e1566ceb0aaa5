"""`earmark browse`."""

import sys
from pathlib import Path

import click

from earmark.model.errors import EarmarkError, Warn
from earmark.model.text import harmless
from earmark.workflows.workspace import Workspace, calling_session


def browse() -> None:
    try:
        _browse()
    except (EarmarkError, OSError) as error:
        sys.exit(harmless(f"earmark: {error}"))
    except click.Abort:
        sys.exit(1)


def _browse() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise EarmarkError(
            "The browser needs a terminal", way_out="Use `earmark list`, `show` and `search` here instead"
        )
    from earmark.tui.browser import Browser
    from earmark.workflows.holding.resume_in import resume_in

    browser = Browser(_open_workspace)
    # The agent starts once the browser has given the terminal back.
    if request := browser.run():
        resume_in(
            _open_workspace(lambda warning: _tell(f"earmark: {warning}")),
            request,
            tell=_tell,
            confirm=lambda question: click.confirm(harmless(question), err=True),
        )
    sys.exit(browser.return_code)


def _open_workspace(warn: Warn) -> Workspace:
    return Workspace(Path.cwd(), warn=warn, caller=calling_session(warn))


def _tell(line: str) -> None:
    click.echo(harmless(f"{line.rstrip('.')}."), err=True)
