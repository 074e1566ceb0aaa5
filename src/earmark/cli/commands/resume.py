"""`earmark resume`."""

from contextlib import ExitStack

import click
from msgspec.structs import replace

from earmark import resume as resuming
from earmark.brief.input import MIN_BUDGET, Size
from earmark.brief.tokens import estimate
from earmark.cli import undo
from earmark.cli.context import ask_if_ambiguous, complete_thread, open_project, warnings_last
from earmark.cli.elsewhere import folder_notice, project_with
from earmark.cli.output import complain, json_option, say, say_json, say_queue
from earmark.cli.resume_in import CommandWithAgentArguments, in_option, start_agent, yes_option

budget_option = click.option(
    "--budget",
    metavar="N",
    type=click.IntRange(MIN_BUDGET),
    help="Tokens. By default up to 1500, or 6000 if notes do not cover every turn.",
)
full_option = click.option("--full", is_flag=True, help="Give everything, with the covered conversation too.")


@click.command(cls=CommandWithAgentArguments)
@click.argument("words", metavar="[THREAD]", nargs=-1, shell_complete=complete_thread)
@budget_option
@full_option
@in_option
@yes_option
@json_option
def resume(
    words: tuple[str, ...],
    budget: int | None,
    full: bool,
    agents: tuple[str, ...] | None,
    arguments: list[str],
    yes: bool,
    as_json: bool,
) -> None:
    """Print a thread's brief and make it the active one.

    First it saves what the thread's sessions did after the last pause, so it also works if you never
    paused. THREAD is a name or its start, a branch, a session, a snapshot, or words that were said.
    A whole name or a session is also found in your other projects. Without THREAD: the calling
    session's thread, else the newest work in this worktree. It lifts the thread's hold, and its
    queued messages follow the brief.

    \b
    Examples:
      earmark resume
      earmark resume checkout --budget 3000
      earmark resume flaky login test
      earmark resume --in claude,codex
      earmark resume checkout --in codex -- --sandbox workspace-write
    """
    if agents and as_json:
        raise click.UsageError("Give --in or --json, not both.")
    thread = " ".join(words) if words else None
    size = Size(budget=budget, full=full)
    if agents:
        start_agent(project_with(open_project(), thread, "resume"), thread, agents, arguments, size, yes=yes)
        return
    with warnings_last() as here, ExitStack() as until_printed:
        project = project_with(here, thread, "resume")
        before = project.threads if project.caller and not as_json else None
        result = ask_if_ambiguous(
            lambda wanted: until_printed.enter_context(resuming.resume(project, wanted, size)), thread
        )
        complain(f"Resuming {result.name}: {result.why}.")
        if before and project.caller:
            undo.for_join(before, project.threads, project.caller.key)
        print_brief(result, as_json, folder_notice(here, project))


def print_brief(result: resuming.ResumeResult, as_json: bool, notice: str) -> None:
    if notice:
        text = notice + result.brief.text
        result = replace(result, brief=replace(result.brief, text=text, tokens=estimate(text)))
    if as_json:
        say_json(result.report())
    else:
        say(result.brief.text)
        say_queue(result.queued)
