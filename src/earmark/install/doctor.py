"""What is set up in each agent, whether it will really run, and the state of the store."""

import json
import re
import shutil
from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec import Struct

from earmark.agents import AGENTS, finder
from earmark.agents.decoding import epoch_time
from earmark.agents.hooking import hooks_of
from earmark.agents.setup import setup_of
from earmark.agents.setup.base import Fault, Setup, skill_texts
from earmark.agents.setup.files import GuestFiles
from earmark.brief.tokens import estimate
from earmark.hooks.settings import silenced
from earmark.install.install import this_program
from earmark.layouts.settings import checked_settings
from earmark.mcp.schemas import TOOLS
from earmark.model.errors import EarmarkError
from earmark.project import Project
from earmark.sessions import state
from earmark.system import hook_log


class AgentReport(Struct, kw_only=True):
    agent: str
    present: bool
    installed: dict[str, list[str]]
    """What is there, by scope: user, project or plugin."""
    faults: list[Fault]
    tokens: int
    """Added to every session, before any brief."""
    last_hook: datetime | None
    last_error: str | None


class Report(Struct, kw_only=True):
    agents: list[AgentReport]
    store: str
    hooks_off: str
    faults: list[Fault]
    """Those of the store and of earmark's own settings."""

    @property
    def all_faults(self) -> list[Fault]:
        return [*self.faults, *(fault for agent in self.agents for fault in agent.faults)]


def diagnose(project: Project, agents: Sequence[str] = ()) -> Report:
    """An agent that is named is expected to be set up."""
    faults, hooks_off = list(_store_faults(project)), ""
    try:
        hooks_off = silenced(project.location.root)
    except EarmarkError as error:
        faults.append(Fault(error.cause, error.way_out))
    try:
        checked_settings(project)
    except EarmarkError as error:
        faults.append(Fault(error.cause, error.way_out))
    reports = [
        _agent_report(project, agent, expected=bool(agents)) for agent in dict.fromkeys(agents or AGENTS)
    ]
    return Report(agents=reports, store=str(project.store.path), hooks_off=hooks_off, faults=faults)


def _store_faults(project: Project) -> Iterator[Fault]:
    for problem in project.store.verify():
        fix = "Restore it from a backup or with `earmark sync`, or move it out of the store"
        yield Fault(f"{problem.path} {problem.error}", "Upgrade earmark" if problem.newer else fix)


def _agent_report(project: Project, agent: str, *, expected: bool) -> AgentReport:
    files, user, root = GuestFiles(), setup_of(agent), project.location.root
    local = setup_of(agent, root)
    scopes = {"user": user} if local.folder == user.folder else {"user": user, "project": local}
    installed: dict[str, list[str]] = {}
    faults: list[Fault] = []
    try:
        if local.has_plugin(files):
            installed["plugin"] = ["hooks", "MCP server", "skills"]
            if not shutil.which("earmark"):
                faults.append(
                    Fault("The plugin runs `earmark`, which is not on PATH", "Add its folder to PATH")
                )
        for scope, setup in scopes.items():
            pieces = [piece for piece in setup.pieces(this_program()) if files[piece.path].mentions_earmark]
            if found := [piece.name for piece in pieces if piece.is_in(files[piece.path])]:
                installed[scope] = list(dict.fromkeys(found))
                faults += _setup_faults(setup, files)
        for setup in scopes.values() if installed else ():
            faults += setup.faults(files)
        list(finder(agent).sessions_under([root]))
    except EarmarkError as error:
        faults.append(Fault(error.cause, error.way_out))
    except OSError as error:
        faults.append(Fault(f"Cannot read {error.filename}: {error.strerror}", "Make it readable"))
    if expected and not installed and not faults:
        faults.append(Fault("earmark is not set up", f"Run `earmark install {agent}`"))
    return AgentReport(
        agent=agent,
        present=user.is_present,
        installed=installed,
        faults=list(dict.fromkeys(faults)),
        tokens=_tokens(agent) if installed else 0,
        last_hook=epoch_time(state.last_seen(agent)),
        last_error=hook_log.last_error(agent),
    )


def _setup_faults(setup: Setup, files: GuestFiles) -> Iterator[Fault]:
    fix = f"Run `earmark install {setup.agent}{' --project' if setup.project else ''}`"
    programs = list(filter(None, setup.programs(files)))
    for program in programs:
        if not shutil.which(program[0]):
            yield Fault(f"It starts {program[0]}, which is gone or cannot be run", fix)
    # Held against the program that is installed: this may be another copy of earmark.
    for piece in setup.pieces(programs[0] if programs else this_program()):
        file = GuestFiles()[piece.path]
        if not setup.is_wanted(piece, files):
            if piece.is_in(file):
                yield Fault(f"Superfluous {piece.name} in {piece.path}", fix)
        elif not piece.is_in(file):
            yield Fault(f"Missing {piece.name} in {piece.path}", fix)
        else:
            piece.add_to(file)
            if file.after != file.before:
                yield Fault(f"Incomplete or outdated {piece.name} in {piece.path}", fix)


def _tokens(agent: str) -> int:
    """The tools' definitions, the skills' names and descriptions, and what a hook says at each start."""
    tools = [{key: value for key, value in tool.items() if key != "annotations"} for tool in TOOLS]
    skills = re.findall(r"(?m)^(?:name|description): (.*)", "".join(skill_texts().values()))
    return estimate(
        "\n".join([json.dumps(tools, separators=(",", ":")), *skills, hooks_of(agent).introduction])
    )
