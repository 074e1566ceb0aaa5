"""What the user allows a wake to do: a permission for each wake, and the `[holds]` settings.

Both are in the user's own folders and never in a project, so a cloned or synced project can start nothing.
"""

import os
from datetime import datetime
from hashlib import blake2b
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Struct

from earmark.agents import agents_with, has, launching
from earmark.config import read_settings, user_file
from earmark.holds import restart
from earmark.model.errors import EarmarkError, Warn
from earmark.model.text import one_line
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.store.location import real
from earmark.store.store import Store
from earmark.system import files
from earmark.system.locks import is_locked

WOKEN_VARIABLE = "EARMARK_WAKE"
"""Set for an agent that a wake started, and so for its hooks and its shell."""


class WakeSettings(Struct, frozen=True, forbid_unknown_fields=True):
    wake_at_limit: bool = False
    relay: list[str] = []
    """The agents that `wake_at_limit` wakes, in place of the one at its limit."""
    max_handovers: Annotated[int, msgspec.Meta(ge=1)] = 10
    arguments: dict[str, list[str]] = {}
    """Extra command-line arguments for a woken agent, by the agent's name."""


class SessionProgress(Struct, frozen=True):
    """How far a session had got, to tell later whether it has continued."""

    prompts: int = 0
    calls: int = 0
    limited: bool = False


class WakePermission(Struct, frozen=True, kw_only=True):
    id: str
    thread: str
    agent: str
    """The one that is running, or is expected to run next."""
    relay: tuple[str, ...] = ()
    """All that the user named, if there are several. No other agent may be started."""
    folder: str
    due: float
    """Seconds since the epoch."""
    branch: str = ""
    """The thread's branch when the wake was ordered."""
    obstacle: str = ""
    """Why the wake has to wait, though its hold has ended."""
    attempts: int = 0
    """Since the last hand-over."""
    handovers: int = 0
    limits: dict[str, datetime] = {}
    """Until when each agent is left out, for a limit that this wake has met."""
    left_open: str = ""
    """The key of a session at its limit that the wake need not wait for, since hooks hold its prompts."""
    started: datetime | None = None
    """When the running attempt began."""
    sessions: dict[str, SessionProgress] = {}
    environment: dict[str, str] = {}
    """The variables that locate the agent and its files, which cron and launchd do not set."""

    @property
    def agents(self) -> tuple[str, ...]:
        return self.relay or (self.agent,)


def is_woken() -> bool:
    """Return whether this process runs under an agent that a wake started."""
    return bool(os.environ.get(WOKEN_VARIABLE))


def wake_settings() -> WakeSettings:
    settings = read_settings(WakeSettings, "holds")
    if unknown := [name for name in settings.arguments if not has(name, "launch")]:
        raise EarmarkError(
            f"[holds.arguments] of {user_file()} has {one_line(unknown[0], 40)!r}, which is not an agent",
            way_out=f"Keep only {', '.join(agents_with('launch'))} there; other settings go above it",
        )
    if unknown := [name for name in settings.relay if not has(name, "launch")]:
        raise EarmarkError(
            f"`relay` in {user_file()} has {one_line(unknown[0], 40)!r}, which earmark cannot start",
            way_out=f"Name some of {', '.join(agents_with('launch'))}",
        )
    return settings


def grant(
    project: Project,
    thread: Thread,
    hold_id: str,
    agents: tuple[str, ...],
    due: datetime,
    *,
    limits: dict[str, datetime],
    left_open: str,
) -> None:
    """Allow these agents to be started on the thread from `due` on, and start a waiter for that."""
    is_relay = len(agents) > 1
    for agent in agents:
        try:
            launching.program(agent)
        except EarmarkError as error:
            result = "the relay will pass over it" if is_relay else "the wake will fail"
            project.warn(f"{error.cause}, so {result}. {error.way_out}")
    permission = WakePermission(
        id=id_for(project.store, hold_id),
        thread=thread.id,
        agent=agents[0],
        relay=agents if is_relay else (),
        limits=limits,
        left_open=left_open,
        folder=str(working_folder(project, thread)),
        due=due.timestamp(),
        branch=thread.branch,
        sessions=session_progress(thread),
        environment=_environment_to_keep(project),
    )
    write(permission)
    start_waiter(permission.id)


def start_waiter(permission_id: str) -> None:
    restart.start_waiter(str(path(permission_id)))


def why_it_cannot_run(permission: WakePermission) -> str:
    """Return why the wake will start nothing, as things stand, or "" if it can."""
    folders = os.pathsep.join([permission.environment.get("PATH", ""), os.environ.get("PATH", "")])
    import shutil

    if not any(shutil.which(agent, path=folders) for agent in permission.agents):
        return "none is installed" if permission.relay else "it is not installed"
    # Every command restarts a missing waiter, unless it runs in a sandbox that keeps it from the folder.
    if not os.access(_folder(), os.W_OK) and not is_locked(restart.lock_of(str(path(permission.id)))):
        return "run `earmark wake` in a terminal"
    return ""


def session_progress(thread: Thread) -> dict[str, SessionProgress]:
    return {
        session.key: SessionProgress(session.prompts, session.calls, session.ending == "limit")
        for session in thread.sessions
    }


def working_folder(project: Project, thread: Thread) -> Path:
    """Return the folder where the thread's last session started, or the root if that was elsewhere."""
    started_in = thread.last_session.transcript.cwd if thread.last_session else ""
    return real(Path(started_in)) if project.location.owns(started_in) else project.location.root


def id_for(store: Store, hold_id: str) -> str:
    """Return the id of a hold's permission. A copy of the project has another path, and so other ids."""
    return blake2b(os.fsencode(store.path / hold_id), digest_size=8).hexdigest()


def path(permission_id: str) -> Path:
    return _folder() / f"{permission_id}.json"


def read(permission_id: str, warn: Warn) -> WakePermission | None:
    try:
        return msgspec.json.decode(path(permission_id).read_bytes(), type=WakePermission)
    except FileNotFoundError:
        return None
    except ValueError as error:
        warn(f"Skipping {path(permission_id)}, which is damaged ({error}). Delete it")
        return None


def read_all(warn: Warn) -> list[WakePermission]:
    """Return the permissions of all projects, the soonest first."""
    found = (read(file.stem, warn) for file in _folder().glob("*.json"))
    return sorted(filter(None, found), key=lambda permission: permission.due)


def write(permission: WakePermission) -> None:
    files.write_atomic(path(permission.id), msgspec.json.encode(permission))


def remove(permission_id: str) -> None:
    if path(permission_id).exists():
        path(permission_id).unlink(missing_ok=True)
        files.sync_folder(_folder())


def _environment_to_keep(project: Project) -> dict[str, str]:
    variables = ["PATH", "EARMARK_DIR", "XDG_CONFIG_HOME"]
    for agent in agents_with("launch"):
        variables += launching.launcher(agent).HOME_VARIABLES
    environment = {name: os.environ.get(name, "") for name in variables}
    if environment["EARMARK_DIR"]:
        environment["EARMARK_DIR"] = str(project.store.path)  # It may have been a relative path.
    return environment


def _folder() -> Path:
    return Path(restart.wakes_folder())
