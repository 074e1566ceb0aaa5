"""`earmark install`, `uninstall` and `doctor`."""

from collections.abc import Iterator
from datetime import datetime

import click

from earmark.agents import agent_title, has
from earmark.agents.setup.base import Fault
from earmark.cli.agent_name import AgentName
from earmark.cli.context import open_project
from earmark.cli.output import json_option, say, say_json, say_table
from earmark.hooks.settings import why_hooks_are_off
from earmark.install.doctor import AgentReport, diagnose
from earmark.install.install import SetupResult, install_in, uninstall_from
from earmark.install.session_check import check_sessions
from earmark.mcp.schemas import TOOLS
from earmark.model.text import ago, counted, one_line
from earmark.project import Project
from earmark.store.usage import DAYS, Usage
from earmark.threads.describe import shortened
from earmark.work.records import size_in_words

_SESSIONS_SHOWN = 3
_USAGE_WORDS = {
    "briefs": ("Briefs", "resume", "estimated"),
    "hooks": ("Hooks", "message", "estimated"),
    "writers": ("Writing notes", "call", "as the agent reported"),
    "writers_estimated": ("Writing notes", "call", "estimated"),
}

agents_argument = click.argument("agents", nargs=-1, metavar="[AGENT]...", type=AgentName("setup"))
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

    AGENT is a name such as claude or codex; with none, those that are present.

    \b
    Examples:
      earmark install
      earmark install codex --project --dry-run
    """
    project = open_project()
    results = install_in(agents, project.location.root if in_project else None, dry_run=dry_run)
    if as_json:
        say_json({"agents": results})
    elif dry_run:
        _say_diffs(results)
    else:
        for result in results:
            _say_result(result, done="set up", unchanged="set up already")
        if in_project:
            say("These files name earmark by its path on this machine, so each colleague runs this too.\n")
        _say_commands(results)
        _say_latest_sessions(project)


@click.command()
@agents_argument
@project_option
@dry_run_option
@json_option
def uninstall(agents: tuple[str, ...], in_project: bool, dry_run: bool, as_json: bool) -> None:
    """Remove what install added. Saved work stays.

    AGENT is a name such as claude or codex; with none, all of them.

    \b
    Examples:
      earmark uninstall
      earmark uninstall claude --project
    """
    root = open_project().location.root if in_project else None
    results = uninstall_from(agents, root, dry_run=dry_run)
    if as_json:
        say_json({"agents": results})
    elif dry_run:
        _say_diffs(results)
    elif not results:
        say("Nothing is installed in this project." if in_project else "Nothing is installed for this user.")
    else:
        for result in results:
            _say_result(result, done="earmark is removed", unchanged="nothing to remove")


@click.command()
@agents_argument
@click.option("--sessions", is_flag=True, help="Report what earmark does not understand in recent sessions.")
@json_option
def doctor(agents: tuple[str, ...], sessions: bool, as_json: bool) -> None:
    """Check the set-up and the store, and say how to fix each fault.

    Exits with 1 if there is a fault. An AGENT that is named must be set up.

    With --sessions, read the recent sessions of all projects instead. The report has no text, path or id,
    so you can paste it into a bug report.

    \b
    Examples:
      earmark doctor
      earmark doctor codex --json
      earmark doctor --sessions
    """
    if sessions:
        _report_sessions(agents, as_json)
        return
    project = open_project()
    report = diagnose(project, agents, tools=TOOLS, why_hooks_are_off=why_hooks_are_off)
    if as_json:
        say_json(report)
    else:
        for agent in report.agents:
            say("\n  ".join(_agent_lines(agent, project.now())))
        say("\n  ".join([f"Store: {report.store}", *_fault_lines(report.faults)]))
        if report.work_bytes:
            say(f"Saved work takes {size_in_words(report.work_bytes)}. See `earmark archive`.")
        say("\n  ".join(_usage_lines(report.usage)))
        if report.hooks_off:
            say(f"Hooks do nothing here: {report.hooks_off}.")
        say(f"\n{counted(report.fault_count, 'fault')}." if report.fault_count else "\nNo faults.")
    if report.fault_count:
        raise click.exceptions.Exit(1)


def _report_sessions(agents: tuple[str, ...], as_json: bool) -> None:
    report = check_sessions(agents)
    if as_json:
        say_json(report)
    else:
        say(f"earmark {report.version} on {report.platform}; sessions of the last {report.days} days")
        for agent in report.agents:
            lines = [f"{agent_title(agent.agent)}: read {agent.read} of {counted(agent.sessions, 'session')}"]
            for shape in agent.not_understood:
                where = f" in {counted(shape.sessions, 'session')}" if shape.sessions else ""
                lines.append(f"{shape.shape}: {counted(shape.count, 'time')}{where}")
            say("\n  ".join(lines))
        say("\nAll was understood." if report.is_clean else "\nWhat is listed above was not understood.")
    if not report.is_clean:
        raise click.exceptions.Exit(1)


def _say_diffs(results: list[SetupResult]) -> None:
    diffs = [change.diff for result in results for change in result.changes]
    say("\n".join(diffs) or "Nothing would change.")


def _say_result(result: SetupResult, *, done: str, unchanged: str) -> None:
    lines = [f"{agent_title(result.agent)}: {done if result.changes else unchanged}"]
    lines += [change.path for change in result.changes]
    if result.notice:
        lines.append(f"{result.notice}.")
    lines += [f"To do: {step}." for step in result.to_do]
    say("\n  ".join(lines))
    say("")


def _say_commands(results: list[SetupResult]) -> None:
    say("Inside your agent")
    header = ["", *results[0].commands]
    rows = [[agent_title(result.agent), *result.commands.values()] for result in results]
    say_table([header, *rows], indent="  ")


def _say_latest_sessions(project: Project) -> None:
    from earmark.listing.recent import recent_sessions

    rows = []
    for session in recent_sessions(project, _SESSIONS_SHOWN):
        if session.folder != str(project.location.root):
            continue
        age = ago(project.now() - (session.updated or project.now()))
        rows.append(
            [shortened(session.session), one_line(session.title, 60), agent_title(session.agent), age]
        )
    if rows:
        say("\nThe latest sessions here; `earmark resume` takes one up")
        say_table(rows, indent="  ")


def _agent_lines(report: AgentReport, now: datetime) -> Iterator[str]:
    name = agent_title(report.agent)
    if report.installed:
        yield f"{name}: {counted(len(report.faults), 'fault') if report.faults else 'ready'}"
        for scope, components in report.installed.items():
            yield f"Installed ({scope}): {', '.join(components)}"
        yield f"Adds about {report.tokens:,} tokens to each session, before any brief"
        if report.last_hook:
            yield f"A hook last fired {ago(now - report.last_hook)}"
        elif has(report.agent, "hooks"):
            yield "No hook has fired yet"
    elif report.present:
        yield f"{name}: not set up (earmark install {report.agent})"
    else:
        yield f"{name}: not found"
    for path in report.edited:
        yield f"Edited by you, so upgrades leave it alone: {path}"
    if report.last_error:
        yield f"Last hook error: {report.last_error}"
    yield from _fault_lines(report.faults)


def _usage_lines(usage: dict[str, Usage]) -> Iterator[str]:
    total = sum(used.tokens for used in usage.values())
    yield f"Tokens for this project in the last {DAYS} days: {f'about {total:,}' if total else 'none'}"
    for kind, (label, noun, basis) in _USAGE_WORDS.items():
        if usage[kind].count:
            yield f"{label}: {usage[kind].tokens:,} in {counted(usage[kind].count, noun)} ({basis})"


def _fault_lines(faults: list[Fault]) -> list[str]:
    return [line for fault in faults for line in (f"Fault: {fault.cause}.", f"  Fix: {fault.fix}.")]
