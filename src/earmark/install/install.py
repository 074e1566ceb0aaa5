"""Adding earmark to the agents, and taking it out again."""

import os
import shutil
import sys
from collections.abc import Sequence
from difflib import unified_diff
from pathlib import Path

import msgspec
from msgspec import Struct

from earmark.agents import agent_title, agents_with
from earmark.agents.decoding import decode
from earmark.agents.setup import setup_of
from earmark.agents.setup.base import Setup
from earmark.agents.setup.files import AgentFile, AgentFiles
from earmark.model.errors import EarmarkError
from earmark.redact import redact
from earmark.store.location import real
from earmark.system import paths
from earmark.system.files import write_atomic


class FileChange(Struct, frozen=True):
    path: str
    diff: str


class SetupResult(Struct, frozen=True, kw_only=True):
    """What an install or an uninstall did to one agent."""

    agent: str
    changes: list[FileChange]
    notice: str = ""
    to_do: list[str] = []
    commands: dict[str, str] = {}
    """What the user types in this agent, by skill."""


def install_in(agents: Sequence[str], project: Path | None, *, dry_run: bool = False) -> list[SetupResult]:
    """Set up the named agents, or else those that are present. If any file cannot be changed, none is."""
    setups = [setup_of(agent, project) for agent in dict.fromkeys(agents or agents_with("setup"))]
    if not agents:
        setups = [setup for setup in setups if setup.is_present]
    if not setups:
        raise EarmarkError(
            "Found no agent on this machine", way_out=f"Name one of {', '.join(agents_with('setup'))}"
        )

    found_empty = _read_found_empty()
    edits = {setup: AgentFiles(found_empty) for setup in setups}
    for setup, files in edits.items():
        for component in setup.components(this_program()):
            if setup.is_wanted(component, files):
                component.add_to(files[component.path])
            else:
                component.remove_from(files[component.path])
        for file in files.changed:
            _refuse_link_out(file, project)
            file.remember_empty_folder()

    if not dry_run:
        _write_found_empty(found_empty)  # First, so that an uninstall after a killed install has it.
        _save(edits)
    return [_install_result(setup, files) for setup, files in edits.items()]


def uninstall_from(
    agents: Sequence[str], project: Path | None, *, dry_run: bool = False
) -> list[SetupResult]:
    """Remove what `install` added to the named agents, or else to all. Saved work stays."""
    found_empty = _read_found_empty()
    edits = {
        setup_of(agent, project): AgentFiles(found_empty)
        for agent in dict.fromkeys(agents or agents_with("setup"))
    }
    results = []
    for setup, files in edits.items():
        for component in reversed(setup.components(this_program())):
            if files[component.path].mentions_earmark:
                component.remove_from(files[component.path])
        for file in files.changed:
            _refuse_link_out(file, project)
        to_do = [
            f"Delete {path} if you no longer need your edits to it" for path in setup.edited_files(files)
        ]
        if setup.has_plugin(files):
            to_do.append(f"Its own plugin is still there: `{setup.plugin_removal}`")
        if agents or files.changed or to_do:
            results.append(SetupResult(agent=setup.agent, changes=_changes(files), to_do=to_do))

    if not dry_run:
        _save(edits)
        _write_found_empty(found_empty)
    return results


def this_program() -> list[str]:
    """Return the words that start earmark by its full path, since an agent's PATH may not have it.

    Links are not resolved: the one that pipx or uv puts on PATH outlives an upgrade.
    """
    started = shutil.which(os.path.abspath(sys.argv[0])) if Path(sys.argv[0]).stem == "earmark" else None
    script = started or shutil.which("earmark", path=os.path.dirname(sys.executable))
    return [script] if script else [sys.executable, "-P", "-m", "earmark"]


def _refuse_link_out(file: AgentFile, project: Path | None) -> None:
    """Raise if a project's file leads outside it. Unlike the user's own links, it may come from a clone."""
    if project and not real(file.path).is_relative_to(project):
        raise EarmarkError(
            f"{file.path} leads outside the project", way_out="Remove the link, or leave out --project"
        )


def _save(edits: dict[Setup, AgentFiles]) -> None:
    for setup, files in edits.items():
        for file in files.changed:
            if setup.project:
                file.save(0o644, roots={setup.project})
            else:
                file.save(0o600, roots={Path.home(), setup.home().parents[-1]})


def _install_result(setup: Setup, files: AgentFiles) -> SetupResult:
    restart = [f"Restart {agent_title(setup.agent)}"] if files.changed else []
    edited = [
        f"Your edits to {path} are kept. For this version's text, move it away and run this again"
        for path in setup.edited_files(files)
    ]
    return SetupResult(
        agent=setup.agent,
        changes=_changes(files),
        notice=setup.notice,
        to_do=restart + edited + setup.to_do(files),
        commands={name: f"{setup.command_prefix}earmark-{name}" for name in ("pause", "resume", "wrapup")},
    )


def _changes(files: AgentFiles) -> list[FileChange]:
    # Settings hold API keys.
    return [FileChange(str(file.path), redact(_diff(file))) for file in files.changed]


def _diff(file: AgentFile) -> str:
    lines = unified_diff(
        (file.original or "").splitlines(),
        (file.text or "").splitlines(),
        fromfile=os.devnull if file.original is None else str(file.path),
        tofile=os.devnull if file.text is None else str(file.path),
        n=2,
        lineterm="",
    )
    return "\n".join(lines)


def _found_empty_path() -> Path:
    """Return where `AgentFile`'s `found_empty` is kept between an install and an uninstall."""
    return Path(paths.data_folder(), "installed.json")


def _read_found_empty() -> set[str]:
    if not _found_empty_path().is_file():
        return set()
    return decode(_found_empty_path().read_bytes(), set[str]) or set()


def _write_found_empty(names: set[str]) -> None:
    if not names:
        _found_empty_path().unlink(missing_ok=True)
    elif names != _read_found_empty():
        write_atomic(_found_empty_path(), msgspec.json.encode(sorted(names)))
