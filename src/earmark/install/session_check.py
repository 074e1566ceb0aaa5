"""Reading the recent sessions of all projects, to count what the readers do not understand.

The report is meant for a bug report, so it holds no text, path or id.
"""

import re
import sys
import time
from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version

from msgspec import Struct

from earmark.agents import agents_with, finder, reader
from earmark.agents.not_understood import NotUnderstood
from earmark.model.errors import EarmarkError
from earmark.model.events import Prompt
from earmark.model.sessions import Cursor, Transcript
from earmark.sessions.everywhere import file_system_roots

_DAYS = 30
_SESSIONS_READ = 200  # of each agent, newest first


class Shape(Struct):
    shape: str
    count: int
    sessions: int
    """How many of the sessions have it; 0 if it was met while looking for them."""


class AgentSessions(Struct, kw_only=True):
    agent: str
    sessions: int
    read: int
    not_understood: list[Shape]


class SessionsReport(Struct, kw_only=True):
    version: str
    platform: str
    days: int
    agents: list[AgentSessions]

    @property
    def is_clean(self) -> bool:
        return not any(agent.not_understood for agent in self.agents)


def check_sessions(agents: Sequence[str]) -> SessionsReport:
    """Read the agents' recent sessions; with no agent named, those of all."""
    checked = [_check_agent(agent) for agent in dict.fromkeys(agents or agents_with("setup"))]
    return SessionsReport(version=version("earmark"), platform=sys.platform, days=_DAYS, agents=checked)


def _check_agent(agent: str) -> AgentSessions:
    counts: Counter[str] = Counter()
    found: list[Transcript] = []
    try:
        found += finder(agent).sessions_under(file_system_roots(), lambda warning: _count(warning, counts))
    except (EarmarkError, OSError) as error:
        counts[f"sessions that cannot be listed ({type(error).__name__})"] += 1
    since = time.time() - _DAYS * 86_400
    recent = [transcript for transcript in found if transcript.modified >= since]
    newest = sorted(recent, key=lambda transcript: transcript.modified, reverse=True)[:_SESSIONS_READ]
    sessions: Counter[str] = Counter()
    for transcript in newest:
        in_session = _shapes_in(transcript)
        counts.update(in_session)
        sessions.update(in_session.keys())
    shapes = [Shape(shape, count, sessions[shape]) for shape, count in counts.most_common()]
    return AgentSessions(agent=agent, sessions=len(recent), read=len(newest), not_understood=shapes)


def _shapes_in(transcript: Transcript) -> Counter[str]:
    counts: Counter[str] = Counter()
    try:
        its_reader = reader(transcript.agent)
        knows_origins = getattr(its_reader, "KNOWS_EVERY_ORIGIN", False)
        for event in its_reader.read_events(transcript, Cursor(), lambda said: _count(said, counts)):
            if isinstance(event, Prompt) and event.unknown_origin and not knows_origins:
                counts["prompt of unknown origin"] += 1
    except Exception as error:  # A reader that fails is what a bug report most needs to name.
        counts[f"session that cannot be read ({type(error).__name__})"] += 1
    return counts


def _count(warning: str, counts: Counter[str]) -> None:
    """Count a warning by its shape. Other warnings name files, so their words are never passed on."""
    if isinstance(warning, NotUnderstood):
        counts[warning.shape] += 1
    elif total := re.match(r"Skipped ([\d,]+) damaged records", warning):
        counts["damaged record"] = int(total[1].replace(",", ""))
    elif warning.startswith("Skipped a damaged"):
        counts["damaged record"] += 1
    elif warning.startswith("Skipped a record over"):
        counts["record over the size limit"] += 1
    else:
        counts["other warning"] += 1
