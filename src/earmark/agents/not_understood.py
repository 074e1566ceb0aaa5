"""How a reader says that it met something that it does not know, and that may hold conversation."""

from earmark.agents import agent_title


class NotUnderstood(str):
    """A warning. Its text is the same for every shape, so a command shows it once for each agent.

    `earmark doctor --sessions` prints the shapes, so one names types, tables or tags, never what was said.
    """

    agent: str
    shape: str

    def __new__(cls, agent: str, shape: str) -> "NotUnderstood":
        warning = super().__new__(
            cls,
            f"earmark does not understand all that {agent_title(agent)} has recorded, "
            "so words may be missing. `earmark doctor --sessions` says what",
        )
        warning.agent, warning.shape = agent, shape
        return warning
