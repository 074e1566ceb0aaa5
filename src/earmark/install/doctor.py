"""Checking what is set up in each agent, whether it will really run, and the store."""

import json
import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from earmark.agents import agents_with, finder, has
from earmark.agents.decoding import epoch_time
from earmark.agents.hooking import hooks_of
from earmark.agents.setup import setup_of
from earmark.agents.setup.base import Fault, Setup, skill_texts
from earmark.agents.setup.files import AgentFiles
from earmark.brief.build import brief_settings
from earmark.brief.tokens import estimate
from earmark.install.install import this_program
from earmark.layouts.settings import checked_settings
from earmark.model.errors import EarmarkError
from earmark.notes import writer
from earmark.project import Project
from earmark.sessions import state
from earmark.store.usage import Usage, totals
from earmark.system import hook_log
from earmark.work.repository import WorkRepository
from earmark.work.save import work_settings

ToolSchemas = Sequence[Mapping[str, object]]


class AgentReport(Struct, kw_only=True):
    agent: str
    present: bool
    installed: dict[str, list[str]]
    """The names of the components that were found, by scope: user, project or plugin."""
    edited: list[str]
    """The files of earmark's that the user has edited, which `install` leaves alone."""
    faults: list[Fault]
    tokens: int
    """Added to every session, before any brief."""
    last_hook: datetime | None
    last_error: str | None


class DoctorReport(Struct, kw_only=True):
    agents: list[AgentReport]
    store: str
    work_bytes: int
    """The size of the saved files and commits."""
    hooks_off: str
    faults: list[Fault]
    """Those of the store and of earmark's own settings."""
    usage: dict[str, Usage]
    """What was handed to models for this project in the last 30 days, by `usage.Kind`."""

    @property
    def fault_count(self) -> int:
        return len(self.faults) + sum(len(agent.faults) for agent in self.agents)


def diagnose(
    project: Project, agents: Sequence[str], *, tools: ToolSchemas, why_hooks_are_off: Callable[[Path], str]
) -> DoctorReport:
    """Check the store, the settings and the agents. A named agent must be set up; with none, check all.

    `why_hooks_are_off` reads the user's config file, and raises if that is invalid.
    """
    faults = list(_store_faults(project))
    hooks_off = ""
    try:
        hooks_off = why_hooks_are_off(project.location.root)
    except EarmarkError as error:
        faults.append(Fault(error.cause, error.way_out))
    for read_settings in (lambda: checked_settings(project), brief_settings, writer.settings, work_settings):
        try:
            read_settings()
        except EarmarkError as error:
            faults.append(Fault(error.cause, error.way_out))

    reports = [
        _check_agent(agent, project.location.root, tools)
        for agent in dict.fromkeys(agents or agents_with("setup"))
    ]
    for report in reports:
        if agents and not report.installed and not report.faults:
            report.faults.append(Fault("earmark is not set up", f"Run `earmark install {report.agent}`"))
    return DoctorReport(
        agents=reports,
        store=str(project.store.path),
        work_bytes=WorkRepository(project.store).size(),
        hooks_off=hooks_off,
        faults=list(dict.fromkeys(faults)),
        usage=totals(project.store, project.now()),
    )


def _store_faults(project: Project) -> Iterator[Fault]:
    for problem in project.store.verify():
        fix = "Restore it from a backup or with `earmark sync`, or move it out of the store"
        yield Fault(f"{problem.path} {problem.error}", "Upgrade earmark" if problem.newer else fix)
    if project.store.backups and project.store.records.is_dir():
        try:
            with project.store.locked():
                project.store.backups.update(thorough=True)
        except OSError as error:
            cause = f"The threads have no second copy that is up to date ({error.filename}: {error.strerror})"
            yield Fault(cause, "Make that folder writable, or set XDG_DATA_HOME to one that is")


