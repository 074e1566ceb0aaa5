"""Which agents are at a usage limit, as far as their sessions show.

A limit belongs to the account, so the sessions of every project count. A shell prompt may ask, so how far
each was read is cached in the user's data folder. The cache holds nothing that was said.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

import msgspec
from msgspec import Struct, field

from earmark import agents, config
from earmark.model import events
from earmark.model.errors import EarmarkError
from earmark.model.sessions import Cursor, Transcript
from earmark.model.times import local_time
from earmark.sessions.everywhere import file_system_roots
from earmark.sessions.find import refreshed
from earmark.sessions.state import stamp
from earmark.system import files, paths, processes
from earmark.system.ignore import IgnoredFolders

ASSUMED_LENGTH = timedelta(hours=1)
"""How long a limit counts if the agent names no reset."""
_LONGEST_LIMIT = timedelta(days=32)
_SESSIONS_READ = 20
_LIST_AGAIN_AFTER = timedelta(minutes=1)


class AgentLimit(Struct, frozen=True):
    agent: str
    since: datetime
    resets: datetime | None = None
    """None if the agent did not say."""

    @property
    def until(self) -> datetime:
        """When the agent is worth trying again."""
        return self.resets or self.since + ASSUMED_LENGTH

    def report(self) -> dict[str, object]:
        return {"agent": self.agent, "since": self.since, "resets": self.resets, "until": self.until}

    def describe(self, now: datetime) -> str:
        """Return words such as `Codex is at its limit until 15:30 CET`."""
        name = agents.agent_title(self.agent)
        if self.resets:
            return f"{name} is at its limit until {local_time(self.resets, now)}"
        return f"{name} hit its limit at {local_time(self.since, now)}"


class _SessionCache(Struct):
    transcript: Transcript
    stamp: str = ""
    """Of its file, when it was last read. Empty if it has not been."""
    cursor: Cursor = field(default_factory=Cursor)
    answered: datetime | None = None
    """When the model last answered or refused."""
    limit: AgentLimit | None = None
    """Set if it refused."""


class _AgentCache(Struct):
    listed: datetime | None = None
    folders: dict[str, str] = {}
    """The stamps, at that time, of the folders where a new session is likely to show."""
    sessions: list[_SessionCache] = []


def cache_file() -> Path:
    return Path(paths.data_folder(), "limits.json")


def limited_agents(now: datetime, *, thorough: bool = False) -> dict[str, AgentLimit]:
    """Return the limit of each agent that is at one. A later reply in any of its sessions ends a limit.

    Unless `thorough`, it may take a minute to notice a session in an unusual place.
    """
    path = cache_file()
    stored, caches = b"{}", {}
    with suppress(OSError, ValueError):
        stored = path.read_bytes()
        caches = msgspec.json.decode(stored, type=dict[str, _AgentCache])

    limits, updated = {}, {}
    for agent in agents.agents_with("sessions"):
        cache = caches.get(agent, _AgentCache())
        with suppress(EarmarkError, OSError):  # Whoever lists the sessions warns of what cannot be read.
            if thorough or _may_lack_sessions(cache, now):
                cache = _list_sessions(agent, cache, now)
            limit = _latest_limit(cache.sessions)
            if limit and limit.until > now:
                limits[agent] = limit
            if cache.sessions:
                updated[agent] = cache
    with suppress(OSError, ValueError):
        if (encoded := msgspec.json.encode(updated)) != stored:
            files.write_atomic(path, encoded, durable=False)
    return limits


def first_free(named: Sequence[str], now: datetime, known: Mapping[str, datetime]) -> tuple[str, datetime]:
    """Return the first installed agent that is not at its limit, else the one that is free soonest, and when.

    `known` has the ends of limits that no session may show. An agent that was named alone always counts as
    free: its limit may be on one model only, and a refusal costs nothing.
    """
    installed = [agent for agent in named if processes.find_program(agent)]
    if len(named) == 1 or not installed:
        return named[0], now
    shown = {agent: limit.until for agent, limit in limited_agents(now, thorough=True).items()}
    free_at = {agent: max(now, shown.get(agent, now), known.get(agent, now)) for agent in installed}
    return min(free_at.items(), key=lambda pair: pair[1])


def _may_lack_sessions(cache: _AgentCache, now: datetime) -> bool:
    if not cache.listed or not cache.listed <= now < cache.listed + _LIST_AGAIN_AFTER:
        return True
    return any(stamp(folder) != known for folder, known in cache.folders.items())


def _list_sessions(agent: str, cache: _AgentCache, now: datetime) -> _AgentCache:
    """Return a cache of the agent's newest sessions, which keeps what was read of them before."""
    ignored = IgnoredFolders(config.ignore_entries())
    found = agents.finder(agent).sessions_under(file_system_roots())
    known = {session.transcript.key: session for session in cache.sessions}
    sessions: list[_SessionCache] = []
    for transcript in sorted(found, key=lambda transcript: transcript.modified, reverse=True):
        if len(sessions) == _SESSIONS_READ:
            break
        if sessions and transcript.modified < (now - _LONGEST_LIMIT).timestamp():
            break
        if transcript.cwd not in ignored:
            session = known.get(transcript.key) or _SessionCache(transcript)
            if session.transcript != transcript:
                session.transcript, session.stamp = transcript, ""
            sessions.append(session)
    folders = {str(folder) for session in sessions for folder in Path(session.transcript.path).parents[:2]}
    return _AgentCache(now, {folder: stamp(folder) for folder in sorted(folders)}, sessions)


def _latest_limit(sessions: list[_SessionCache]) -> AgentLimit | None:
    """Return the limit that the agent's last request met, if it met one."""
    for session in sessions:
        if session.stamp and session.stamp != stamp(session.transcript.path):
            session.transcript = refreshed(session.transcript, search=False) or session.transcript
            session.stamp = ""
    latest, limit = 0.0, None
    for session in sorted(sessions, key=lambda session: session.transcript.modified, reverse=True):
        if session.transcript.modified < latest:
            break  # No event is later than its file.
        if not session.stamp:
            _read_on(session)
        if session.answered and session.answered.timestamp() > latest:
            latest, limit = session.answered.timestamp(), session.limit
    return limit


def _read_on(session: _SessionCache) -> None:
    transcript = session.transcript
    reader = agents.reader(transcript.agent)
    session.stamp = stamp(transcript.path)
    try:
        if not reader.continues(transcript, session.cursor):
            session.cursor = Cursor()
        for event in reader.read_events(transcript, session.cursor, lambda _: None):
            if isinstance(event, events.Reply):
                session.answered, session.limit = event.at, None
            elif isinstance(event, events.Limit) and not event.is_guess:
                session.answered = event.at
                session.limit = AgentLimit(transcript.agent, event.at, event.resets)
    except (EarmarkError, OSError):
        session.cursor = Cursor()
