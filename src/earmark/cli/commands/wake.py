"""`earmark wake`."""

import click

from earmark.cli.context import open_project, thread_argument
from earmark.cli.output import json_option, say, say_json, warn
from earmark.holds import hold
from earmark.holds.status import all_statuses, status_line, status_of
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.threads import names


@click.command()
@thread_argument
@click.option("--cancel", is_flag=True, help="Cancel THREAD's wake, or all of this project's.")
@json_option
def wake(thread: str | None, cancel: bool, as_json: bool) -> None:
    """Run the wakes that are due, or cancel them.

    Without THREAD it runs those of every project, and restarts the waiters that a reboot ended, so it
    suits cron. Cancelling leaves the hold and the queue, and stops an agent that was woken.

    \b
    Examples:
      earmark wake
      earmark wake --cancel checkout-vat
    """
    from earmark.holds.wake import cancel_wakes, wake_due

    project = open_project()
    if thread is None:
        threads = [found for found, _ in all_statuses(project)]
    else:
        threads = [names.named(project, thread)]
    if cancel:
        results = cancel_wakes(project, threads)
    elif thread is None:
        results = wake_due(warn=warn)
    else:
        results = wake_due({permission.id for permission in hold.wakes_of(project, threads[0])}, warn=warn)

    if as_json:
        say_json(results)
    elif results:
        for result in results:
            log = f" Its output: {result.log}" if result.log else ""
            say(f"{result.thread}: {result.detail}{log}")
    else:
        say("There is no wake to cancel." if cancel else "No wake is due.")
        _say_statuses(project, threads)
    if any(result.outcome in ("retrying", "gave-up") for result in results):
        raise SystemExit(1)


def _say_statuses(project: Project, threads: list[Thread]) -> None:
    for thread in threads:
        state = status_of(project, thread)
        line = status_line(thread, state, project.now())
        if state.queued and not state.held and not state.wake:
            line += ": not held, so its next prompt or resume gets that"
        say(line)
