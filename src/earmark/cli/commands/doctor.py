"""`earmark doctor`."""

from collections.abc import Iterator
from datetime import datetime

import click

from earmark.agents import agent_title, has
from earmark.agents.setup.base import Fault
from earmark.cli.agent_name import agents_argument
from earmark.cli.context import open_project
from earmark.cli.output import json_option, say, say_json
from earmark.hooks.settings import why_hooks_are_off
from earmark.install.doctor import AgentReport, diagnose
from earmark.install.session_check import check_sessions
from earmark.mcp.schemas import TOOLS
from earmark.model.text import ago, counted
from earmark.store.usage import DAYS, Usage
from earmark.work.records import size_in_words

_USAGE_WORDS = {
    "briefs": ("Briefs", "resume", "estimated"),
    "hooks": ("Hooks", "message", "estimated"),
    "writers": ("Writing notes", "call", "as the agent reported"),
    "writers_estimated": ("Writing notes", "call", "estimated"),
}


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
