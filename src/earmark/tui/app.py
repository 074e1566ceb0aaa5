"""`earmark browse`."""

import sys
from pathlib import Path

import click

from earmark.model.errors import EarmarkError, Warn
from earmark.model.text import strip_control_chars
from earmark.project import Project, calling_session


def browse() -> None:
    try:
        _browse()
    except (EarmarkError, OSError) as error:
        sys.exit(strip_control_chars(f"earmark: {error}"))
    except click.Abort:
        sys.exit(1)


def _browse() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise EarmarkError(
            "The browser needs a terminal", way_out="Use `earmark list`, `show` and `search` here instead"
        )
    from earmark.resume_in import resume_in
    from earmark.tui.browser import Browser

    browser = Browser(_open_project)
    # The agent starts once the browser has given the terminal back.
    if request := browser.run():
        resume_in(
            _open_project(lambda warning: _tell(f"earmark: {warning}")),
            request,
            tell=_tell,
            confirm=lambda question: click.confirm(strip_control_chars(question), err=True),
        )
    sys.exit(browser.return_code)


def _open_project(warn: Warn) -> Project:
    return Project(Path.cwd(), warn=warn, caller=calling_session(warn))


def _tell(line: str) -> None:
    click.echo(strip_control_chars(f"{line.rstrip('.')}."), err=True)
