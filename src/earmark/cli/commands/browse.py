"""`earmark browse`."""

import sys
from pathlib import Path

import click

from earmark.cli.output import ask, tell, warn
from earmark.holds.restart import restart_waiters
from earmark.model.errors import EarmarkError
from earmark.project import Project, calling_session


@click.command()
def browse() -> None:
    """Browse and act on all work; `?` lists the keys.

    \b
    Example:
      earmark browse
    """
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise EarmarkError(
            "The browser needs a terminal", way_out="Use `earmark list`, `show` and `search` here instead"
        )
    from earmark.tui.browser import Browser

    restart_waiters()  # Other commands do this as they end, but the browser may stay open for hours.
    browser = Browser(lambda warn: Project(Path.cwd(), warn=warn))
    # The agent starts once the browser has given the terminal back.
    if chosen := browser.run():
        from earmark.resume_in import ResumeInRequest, resume_in

        project = Project(chosen.target.folder, warn=warn, caller=calling_session(warn))
        request = ResumeInRequest(agent=chosen.agent, thread=chosen.target.checked(project), ask=ask)
        resume_in(project, request, tell=tell, confirm=ask)
    sys.exit(browser.return_code)
