"""Which agent writes notes for `summarize`."""

from collections.abc import Iterable

from msgspec import Struct

from earmark import config
from earmark.agents import agent_title, agents_with, has
from earmark.model.errors import EarmarkError


class NotesSettings(Struct, forbid_unknown_fields=True):
    writer: str = ""
    model: str = ""

    def __post_init__(self) -> None:
        self.writer = self.writer.strip().lower()
        if self.writer and not has(self.writer, "writer"):
            raise ValueError(f"`writer` must be one of {', '.join(agents_with('writer'))}")


def settings() -> NotesSettings:
    return config.read_settings(NotesSettings, "notes")


def choose_writer(agent: str, model: str, worked: Iterable[str]) -> tuple[str, str]:
    """Return the agent and model. Unless the user named one, it must be the only agent that `worked`."""
    chosen = settings()
    if agent or chosen.writer:
        agent = agent or chosen.writer
        return agent, model or (chosen.model if agent == chosen.writer else "")
    agents = sorted(set(worked))
    if len(agents) != 1 or not has(agents[0], "writer"):
        who = " and ".join(agent_title(name) for name in agents) or "no agent"
        raise EarmarkError(
            f"This conversation was had with {who}", way_out="Name the agent that may read it, with --in"
        )
    return agents[0], model
