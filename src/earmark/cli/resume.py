"""`earmark resume` and `earmark brief`."""

from pathlib import Path

import click

from earmark import resume as resuming
from earmark.cli.context import asking, open_project, thread_argument, warnings_last
from earmark.cli.holds import say_queue
from earmark.cli.output import complain, json_option, say, say_json
from earmark.cli.resume_in import CommandWithAgentArguments, in_option, start_agent, yes_option
from earmark.model.briefs import DEFAULT_BUDGET, MIN_BUDGET

budget_option = click.option(
    "--budget",
    metavar="N",
    type=click.IntRange(MIN_BUDGET),
    default=DEFAULT_BUDGET,
    help="Tokens; 1500 by default.",
)
full_option = click.option("--full", is_flag=True, help="Give everything, whatever the budget.")


@click.command(cls=CommandWithAgentArguments)
@thread_argument
@budget_option
@full_option
@in_option
@yes_option
@json_option
def resume(
    thread: str | None,
    budget: int,
    full: bool,
    agent: str | None,
    arguments: list[str],
    yes: bool,
    as_json: bool,
) -> None:
    """Print a thread's brief and make it the active one.

    First it saves what the thread's sessions did after the last pause, so it also works if you never
    paused. THREAD is a name or its start, a branch, words from the goal, a session or a snapshot.
    Without it: the calling session's thread, else the newest work in this worktree. It lifts the
    thread's hold, and its queued messages follow the brief.

    \b
    Examples:
      earmark resume
      earmark resume checkout --budget 3000
      earmark resume checkout --in codex -- --sandbox workspace-write
    """
    if agent and as_json:
        raise click.UsageError("Give --in or --json, not both.")
    tokens = None if full else budget
    if agent:
        start_agent(open_project(), thread, agent, arguments, tokens, yes=yes)
        return
    with warnings_last() as project:
        resumed = asking(lambda wanted: resuming.resume(project, wanted, tokens), thread)
        complain(f"Resuming {resumed.thread.name}: {resumed.why}.")
        with resuming.with_queue(project, resumed) as delivered:
            _print(delivered, as_json)


@click.command()
@thread_argument
@click.option(
    "--transcript", "file", metavar="FILE", type=Path, help="This transcript alone; needs no project."
)
@budget_option
@full_option
@json_option
def brief(thread: str | None, file: Path | None, budget: int, full: bool, as_json: bool) -> None:
    """Print what resume would, and change nothing.

    \b
    Examples:
      earmark brief checkout-vat
      earmark brief --transcript session.jsonl --budget 500
    """
    if file and thread:
        raise click.UsageError("Give THREAD or --transcript, not both.")
    tokens = None if full else budget
    with warnings_last() as project:
        if file:
            resumed = resuming.brief_of_transcript(project, file, tokens)
        else:
            resumed = asking(lambda wanted: resuming.preview(project, wanted, tokens), thread)
            complain(f"Brief of {resumed.thread.name}: {resumed.why}.")
    _print(resumed, as_json)


def _print(resumed: resuming.Resumed, as_json: bool) -> None:
    if as_json:
        say_json(resumed.report())
    else:
        say(resumed.brief.text)
        say_queue(resumed.queued)