def _check_agent(agent: str, root: Path, tools: ToolSchemas) -> AgentReport:
    files = AgentFiles()
    for_user, for_project = setup_of(agent), setup_of(agent, root)
    scopes = {"user": for_user}
    if for_project.folder != for_user.folder:  # The project may be the home folder.
        scopes["project"] = for_project

    installed: dict[str, list[str]] = {}
    edited: list[Path] = []
    faults: list[Fault] = []
    try:
        if for_project.has_plugin(files):
            installed["plugin"] = ["hooks", "MCP server", "skills"]
            faults += _plugin_faults(for_project, files)
            for folder in for_project.plugin_folders(files):
                edited += [
                    skill.path for skill in for_project.skills(folder) if skill.is_edited(files[skill.path])
                ]
        for scope, setup in scopes.items():
            edited += setup.edited_files(files)
            if names := _installed_names(setup, files):
                installed[scope] = names
                faults += _component_faults(setup, files)
        if installed:
            for setup in scopes.values():
                faults += setup.faults(files)
        list(finder(agent).sessions_under([root]))  # Raises if the agent's sessions cannot be read.
    except EarmarkError as error:
        faults.append(Fault(error.cause, error.way_out))
    except OSError as error:
        faults.append(Fault(f"Cannot read {error.filename}: {error.strerror}", "Make it readable"))
    return AgentReport(
        agent=agent,
        present=for_user.is_present,
        installed=installed,
        edited=[str(path) for path in edited],
        faults=list(dict.fromkeys(faults)),
        tokens=_session_tokens(agent, tools) if installed else 0,
        last_hook=epoch_time(state.last_seen(agent)),
        last_error=hook_log.last_error(agent),
    )


def _installed_names(setup: Setup, files: AgentFiles) -> list[str]:
    names = []
    edited = setup.edited_files(files)
    for component in setup.components(this_program()):
        if component.path in edited:  # `uninstall` leaves it behind.
            continue
        file = files[component.path]
        if file.mentions_earmark and component.is_in(file) and component.name not in names:
            names.append(component.name)
    return names


def _plugin_faults(setup: Setup, files: AgentFiles) -> Iterator[Fault]:
    """Check the copy that the agent's own installer made, which upgrading earmark does not renew."""
    if not shutil.which("earmark"):
        yield Fault("The plugin runs `earmark`, which is not on PATH", "Add its folder to PATH")
    for folder in setup.plugin_folders(files):
        unedited = [skill for skill in setup.skills(folder) if not skill.is_edited(files[skill.path])]
        if not all(skill.is_current(files[skill.path]) for skill in unedited):
            fix = f"Run `{setup.plugin_removal}`, then install it again from a clone of this version"
            yield Fault(f"Outdated skills in the plugin at {folder}", fix)


def _component_faults(setup: Setup, files: AgentFiles) -> Iterator[Fault]:
    """Compare what `install` wrote with what it would write now."""
    fix = f"Run `earmark install {setup.agent}{' --project' if setup.project else ''}`"
    programs = [program for program in setup.programs(files) if program]
    for program in programs:
        if not shutil.which(program[0]):
            yield Fault(f"It starts {program[0]}, which is gone or cannot be run", fix)
    edited = setup.edited_files(files)
    # Compared for the program that is installed, since this may be another copy of earmark.
    for component in setup.components(programs[0] if programs else this_program()):
        file = AgentFiles()[component.path]  # A fresh copy, as the last check edits it.
        where = f"{component.name} in {component.path}"
        if not setup.is_wanted(component, files):
            if component.is_in(file) and component.path not in edited:
                yield Fault(f"Superfluous {where}", fix)
        elif not component.is_in(file):
            yield Fault(f"Missing {where}", fix)
        else:
            component.add_to(file)
            if file.is_changed:
                yield Fault(f"Incomplete or outdated {where}", fix)


def _session_tokens(agent: str, tools: ToolSchemas) -> int:
    """Estimate the tools' definitions, the skills' names and descriptions, and the hook's introduction."""
    shown = [{key: value for key, value in tool.items() if key != "annotations"} for tool in tools]
    skills = re.findall(r"(?m)^(?:name|description): (.*)", "".join(skill_texts().values()))
    introduction = hooks_of(agent).introduction if has(agent, "hooks") else ""
    texts = [json.dumps(shown, separators=(",", ":")), *skills, introduction]
    return estimate("\n".join(texts))
