"""The flags with which `resume` starts an agent."""

import sys
from typing import TYPE_CHECKING

import click

from earmark.brief.input import Size
from earmark.cli.agent_name import AgentName
from earmark.cli.context import ask_if_ambiguous
from earmark.cli.output import ask, can_ask, tell
from earmark.project import Project

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


class AgentNames(click.ParamType[tuple[str, ...]]):
    """Agents that earmark can start, with commas between them."""

    name = "agents"
    _one = AgentName("launch")

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._one.convert(name, param, ctx) for name in value.split(",")))

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> "list[CompletionItem]":
        earlier, comma, last = incomplete.rpartition(",")
        items = self._one.shell_complete(ctx, param, last)
        for item in items:
            item.value = f"{earlier}{comma}{item.value}"
        return items


in_option = click.option(
    "--in",
    "agents",
    metavar="AGENT,…",
    type=AgentNames(),
    help="Start or reopen it in this agent; of several, the first that is not at its limit. "
    "Arguments after -- go to the agent.",
)
yes_option = click.option("--yes", is_flag=True, help="With --in: add a worktree for the branch if need be.")


class CommandWithAgentArguments(click.Command):
    """Passes what follows `--` to the command as `arguments`. click would take the first for THREAD."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        if not any(arg.partition("=")[0] == "--in" for arg in args[:end]):
            end = len(args)
        ctx.params["arguments"] = args[end + 1 :]
        return super().parse_args(ctx, args[:end])


def start_agent(
    project: Project,
    thread: str | None,
    agents: tuple[str, ...],
    arguments: list[str],
    size: Size,
    *,
    yes: bool,
) -> None:
    from earmark.resume_in import ResumeInRequest, choose_agent, resume_in

    if arguments and len(agents) > 1:
        raise click.UsageError("Arguments after -- are for one agent: name only that one with --in.")

    def confirm(question: str) -> bool:
        return yes or (can_ask() and ask(question))

    def start(wanted: str | None) -> None:
        headless = not (sys.stdin.isatty() and sys.stdout.isatty())
        request = ResumeInRequest(
            agent=agent,
            thread=wanted,
            arguments=arguments,
            size=size,
            headless=headless,
            ask=ask if can_ask() else None,
        )
        resume_in(project, request, tell=tell, confirm=confirm)

    agent = choose_agent(project, agents, tell)
    ask_if_ambiguous(start, thread)
