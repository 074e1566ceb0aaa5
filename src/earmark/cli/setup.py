"""`earmark install`, `uninstall` and `doctor`."""

from collections.abc import Iterator
from datetime import datetime

import click

from earmark.agents import AGENTS
from earmark.agents.setup.base import Fault
from earmark.cli.context import open_project
from earmark.cli.output import json_option, say, say_json, say_table
from earmark.install import doctor as diagnosis
from earmark.install import install as installing
from earmark.model.text import ago, counted, one_line
from earmark.threads import listing
from earmark.threads.describe import shortened

_SESSIONS_SHOWN = 3

agents_argument = click.argument(
    "agents", nargs=-1, metavar="[AGENT]...", type=click.Choice(list(AGENTS), case_sensitive=False)
)
project_option = click.option(
    "--project", "in_project", is_flag=True, help="In this project's settings, not the user's."
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Show the diff, and change nothing.")


@click.command()
@agents_argument
@project_option
@dry_run_option
@json_option
def install(agents: tuple[str, ...], in_project: bool, dry_run: bool, as_json: bool) -> None:
    """Add earmark's skills, hooks and tools to your agents.

    AGENT is claude, codex, gemini or opencode; with none, those that are present.

    \b
    Examples:
      earmark install
      earmark install codex --project --dry-run
    """
    project = open_project()
    outcomes = installing.install(agents, project.location.root if in_project else None, dry_run=dry_run)
    if as_json:
        return say_json({"agents": outcomes})
    if dry_run:
        return _say_diffs(outcomes)
    for outcome in outcomes:
        _say_outcome(outcome, done="set up", unchanged="set up already")
    if in_project:
        say("These files name earmark by its path on this machine, so each colleague runs this too.\n")
    say("Inside your agent")
    rows = [[AGENTS[outcome.agent], *outcome.commands.values()] for outcome in outcomes]
    say_table([["", *outcomes[0].commands], *rows], indent="  ")
    if sessions := listing.sessions(project, _SESSIONS_SHOWN):
        say("\nThe latest sessions here; `earmark resume` takes up the newest")
        now = project.now()
        rows = [
            [shortened(s.session), one_line(s.title, 60), AGENTS[s.agent], ago(now - (s.updated or now))]
            for s in sessions
        ]
        say_table(rows, indent="  ")
    return None


@click.command()
@agents_argument
@project_option
@dry_run_option
@json_option
def uninstall(agents: tuple[str, ...], in_project: bool, dry_run: bool, as_json: bool) -> None:
    """Remove what install added. Saved work stays.

    AGENT is claude, codex, gemini or opencode; with none, all of them.

    \b
    Examples:
      earmark uninstall
      earmark uninstall claude --project
    """
    outcomes = installing.uninstall(
        agents, open_project().location.root if in_project else None, dry_run=dry_run
    )
    if as_json:
        say_json({"agents": outcomes})
    elif dry_run:
        _say_diffs(outcomes)
    elif not outcomes:
        say("Nothing is installed in this project." if in_project else "Nothing is installed for this user.")
    else:
        for outcome in outcomes:
            _say_outcome(outcome, done="earmark is removed", unchanged="nothing to remove")


@click.command()
@agents_argument
@json_option
def doctor(agents: tuple[str, ...], as_json: bool) -> None:
    """Check the set-up and the store, and say how to fix each fault.

    Exits with 1 if there is a fault. An AGENT that is named must be set up.

    \b
    Examples:
      earmark doctor
      earmark doctor codex --json
    """
    project = open_project()
    report = diagnosis.diagnose(project, agents)
    if as_json:
        say_json(report)
    else:
        for agent in report.agents:
            say("\n  ".join(_agent_lines(agent, project.now())))
        say("\n  ".join([f"Store: {report.store}", *_fault_lines(report.faults)]))
        if report.hooks_off:
            say(f"Hooks do nothing here: {report.hooks_off}.")
        say(f"\n{counted(len(report.all_faults), 'fault')}." if report.all_faults else "\nNo faults.")
    if report.all_faults:
        raise click.exceptions.Exit(1)


def _say_diffs(outcomes: list[installing.Outcome]) -> None:
    say(
        "\n".join(change.diff for outcome in outcomes for change in outcome.changes)
        or "Nothing would change."
    )


def _say_outcome(outcome: installing.Outcome, *, done: str, unchanged: str) -> None:
    lines = [f"{AGENTS[outcome.agent]}: {done if outcome.changes else unchanged}"]
    lines += [change.path for change in outcome.changes]
    lines += [f"{outcome.notice}."] if outcome.notice else []
    say("\n  ".join([*lines, *(f"To do: {step}." for step in outcome.to_do)]))
    say("")


def _agent_lines(report: diagnosis.AgentReport, now: datetime) -> Iterator[str]:
    name = AGENTS[report.agent]
    if not report.installed:
        yield (
            f"{name}: not set up (earmark install {report.agent})" if report.present else f"{name}: not found"
        )
    else:
        yield f"{name}: {counted(len(report.faults), 'fault') if report.faults else 'ready'}"
        yield from (f"Installed ({scope}): {', '.join(pieces)}" for scope, pieces in report.installed.items())
        yield f"Adds about {report.tokens:,} tokens to each session, before any brief"
        yield (
            f"A hook last fired {ago(now - report.last_hook)}"
            if report.last_hook
            else "No hook has fired yet"
        )
    if report.last_error:
        yield f"Last hook error: {report.last_error}"
    yield from _fault_lines(report.faults)


def _fault_lines(faults: list[Fault]) -> list[str]:
    return [line for fault in faults for line in (f"Fault: {fault.cause}.", f"  Fix: {fault.fix}.")]
