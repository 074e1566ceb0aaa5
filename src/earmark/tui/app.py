"""`earmark browse`."""

import sys
from pathlib import Path

import click

from earmark.model.errors import EarmarkError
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
    from earmark.tui.browser import Browser

    browser = Browser(lambda warn: Project(Path.cwd(), warn=warn))
    # The agent starts once the browser has given the terminal back.
    if chosen := browser.run():
        from earmark.resume_in import ResumeInRequest, resume_in

        project = Project(chosen.target.folder, warn=_warn, caller=calling_session(_warn))
        request = ResumeInRequest(agent=chosen.agent, thread=chosen.target.checked(project), ask=_confirm)
        resume_in(project, request, tell=_tell, confirm=_confirm)
    sys.exit(browser.return_code)


def _confirm(question: str) -> bool:
    return click.confirm(strip_control_chars(question), err=True)


def _warn(warning: str) -> None:
    _tell(f"earmark: {warning}")


def _tell(line: str) -> None:
    click.echo(strip_control_chars(f"{line.rstrip('.')}."), err=True)
