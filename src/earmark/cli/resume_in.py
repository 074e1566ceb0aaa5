"""The flags with which `resume` starts an agent."""

import sys

import click

from earmark.brief.input import Size
from earmark.cli.agent_name import AgentName
from earmark.cli.context import asking
from earmark.cli.output import can_ask, complain
from earmark.project import Project

agent_choice = AgentName("launch")
in_option = click.option(
    "--in",
    "agent",
    metavar="AGENT",
    type=agent_choice,
    help="Start or reopen it in this agent. Arguments after -- go to the agent.",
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
    agent: str,
    arguments: list[str],
    size: Size,
    *,
    yes: bool,
) -> None:
    from earmark.resume_in import ResumeInRequest, resume_in

    def confirm(question: str) -> bool:
        return yes or (can_ask() and click.confirm(question, err=True))

    def ask(question: str) -> bool:
        return click.confirm(question, err=True)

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
        resume_in(project, request, tell=lambda line: complain(f"{line}."), confirm=confirm)

    asking(start, thread)
