"""Writes sessions into the scratch home, as each agent would.

    session = start("codex", repo).prompt("Round per line.").edit("vat.py").reply("Done.")
    session.wait(hours=2).prompt("Now credit notes.").limit()

Each step is on disk at once and takes a second. A session has `agent`, `id`, `key`, `path` and `at`.
"""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from earmark import agents
from earmark.model.events import Context
from tests.transcripts.builder import Builder
from tests.transcripts.claude import Claude
from tests.transcripts.codex import Codex
from tests.transcripts.copilot import Copilot
from tests.transcripts.gemini import Gemini
from tests.transcripts.opencode import OpenCode
from tests.transcripts.pi import Pi
from tests.transcripts.qwen import Qwen
from tests.transcripts.reading import read

__all__ = ["AGENTS", "FIXTURES", "Builder", "read", "recognised", "start", "told"]

BUILDERS = {builder.agent: builder for builder in (Claude, Codex, Gemini, OpenCode, Copilot, Pi, Qwen)}
AGENTS = list(BUILDERS)
"""The agents that earmark can set up and start. The shared tests run on each."""
FIXTURES = Path(__file__).parent.parent / "fixtures" / "transcripts"
IDS = ("id", "at", "call", "to")


def start(agent, cwd, *, at=None, id=None, branch="main", headless=False):
    """Start a session, by default five minutes ago. Gemini CLI records neither branch nor headless."""
    return BUILDERS[agent](cwd, at or datetime.now(UTC) - timedelta(minutes=5), id, branch, headless)


def recognised(path):
    """Return the one session in a file."""
    (transcript,) = [
        found
        for agent in agents.agents_with("sessions")
        for found in agents.finder(agent).sessions_in_file(path)
    ]
    return transcript


def told(events):
    """Return each event but the context as its type and the fields that are set, without ids and times."""
    return [
        (
            type(event).__name__,
            *filter(None, (getattr(event, name) for name in event.__struct_fields__ if name not in IDS)),
        )
        for event in events
        if not isinstance(event, Context)
    ]
