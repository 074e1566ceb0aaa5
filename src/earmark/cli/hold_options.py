"""The flags with which `pause` also holds."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from earmark.cli.output import can_ask
from earmark.cli.resume_in import AgentNames


def hold_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the flags to a command, which gets them as one argument: `hold`, a `HoldOptions` or None."""

    @click.option("--for", "length", metavar="30m|2h|indefinite", help="Then hold the thread this long.")
    @click.option(
        "--until", metavar="TIME|reset", help="Then hold it until TIME, or the usage limit's reset."
    )
    @click.option("--wake", is_flag=True, help="When the hold ends, start the agent to carry on.")
    @click.option(
        "--in",
        "agents",
        metavar="AGENT,…",
        type=AgentNames(),
        help="Wake this agent, not the last one. Several take over from each other at limits. "
        "Without --for or --until, it starts now.",
    )
    @wraps(command)
    def with_hold(
        length: str | None, until: str | None, wake: bool, agents: tuple[str, ...] | None, **others: Any
    ) -> None:
        if length is not None and until is not None:
            raise click.UsageError("Give --for or --until, not both.")
        if wake and length is None and until is None and not agents:
            raise click.UsageError("--wake needs a time: add --for 2h, --until 15:30 or --until reset.")
        if agents and not wake:
            raise click.UsageError("--in names the agent to wake: add --wake.")
        hold = None
        if length is not None or until is not None or wake:
            from earmark.holds.options import HoldOptions

            hold = HoldOptions(
                length=length, until=until, wake=wake, agents=agents or (), ask=_ask if can_ask() else None
            )
        command(hold=hold, **others)

    return with_hold


def _ask(question: str) -> str:
    return str(click.prompt(question, prompt_suffix=" ", err=True))
