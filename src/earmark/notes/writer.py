"""Which agent writes notes for `summarize`, and what that has cost."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

import msgspec
from msgspec import Struct

from earmark import config
from earmark.agents import agent_title, agents_with, has
from earmark.model.errors import EarmarkError
from earmark.system import files, paths

USAGE_PERIOD = timedelta(days=30)


class NotesSettings(Struct, forbid_unknown_fields=True):
    writer: str = ""
    model: str = ""

    def __post_init__(self) -> None:
        self.writer = self.writer.strip().lower()
        if self.writer and not has(self.writer, "writer"):
            raise ValueError(f"`writer` must be one of {', '.join(agents_with('writer'))}")


class Usage(Struct, frozen=True):
    at: datetime
    agent: str
    tokens: int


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


def log_usage(agent: str, tokens: int, now: datetime) -> None:
    """Note a call. A log that cannot be written must not cost the notes that were paid for."""
    with suppress(OSError), files.locked(_log_path().with_suffix(".lock")):
        files.write_atomic(_log_path(), msgspec.json.encode([*recent_usage(now), Usage(now, agent, tokens)]))


def recent_usage(now: datetime) -> list[Usage]:
    """Return the calls of the last 30 days, in all projects."""
    try:
        calls = msgspec.json.decode(_log_path().read_bytes(), type=list[Usage])
    except (OSError, ValueError):
        return []
    return [call for call in calls if now - call.at < USAGE_PERIOD]


def _log_path() -> Path:
    return Path(paths.data_folder(), "writer-usage.json")
