"""How a reader says that it met something that it does not know, and that may hold conversation."""

from typing import Any

from earmark.agents import agent_title

_TEXT_KEYS = ("message", "content", "text", "prompt")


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


def has_words(record: dict[str, Any]) -> bool:
    """Return whether a record of an unknown type may hold conversation."""
    fields = [(key, value) for key, value in record.items() if key != "cwd"]
    while fields:
        key, value = fields.pop()
        if isinstance(value, dict):
            fields += value.items()
        elif isinstance(value, list):
            fields += [(key, element) for element in value]
        elif isinstance(value, str) and value and (key in _TEXT_KEYS or " " in value or not value.isascii()):
            return True
    return False
