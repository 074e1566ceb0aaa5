"""An agent's name as an argument."""

from typing import TYPE_CHECKING

import click

from earmark.agents import agents_with, has

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

    from earmark.agents import Part


class AgentName(click.ParamType[str]):
    """The name of an agent that has `part`. Unlike `click.Choice`, it lists the agents only when it must."""

    name = "agent"

    def __init__(self, part: "Part") -> None:
        self._part = part

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        agent = value.strip().lower()
        if not has(agent, self._part):
            self.fail(f"{value!r} is not one of {', '.join(agents_with(self._part))}.", param, ctx)
        return agent

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> "list[CompletionItem]":
        from click.shell_completion import CompletionItem

        return [CompletionItem(agent) for agent in agents_with(self._part) if agent.startswith(incomplete)]


agents_argument = click.argument("agents", nargs=-1, metavar="[AGENT]...", type=AgentName("setup"))
